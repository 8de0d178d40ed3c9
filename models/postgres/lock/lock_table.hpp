#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "xactsim/postgres/backend.hpp"

namespace xactsim::postgres {

struct LockTagHash {
  std::size_t operator()(const LockTag& tag) const noexcept {
    const std::uint64_t bits =
        tag.id ^ (std::uint64_t{tag.relation} << 40) ^ (static_cast<std::uint64_t>(tag.kind) << 61);
    return (bits * 0x9e3779b97f4a7c15) >> 32;
  }
};

/// Who holds and who awaits each heavyweight lock: the rules of lock.c and deadlock.c, without their time.
/// A waiter's request is its `PgProc::awaited_lock`, which is cleared when it is granted.
class LockTable {
 public:
  std::size_t size() const { return locks_.size(); }
  bool contains(LockTag tag) const { return locks_.contains(tag); }
  bool holds(const Backend& backend, LockTag tag, LockMode mode) const;

  /// Grants the lock if it conflicts with no holder and no waiter.
  bool try_grant(Backend& backend, LockTag tag, LockMode mode);
  /// For a request that was not granted: whether the first waiter that waits for `backend` also stands in its way.
  bool is_certain_deadlock(const Backend& backend, LockTag tag, LockMode mode) const;
  std::size_t waiters_for(LockTag tag) const;
  void enqueue(Backend& backend);
  /// These return the waiters that got the lock as a result.
  std::vector<Backend*> dequeue(Backend& backend);
  std::vector<Backend*> release(Backend& backend, LockTag tag, LockMode mode);

  struct Cycle {
    bool found = false;
    /// A member that waits only for its turn in a queue. Letting it go first breaks the cycle without an error.
    Backend* only_queued = nullptr;
  };
  Cycle find_cycle(Backend& start) const;
  void grant_out_of_turn(Backend& waiter);

 private:
  struct Holder {
    Backend* backend;
    LockMode mode;
  };
  struct Lock {
    boost::container::small_vector<Holder, 2> holders;
    std::vector<Backend*> waiters;
    std::array<int, 8> granted{};  ///< By mode.

    void grant(Backend& backend, LockMode mode);
    unsigned modes_held_by(const Backend& backend) const;
    std::vector<Backend*>::const_iterator place_in_queue(const Backend& backend) const;
    bool conflicts_with_holders(const Backend& backend, LockMode mode) const;
    std::vector<Backend*> grant_to_waiters();
  };
  struct Blockers {
    std::vector<Backend*> backends;
    bool only_queued = false;
  };
  Blockers blockers_of(const Backend& waiter) const;

  std::unordered_map<LockTag, Lock, LockTagHash> locks_;
};

}  // namespace xactsim::postgres

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "xactsim/machine/machine.hpp"
#include "xactsim/postgres/lock/lwlock_heat.hpp"
#include "xactsim/sim/task.hpp"

namespace xactsim::postgres {

class Backend;
class LwLockAlgorithm;
struct LwLockStats;

enum class LwMode : std::uint8_t { shared, exclusive, wait_until_free };

/// What a backend is asking of an LWLock, and how far it has got.
struct LwLockRequest {
  LwMode mode = LwMode::shared;
  bool was_woken = false;
  bool was_first = false;  ///< It found the wait list empty, or went to its head.
  sim::Instant waits_since{};
};

/// Models storage/lmgr/lwlock.c: one state word on one cache line, and a list of sleepers behind a spin bit.
/// Its tranche's `LwLockAlgorithm` makes each way of taking it out of the steps below.
/// Releasing takes time, so it is a call and not a destructor. Nothing throws while an LWLock is held.
class LwLock {
 public:
  explicit LwLock(WaitEvent tranche, std::uint64_t number = LwLockId::kUnnumbered)
      : tranche_{tranche}, number_{number} {}
  static std::vector<LwLock> array_of(WaitEvent tranche, int count);

  sim::Task<> acquire(Backend& backend, LwMode mode);
  /// One attempt; never queues.
  sim::Task<bool> conditional_acquire(Backend& backend, LwMode mode);
  /// Takes the lock exclusively if it is free. Otherwise waits until it has been released, and returns without it.
  sim::Task<bool> acquire_or_wait(Backend& backend);
  /// Models LWLockWaitForVar(): returns once it has seen the lock without an exclusive holder.
  sim::Task<> wait_for_var(Backend& backend);
  sim::Task<> release(Backend& backend);
  /// The backend is about to sleep while a group's leader takes the lock for it.
  void follow_leader(Backend& backend);
  /// Nobody is using the lock, and from now on it guards something else.
  void renumber(Backend& backend, std::uint64_t number);

  machine::CacheLine& line() { return line_; }
  bool is_held() const { return (state_ & kHolders) != 0; }
  WaitEvent tranche() const { return tranche_; }
  LwLockId id() const { return {tranche_, number_}; }
  LwLockStats& stats(const Backend& backend) const;

  // What an algorithm is made of. A step that returns no task makes no access to the word's line, so await one first.

  static constexpr std::uint32_t kExclusive = 1U << 24;  ///< The bits below it count the shared holders.
  static constexpr std::uint32_t kHolders = (kExclusive << 1) - 1;
  static constexpr std::uint32_t kFirstOwnFlag = 1U << 25;  ///< This and the next two are free for a design.
  static constexpr std::uint32_t kListLocked = 1U << 28;
  static constexpr std::uint32_t kReleaseOk = 1U << 29;  ///< Nobody who has been woken is still to run.
  static constexpr std::uint32_t kHasWaiters = 1U << 30;

  struct Waiter {
    Backend* backend;
    LwMode mode;
  };

  std::uint32_t word() const { return state_; }
  void set_word(std::uint32_t word) { state_ = word; }
  /// After the atomic operation of a compare-and-swap: whether the backend may now change the word as it stands. It
  /// may if that is as `expected`, or if it could try again before the line left.
  bool swap_holds(Backend& backend, std::uint32_t expected) { return state_ == expected || swaps_again(backend); }
  bool is_grantable(LwMode mode) const { return (state_ & (mode == LwMode::shared ? kExclusive : kHolders)) == 0; }
  void grant(LwMode mode) { state_ += mode == LwMode::shared ? 1 : kExclusive; }
  /// Grants the lock if both its holders and the algorithm allow it.
  bool decide(Backend& backend, LwMode mode);
  /// After an attempt has been refused: waits and tries again until the lock is held.
  sim::Task<> wait_for_turn(Backend& backend, LwMode mode);
  /// Takes one holder off the word, or clears its whole count for an exclusive one, and then wakes if that is due.
  sim::Task<> let_go(Backend& backend);

  std::vector<Waiter>& waiters() { return waiters_; }
  /// Model LWLockWaitListLock() and LWLockWaitListUnlock().
  sim::Task<> lock_wait_list(Backend& backend);
  sim::Task<> unlock_wait_list(Backend& backend, machine::Symbol symbol = machine::Symbol::lwlock_queue);
  /// At the tail, or at the head for `wait_until_free`. It sets `kHasWaiters`.
  void join_list(Backend& backend, LwMode mode);
  /// False if a releaser has already chosen the backend, which must then `absorb_wake_up`.
  bool leave_list(Backend& backend);
  sim::Task<> sleep_until_chosen(Backend& backend);
  /// The same for one who has got the lock meanwhile, which counts as no wait.
  static sim::Task<> absorb_wake_up(Backend& backend);
  /// Ends the sleep of those who have been taken off the list.
  static void wake(Backend& backend, std::span<const Waiter> chosen);

  DesignState design_state;
  /// Nobody else is likely to want it, so that the moments at which it is taken and released do not matter.
  bool is_quiet = false;

 private:
  /// Whether it is taken and released in the backend's private time, with no event.
  bool needs_no_turn(Backend& backend) const;
  LwLockAlgorithm& algorithm(const Backend& backend) const;
  sim::Task<> take(Backend& backend, LwMode mode);
  sim::Task<> take_observed(Backend& backend, LwMode mode);
  sim::Task<> give_back(Backend& backend);
  sim::Task<> give_back_observed(Backend& backend);
  void begin_request(Backend& backend, LwMode mode) const;
  bool end_request(Backend& backend, bool acquired) const;
  bool swaps_again(Backend& backend);
  void note_wait(Backend& backend);
  void hand_in_heat(Backend& backend);

  machine::CacheLine line_;
  std::uint32_t state_ = kReleaseOk;
  WaitEvent tranche_;
  std::uint64_t number_;
  sim::Instant held_since_;
  double heat_s_ = 0;  ///< Not yet in the server's `lwlock_heats`.
  std::vector<Waiter> waiters_;
};

}  // namespace xactsim::postgres

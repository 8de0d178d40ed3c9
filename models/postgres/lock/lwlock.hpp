#pragma once

#include <cstdint>
#include <vector>

#include "xactsim/machine/machine.hpp"
#include "xactsim/postgres/wait_event.hpp"
#include "xactsim/sim/task.hpp"

namespace xactsim::postgres {

class Backend;
class LwLockAlgorithm;

enum class LwMode : std::uint8_t { shared, exclusive, wait_until_free };

/// Models storage/lmgr/lwlock.c: one state word on one cache line, and a list of sleepers behind a spin bit.
/// Its tranche's `LwLockAlgorithm` decides how the word is changed, and who is woken.
/// Releasing takes time, so it is a call and not a destructor. Nothing throws while an LWLock is held.
class LwLock {
 public:
  explicit LwLock(WaitEvent tranche) : tranche_{tranche} {}

  sim::Task<> acquire(Backend& backend, LwMode mode);
  /// One attempt; never queues.
  sim::Task<bool> conditional_acquire(Backend& backend, LwMode mode);
  /// Takes the lock exclusively if it is free. Otherwise waits until it has been released, and returns without it.
  sim::Task<bool> acquire_or_wait(Backend& backend);
  sim::Task<> release(Backend& backend);

  machine::CacheLine& line() { return line_; }
  bool is_held() const { return (state_ & kHolders) != 0; }

  // What an algorithm is made of.
  struct Waiter {
    Backend* backend;
    LwMode mode;
  };
  WaitEvent tranche() const { return tranche_; }
  std::uint32_t word() const { return state_; }
  std::vector<Waiter>& waiters() { return waiters_; }
  bool is_grantable(LwMode mode) const { return (state_ & (mode == LwMode::shared ? kExclusive : kHolders)) == 0; }
  void grant(LwMode mode) { state_ += mode == LwMode::shared ? 1 : kExclusive; }
  /// Grants the lock if both its holders and the algorithm allow it. It costs nothing.
  bool decide(Backend& backend, LwMode mode);
  /// After an attempt has been refused: sleeps and tries again until the lock is held.
  sim::Task<> wait_for_turn(Backend& backend, LwMode mode);
  /// Takes one holder off the word, which costs nothing, and then wakes waiters if that is due.
  sim::Task<> let_go(Backend& backend);

 private:
  static constexpr std::uint32_t kExclusive = 1U << 24;
  static constexpr std::uint32_t kHolders = (kExclusive << 1) - 1;
  static constexpr std::uint32_t kListLocked = 1U << 28;
  static constexpr std::uint32_t kReleaseOk = 1U << 29;
  static constexpr std::uint32_t kHasWaiters = 1U << 30;

  LwLockAlgorithm& algorithm(const Backend& backend) const;
  sim::Task<bool> attempt(Backend& backend, LwMode mode);
  sim::Task<bool> attempt_or_sleep(Backend& backend, LwMode mode, LwMode queue_as);
  sim::Task<> lock_wait_list(Backend& backend);
  sim::Task<> spin_on_wait_list(Backend& backend);
  sim::Task<> queue_self(Backend& backend, LwMode mode);
  sim::Task<bool> dequeue_self(Backend& backend);
  sim::Task<> wake_waiters(Backend& backend);

  machine::CacheLine line_;
  std::uint32_t state_ = kReleaseOk;
  WaitEvent tranche_;
  std::vector<Waiter> waiters_;
};

}  // namespace xactsim::postgres

#pragma once

#include <memory>
#include <vector>

#include "xactsim/postgres/config.hpp"
#include "xactsim/postgres/lock/lwlock.hpp"

namespace xactsim::postgres {

/// How the LWLocks of a tranche are taken and released. This one is PostgreSQL's, and a design overrides parts of it.
/// Where nothing contends, as on a page that nobody else uses or between a sampled run's windows, a free lock is taken
/// and released by `LwLock::decide` and `LwLock::let_go` alone. So whatever must happen for every holder goes into
/// `on_grant` and `on_release`.
class LwLockAlgorithm {
 public:
  LwLockAlgorithm() = default;
  explicit LwLockAlgorithm(bool watches_holders) : watches_holders{watches_holders} {}
  virtual ~LwLockAlgorithm() = default;

  /// Tries and waits until the lock is held.
  virtual sim::Task<> acquire(Backend& backend, LwLock& lock, LwMode mode);
  virtual sim::Task<bool> conditional_acquire(Backend& backend, LwLock& lock, LwMode mode) {
    return attempt(backend, lock, mode);
  }
  /// Tries for the exclusive lock, and waits once.
  virtual sim::Task<bool> acquire_or_wait(Backend& backend, LwLock& lock);
  /// Waits for the exclusive holder to leave, and does not take the lock.
  virtual sim::Task<> wait_for_var(Backend& backend, LwLock& lock);
  virtual sim::Task<> release(Backend& backend, LwLock& lock);

  /// One try, which never queues.
  virtual sim::Task<bool> attempt(Backend& backend, LwLock& lock, LwMode mode);
  /// After a refusal: joins the list as `queue_as`, tries once more, and sleeps. True if the lock is then held.
  virtual sim::Task<bool> wait(Backend& backend, LwLock& lock, LwMode mode, LwMode queue_as);
  /// Models LWLockWakeup(), once the last holder has gone.
  virtual sim::Task<> wake(Backend& backend, LwLock& lock);

  /// Whether the backend's `lwlock_request` may be granted although others are waiting.
  virtual bool may_pass(const Backend& /*backend*/, LwLock& /*lock*/) { return true; }
  /// Takes those who are to be woken off the wait list.
  virtual std::vector<LwLock::Waiter> choose(LwLock& lock);
  /// Whether `choose` has granted them the lock, so that they need not try again.
  virtual bool hands_over() const { return false; }

  /// In the instant of a grant by `LwLock::decide`, and of a release.
  virtual void on_grant(Backend& /*backend*/, LwLock& /*lock*/, LwMode /*mode*/) {}
  virtual void on_release(Backend& /*backend*/, LwLock& /*lock*/) {}
  /// Before a sleep on the lock, or as a follower in a group update under it.
  virtual void on_sleep(Backend& /*backend*/, LwLock& /*lock*/) {}

  const bool watches_holders = false;  ///< Without it `on_grant` and `on_release` are not called, which is faster.

 protected:
  /// One who is woken to take the lock lets others be woken again.
  static sim::Task<> allow_wake_ups(Backend& backend, LwLock& lock);
};

/// Zhiguo Zhou's patch of 2025: a shared request that is prepared to wait makes one fetch-and-add.
class FetchAddLock : public LwLockAlgorithm {
 public:
  sim::Task<bool> attempt(Backend& backend, LwLock& lock, LwMode mode) override;
  sim::Task<bool> conditional_acquire(Backend& backend, LwLock& lock, LwMode mode) override;
};

/// Lets nobody pass a waiter, and hands the lock over in order.
class FairLock : public LwLockAlgorithm {
 public:
  bool may_pass(const Backend& backend, LwLock& lock) override { return lock.waiters().front().backend == &backend; }
  std::vector<LwLock::Waiter> choose(LwLock& lock) override;
  bool hands_over() const override { return true; }
};

/// The same as a plain `LwLockAlgorithm`, but faster to simulate.
std::shared_ptr<LwLockAlgorithm> make_unchanged_lock();

}  // namespace xactsim::postgres

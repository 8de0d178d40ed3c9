#pragma once

#include <memory>
#include <vector>

#include "xactsim/postgres/config.hpp"
#include "xactsim/postgres/lock/lwlock.hpp"

namespace xactsim::postgres {

/// How the LWLocks of a tranche are taken and released. This one is PostgreSQL's, and a design overrides parts of it.
/// Where nothing contends, as between a sampled run's windows, a free lock is taken and released without `attempt` and
/// `release`. So those two only decide what it costs, and leave the holders to `LwLock::decide` and `LwLock::let_go`.
class LwLockAlgorithm {
 public:
  virtual ~LwLockAlgorithm() = default;

  /// One try, which never queues.
  virtual sim::Task<bool> attempt(Backend& backend, LwLock& lock, LwMode mode);
  /// Tries and sleeps until the lock is held.
  virtual sim::Task<> acquire(Backend& backend, LwLock& lock, LwMode mode);
  virtual sim::Task<> release(Backend& backend, LwLock& lock);
  /// Whether the backend may take a lock that is free enough for it, although others are waiting.
  virtual bool may_pass(const Backend& /*backend*/, LwLock& /*lock*/) { return true; }
  /// Takes those who are to be woken off the wait list.
  virtual std::vector<LwLock::Waiter> choose(LwLock& lock);
  /// Whether `choose` has granted them the lock, so that they need not try again.
  virtual bool hands_over() const { return false; }
};

/// Takes a shared lock with one atomic operation.
class FetchAddLock : public LwLockAlgorithm {
 public:
  sim::Task<bool> attempt(Backend& backend, LwLock& lock, LwMode mode) override;
};

/// Lets nobody pass a waiter, and hands the lock over in order.
class FairLock : public LwLockAlgorithm {
 public:
  bool may_pass(const Backend& backend, LwLock& lock) override { return lock.waiters().front().backend == &backend; }
  std::vector<LwLock::Waiter> choose(LwLock& lock) override;
  bool hands_over() const override { return true; }
};

std::shared_ptr<LwLockAlgorithm> make_lwlock_algorithm(LwLockKind kind);

}  // namespace xactsim::postgres

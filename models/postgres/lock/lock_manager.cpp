#include "xactsim/postgres/lock/lock_manager.hpp"

#include <algorithm>

#include "xactsim/postgres/server.hpp"
#include "xactsim/postgres/transam/xid_status.hpp"

namespace xactsim::postgres {
namespace {

bool is_weak(const HeldLock& lock) {
  return lock.tag.kind == LockTag::Kind::relation && lock.mode <= LockMode::row_exclusive;
}
bool is_strong(const HeldLock& lock) {
  return lock.tag.kind == LockTag::Kind::relation && lock.mode >= LockMode::share;
}

WaitEvent wait_event_of(LockTag tag) {
  constexpr std::array kEvents{WaitEvent::lock_transactionid, WaitEvent::lock_tuple, WaitEvent::lock_relation,
                               WaitEvent::lock_advisory};
  return kEvents[static_cast<std::size_t>(tag.kind)];
}

void wake_granted(Backend& waker, const std::vector<Backend*>& granted) {
  for (Backend* sleeper : granted) {
    waker.process().wake(sleeper->process());
  }
}

std::exception_ptr lock_error(std::string_view sqlstate, const char* message) {
  return std::make_exception_ptr(SqlError{sqlstate, message});
}

}  // namespace

LockManager::LockManager(Server& server) : server_{server}, partitions_(kPartitions, LwLock{WaitEvent::lock_manager}) {}

std::size_t LockManager::capacity() const {
  // The table is sized for every possible process, and then grows into the spare shared memory.
  constexpr std::int64_t kOtherProcesses = 22;
  constexpr double kGrowth = 1.63;
  const Settings& settings = server_.config.settings;
  const std::int64_t processes =
      std::max<std::int64_t>(settings.max_connections, server_.proc_array.connections()) + kOtherProcesses;
  return static_cast<std::size_t>(kGrowth * static_cast<double>(settings.max_locks_per_transaction * processes));
}

sim::Task<bool> LockManager::acquire(Backend& backend, HeldLock request, WaitPolicy policy) {
  std::vector<HeldLock>& held = backend.proc.locks;
  if (is_weak(request)) {
    const auto is_same = [&](const HeldLock& lock) { return lock.tag == request.tag && lock.mode == request.mode; };
    if (std::ranges::any_of(held, is_same)) {
      return sim::Task<bool>::ready(true);
    }
    if (strong_locks_.empty() || !strong_locks_.contains(request.tag.relation)) {
      request.fast_path = true;
      held.push_back(request);
      return sim::Task<bool>::ready(true);
    }
  } else if (request.tag.kind == LockTag::Kind::relation && request.nesting_level != HeldLock::kSession &&
             table_.holds(backend, request.tag, request.mode)) {
    return sim::Task<bool>::ready(true);
  }
  return acquire_in_table(backend, request, policy);
}

/// Closes the relation's fast path, and moves the locks taken through it to where they can be seen.
void LockManager::announce_strong_lock(LockTag relation) {
  if (strong_locks_[relation.relation]++ > 0 || !server_.has_table(relation.relation)) {
    return;
  }
  for (Backend& backend : server_.backends()) {
    for (HeldLock& lock : backend.proc.locks) {
      if (lock.fast_path && lock.tag == relation) {
        lock.fast_path = !table_.try_grant(backend, lock.tag, lock.mode);
      }
    }
  }
}

void LockManager::retract_if_strong(const HeldLock& lock) {
  if (is_strong(lock) && --strong_locks_[lock.tag.relation] == 0) {
    strong_locks_.erase(lock.tag.relation);
  }
}

sim::Task<bool> LockManager::acquire_in_table(Backend& backend, HeldLock request, WaitPolicy policy) {
  if (is_strong(request)) {
    announce_strong_lock(request.tag);
  }
  LwLock& partition = partition_of(request.tag);
  co_await partition.acquire(backend, LwMode::exclusive);
  backend.charge(Cost::lock_table);
  std::exception_ptr error;
  bool granted = false;
  if (table_.size() >= capacity() && !table_.contains(request.tag)) {
    error = lock_error(sqlstate::kOutOfMemory,
                       "out of shared memory: you might need to increase max_locks_per_transaction");
  } else {
    granted = table_.try_grant(backend, request.tag, request.mode);
  }
  const bool waits = !granted && !error && policy == WaitPolicy::block;
  if (waits) {
    backend.proc.awaited_lock = &request;
    table_.enqueue(backend);
  }
  co_await partition.release(backend);

  if (waits) {
    error = co_await wait(backend, request.tag);
    granted = !error;
  }
  if (granted) {
    backend.proc.locks.push_back(request);
    co_return true;
  }
  retract_if_strong(request);
  if (!error && policy == WaitPolicy::error) {
    error = lock_error(sqlstate::kLockNotAvailable, "could not obtain lock");
  }
  if (error) {
    std::rethrow_exception(error);
  }
  co_return false;
}

/// Models ProcSleep().
sim::Task<std::exception_ptr> LockManager::wait(Backend& backend, LockTag tag) {
  const sim::Duration lock_timeout = backend.settings.lock_timeout;
  const sim::Instant lock_deadline =
      lock_timeout > sim::Duration::zero() ? backend.now() + lock_timeout : sim::Instant::never();
  const sim::Instant deadline = std::min(lock_deadline, backend.statement_deadline());
  sim::Instant check_at = backend.now() + std::chrono::milliseconds{server_.config.settings.deadlock_timeout_ms};
  do {
    backend.begin_wait(wait_event_of(tag));
    const bool woken = co_await backend.process().block(std::min(deadline, check_at));
    backend.end_wait();
    if (!woken && deadline <= check_at) {
      const bool gave_up = co_await give_up_waiting(backend, tag);
      if (gave_up) {
        backend.begin_statement();  // A timeout fires once.
        co_return deadline == lock_deadline
            ? lock_error(sqlstate::kLockNotAvailable, "canceling statement due to lock timeout")
            : lock_error(sqlstate::kQueryCanceled, "canceling statement due to statement timeout");
      }
    } else if (!woken) {
      check_at = sim::Instant::never();
      const bool deadlocked = co_await is_deadlocked(backend);
      if (deadlocked) {
        ++server_.stats.deadlocks;
        co_return lock_error(sqlstate::kDeadlockDetected, "deadlock detected");
      }
    }
  } while (backend.proc.awaited_lock != nullptr);
  co_return nullptr;
}

/// False if the lock was granted after all.
sim::Task<bool> LockManager::give_up_waiting(Backend& backend, LockTag tag) {
  co_await partition_of(tag).acquire(backend, LwMode::exclusive);
  const bool still_waiting = backend.proc.awaited_lock != nullptr;
  if (still_waiting) {
    wake_granted(backend, table_.dequeue(backend));
  }
  co_await partition_of(tag).release(backend);
  co_return still_waiting;
}

/// Models CheckDeadLock(), which stops the whole lock manager. The one who finds a deadlock leaves its queue.
sim::Task<bool> LockManager::is_deadlocked(Backend& backend) {
  for (LwLock& partition : partitions_) {
    co_await partition.acquire(backend, LwMode::exclusive);
  }
  bool deadlocked = false;
  while (backend.proc.awaited_lock != nullptr) {
    const LockTable::Cycle cycle = table_.find_cycle(backend);
    if (cycle.only_queued != nullptr) {
      table_.grant_out_of_turn(*cycle.only_queued);
      backend.process().wake(cycle.only_queued->process());
      continue;
    }
    // Replay cannot fail; it goes on waiting for the query to find the cycle.
    deadlocked = cycle.found && backend.id() >= 0;
    if (deadlocked) {
      wake_granted(backend, table_.dequeue(backend));
    }
    break;
  }
  for (LwLock& partition : partitions_) {
    co_await partition.release(backend);
  }
  co_return deadlocked;
}

sim::Task<> LockManager::release_in_table(Backend& backend, HeldLock lock) {
  LwLock& partition = partition_of(lock.tag);
  co_await partition.acquire(backend, LwMode::exclusive);
  backend.charge(Cost::lock_table);
  wake_granted(backend, table_.release(backend, lock.tag, lock.mode));
  retract_if_strong(lock);
  co_await partition.release(backend);
}

sim::Task<bool> LockManager::release(Backend& backend, LockTag tag, LockMode mode, bool session) {
  std::vector<HeldLock>& held = backend.proc.locks;
  const auto found = std::find_if(held.rbegin(), held.rend(), [&](const HeldLock& lock) {
    return lock.tag == tag && lock.mode == mode && (lock.nesting_level == HeldLock::kSession) == session;
  });
  if (found == held.rend()) {
    co_return false;
  }
  const HeldLock lock = *found;
  held.erase(std::next(found).base());
  if (!lock.fast_path) {
    co_await release_in_table(backend, lock);
  }
  co_return true;
}

sim::Task<> LockManager::release_from(Backend& backend, int nesting_level) {
  std::vector<HeldLock>& held = backend.proc.locks;
  while (!held.empty() && held.back().fast_path && held.back().nesting_level >= nesting_level) {
    held.pop_back();
  }
  return held.empty() ? sim::Task<>::ready() : release_all_from(backend, nesting_level);
}

sim::Task<> LockManager::release_all_from(Backend& backend, int nesting_level) {
  std::vector<HeldLock>& held = backend.proc.locks;
  for (std::size_t i = held.size(); i-- > 0;) {
    const HeldLock lock = held[i];
    if (lock.nesting_level >= nesting_level) {
      held.erase(held.begin() + static_cast<std::ptrdiff_t>(i));
      if (!lock.fast_path) {
        co_await release_in_table(backend, lock);
      }
    }
  }
}

void LockManager::reassign_to_parent(Backend& backend, int nesting_level) {
  for (HeldLock& lock : backend.proc.locks) {
    lock.nesting_level = std::min(lock.nesting_level, nesting_level - 1);
  }
}

sim::Task<bool> xact_lock_table_wait(Backend& backend, Xid xid, WaitPolicy policy) {
  Server& server = backend.server();
  const Xid holder = xid;
  for (bool first = true;; first = false) {
    if (server.observer != nullptr) {
      server.observer->row_wait_began(backend, holder, xid);
    }
    const HeldLock request{LockTag::of_xid(xid), LockMode::share, false, backend.transaction().nesting_level()};
    const bool acquired = co_await server.locks.acquire(backend, request, policy);
    if (!acquired) {
      co_return false;
    }
    co_await server.locks.release(backend, request.tag, request.mode);
    const bool running = co_await is_in_progress(backend, xid);
    if (!running) {
      co_return true;
    }
    // A released subxid: its lock is gone, but its fate is still its top transaction's.
    if (!first) {
      if (server.observer != nullptr) {
        server.observer->row_wait_began(backend, holder, kInvalidXid);
      }
      co_await backend.process().sleep(std::chrono::milliseconds{1});
      backend.check_for_interrupts();
    }
    xid = co_await server.strategy().xid_to_wait_for(backend, xid);
  }
}

}  // namespace xactsim::postgres

#include "xactsim/postgres/lock/lwlock_algorithm.hpp"

#include <algorithm>

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

sim::Task<> queue_self(Backend& backend, LwLock& lock, LwMode mode) {
  co_await lock.lock_wait_list(backend);
  backend.process().atomic_again(lock.line(), Symbol::lwlock_queue);
  lock.join_list(backend, mode);
  co_await lock.unlock_wait_list(backend);
}

/// False if a releaser had already chosen the backend.
sim::Task<bool> dequeue_self(Backend& backend, LwLock& lock) {
  co_await lock.lock_wait_list(backend);
  const bool was_listed = lock.leave_list(backend);
  co_await lock.unlock_wait_list(backend);
  if (!was_listed) {
    lock.set_word(lock.word() | LwLock::kReleaseOk);
    co_await LwLock::absorb_wake_up(backend);
  }
  co_return was_listed;
}

/// Models LWLockConflictsWithVar(). Before 17 the holder's position is read under the wait list's lock.
sim::Task<bool> conflicts_with_var(Backend& backend, LwLock& lock) {
  co_await backend.process().load(lock.line(), Symbol::lwlock_attempt);
  const bool is_held = !lock.is_grantable(LwMode::shared);
  if (is_held && !backend.server().version.has_atomic_wal_positions) {
    co_await lock.lock_wait_list(backend);
    co_await lock.unlock_wait_list(backend);
  }
  co_return is_held;
}

sim::Task<bool> add_sharer(Backend& backend, LwLock& lock) {
  co_await backend.process().atomic(lock.line(), Symbol::lwlock_attempt);
  if (!lock.is_grantable(LwMode::shared)) {
    lock.set_word(lock.word() + 1);  // The increment stays, until the holder's release clears the count.
  }
  co_return lock.decide(backend, LwMode::shared);
}

/// Models LWLockAttemptLock(): a load, then a compare-and-swap, which a refusal makes too. With no `Answer` to give, it
/// goes on to wait for the lock.
template <typename Answer>
sim::Task<Answer> compare_and_swap(Backend& backend, LwLock& lock, LwMode mode, bool is_loaded = false) {
  machine::Process& process = backend.process();
  if (!is_loaded) {
    co_await process.load(lock.line(), Symbol::lwlock_attempt);
  }
  for (bool swapped = false; !swapped;) {
    const std::uint32_t expected = lock.word();
    co_await process.atomic(lock.line(), Symbol::lwlock_attempt);
    swapped = lock.swap_holds(backend, expected);
  }
  const bool acquired = lock.decide(backend, mode);
  if constexpr (!std::is_void_v<Answer>) {
    co_return acquired;
  } else if (!acquired) {
    co_await lock.wait_for_turn(backend, mode);
  }
}

/// Makes the access if nothing else is due before it.
template <typename Access>
bool is_done_at_once(const Access& access) {
  const bool is_next = access.await_ready();
  if (is_next) {
    access.await_resume();
  }
  return is_next;
}

/// PostgreSQL's own, with nothing overridden. It needs one coroutine, and none while nothing else happens.
class UnchangedLock final : public LwLockAlgorithm {
 public:
  sim::Task<> acquire(Backend& backend, LwLock& lock, LwMode mode) override {
    machine::Process& process = backend.process();
    const bool is_loaded = is_done_at_once(process.load(lock.line(), Symbol::lwlock_attempt));
    if (!is_loaded || !is_done_at_once(process.atomic(lock.line(), Symbol::lwlock_attempt))) {
      return compare_and_swap<void>(backend, lock, mode, is_loaded);
    }
    return lock.decide(backend, mode) ? sim::Task<>::ready() : lock.wait_for_turn(backend, mode);
  }
  sim::Task<> release(Backend& backend, LwLock& lock) override {
    return is_done_at_once(backend.process().atomic(lock.line(), Symbol::lwlock_release))
               ? lock.let_go(backend)
               : LwLockAlgorithm::release(backend, lock);
  }
};

}  // namespace

sim::Task<bool> LwLockAlgorithm::attempt(Backend& backend, LwLock& lock, LwMode mode) {
  return compare_and_swap<bool>(backend, lock, mode);
}

sim::Task<> LwLockAlgorithm::acquire(Backend& backend, LwLock& lock, LwMode mode) {
  const bool acquired = co_await attempt(backend, lock, mode);
  if (!acquired) {
    co_await lock.wait_for_turn(backend, mode);
  }
}

sim::Task<bool> LwLockAlgorithm::acquire_or_wait(Backend& backend, LwLock& lock) {
  bool acquired = co_await attempt(backend, lock, LwMode::exclusive);
  if (!acquired) {
    acquired = co_await wait(backend, lock, LwMode::exclusive, LwMode::wait_until_free);
  }
  co_return acquired;
}

// The second try is for a holder that left before it could see this waiter.
sim::Task<bool> LwLockAlgorithm::wait(Backend& backend, LwLock& lock, LwMode mode, LwMode queue_as) {
  const bool is_handed_over = hands_over() && queue_as != LwMode::wait_until_free;
  co_await queue_self(backend, lock, queue_as);
  const bool acquired = co_await attempt(backend, lock, mode);
  if (!acquired) {
    co_await lock.sleep_until_chosen(backend);
    if (queue_as != LwMode::wait_until_free && !is_handed_over) {
      co_await allow_wake_ups(backend, lock);
    }
    co_return is_handed_over;
  }

  const bool was_listed = co_await dequeue_self(backend, lock);
  if (!was_listed && is_handed_over) {
    lock.set_word(lock.word() - 1);  // Only a shared lock can have been granted twice.
  }
  co_return true;
}

// One who is woken starts over, and so may wait for the next holder too.
sim::Task<> LwLockAlgorithm::wait_for_var(Backend& backend, LwLock& lock) {
  bool conflicts = co_await conflicts_with_var(backend, lock);
  while (conflicts) {
    co_await queue_self(backend, lock, LwMode::wait_until_free);
    co_await allow_wake_ups(backend, lock);
    conflicts = co_await conflicts_with_var(backend, lock);
    if (conflicts) {
      co_await lock.sleep_until_chosen(backend);
      conflicts = co_await conflicts_with_var(backend, lock);
    } else {
      co_await dequeue_self(backend, lock);
    }
  }
  // Somebody may have queued behind it for a lock that was free.
  if (hands_over() && !lock.is_held() && !lock.waiters().empty()) {
    co_await wake(backend, lock);
  }
}

sim::Task<> LwLockAlgorithm::allow_wake_ups(Backend& backend, LwLock& lock) {
  co_await backend.process().atomic(lock.line(), Symbol::lwlock_queue);
  lock.set_word(lock.word() | LwLock::kReleaseOk);
}

sim::Task<> LwLockAlgorithm::wake(Backend& backend, LwLock& lock) {
  co_await lock.lock_wait_list(backend);
  const std::vector<LwLock::Waiter> chosen = choose(lock);
  if (!hands_over()) {
    // Nobody more is woken until one of these has run.
    const auto locks = [](const LwLock::Waiter& waiter) { return waiter.mode != LwMode::wait_until_free; };
    lock.set_word(std::ranges::any_of(chosen, locks) ? lock.word() & ~LwLock::kReleaseOk
                                                     : lock.word() | LwLock::kReleaseOk);
  }
  machine::Process& process = backend.process();
  for (const LwLock::Waiter& waiter : chosen) {
    process.store(waiter.backend->proc.line, Symbol::lwlock_wakeup);
  }
  if (lock.waiters().empty()) {
    lock.set_word(lock.word() & ~LwLock::kHasWaiters);
  } else if (chosen.empty() || chosen.back().mode == LwMode::exclusive) {
    process.store(lock.waiters().front().backend->proc.line, Symbol::lwlock_wakeup);
  } else {
    // The search for shared waiters has passed all the others.
    for (const LwLock::Waiter& waiter : lock.waiters()) {
      process.read(waiter.backend->proc.line, Symbol::lwlock_wakeup);
    }
  }
  co_await lock.unlock_wait_list(backend, Symbol::lwlock_wakeup);
  LwLock::wake(backend, chosen);
}

sim::Task<> LwLockAlgorithm::release(Backend& backend, LwLock& lock) {
  co_await backend.process().atomic(lock.line(), Symbol::lwlock_release);
  co_await lock.let_go(backend);
}

/// The first waiter alone if it is exclusive; otherwise every shared one, passing over the exclusive ones.
std::vector<LwLock::Waiter> LwLockAlgorithm::choose(LwLock& lock) {
  std::vector<LwLock::Waiter> chosen;
  bool has_locker = false;
  bool has_exclusive = false;
  std::erase_if(lock.waiters(), [&](const LwLock::Waiter& waiter) {
    if (has_exclusive || (has_locker && waiter.mode == LwMode::exclusive)) {
      return false;
    }
    chosen.push_back(waiter);
    has_locker |= waiter.mode != LwMode::wait_until_free;
    has_exclusive = waiter.mode == LwMode::exclusive;
    return true;
  });
  return chosen;
}

sim::Task<bool> FetchAddLock::attempt(Backend& backend, LwLock& lock, LwMode mode) {
  return mode == LwMode::shared ? add_sharer(backend, lock) : LwLockAlgorithm::attempt(backend, lock, mode);
}

sim::Task<bool> FetchAddLock::conditional_acquire(Backend& backend, LwLock& lock, LwMode mode) {
  return compare_and_swap<bool>(backend, lock, mode);
}

std::vector<LwLock::Waiter> FairLock::choose(LwLock& lock) {
  std::vector<LwLock::Waiter>& waiters = lock.waiters();
  auto end = waiters.begin();
  for (; end != waiters.end() && (end->mode == LwMode::wait_until_free || lock.is_grantable(end->mode)); ++end) {
    if (end->mode != LwMode::wait_until_free) {
      lock.grant(end->mode);
    }
  }
  std::vector<LwLock::Waiter> chosen{waiters.begin(), end};
  waiters.erase(waiters.begin(), end);
  return chosen;
}

std::shared_ptr<LwLockAlgorithm> make_unchanged_lock() { return std::make_shared<UnchangedLock>(); }

}  // namespace xactsim::postgres

#include "xactsim/postgres/lock/lwlock.hpp"

#include <algorithm>

#include "xactsim/postgres/lock/lwlock_algorithm.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/sim/error.hpp"

namespace xactsim::postgres {
namespace {

constexpr int kLeastSpins = 10;
constexpr int kMostSpins = 1000;
constexpr int kSpinsAdded = 100;
constexpr sim::Duration kShortestDelay = std::chrono::milliseconds{1};
constexpr sim::Duration kLongestDelay = std::chrono::seconds{1};

LwLockStats& lwlock_stats(Backend& backend, WaitEvent tranche) {
  return backend.server().stats.lwlocks[static_cast<std::size_t>(tranche)];
}

sim::Task<> sleep_until_chosen(Backend& backend) {
  do {
    co_await backend.process().block();
  } while (backend.proc.lw_waiting);
  backend.process().read(backend.proc.line, Symbol::lwlock_queue);
  backend.process().refill_caches({Cost::executor_start});
}

}  // namespace

LwLockAlgorithm& LwLock::algorithm(const Backend& backend) const { return backend.server().lwlock_algorithm(tranche_); }

bool LwLock::decide(Backend& backend, LwMode mode) {
  const bool is_granted = is_grantable(mode) && (waiters_.empty() || algorithm(backend).may_pass(backend, *this));
  if (is_granted) {
    grant(mode);
  }
  return is_granted;
}

sim::Task<bool> LwLock::attempt(Backend& backend, LwMode mode) {
  return algorithm(backend).attempt(backend, *this, mode);
}

/// After a refusal: queues, tries once more, and sleeps. True if the lock is then held.
sim::Task<bool> LwLock::attempt_or_sleep(Backend& backend, LwMode mode, LwMode queue_as) {
  const bool handed_over = algorithm(backend).hands_over() && queue_as != LwMode::wait_until_free;
  co_await queue_self(backend, queue_as);
  const bool acquired = co_await attempt(backend, mode);
  if (acquired) {
    const bool was_chosen = co_await dequeue_self(backend);
    if (was_chosen && handed_over) {
      state_ -= 1;  // Only a shared lock can have been granted twice.
    }
    co_return true;
  }
  ++lwlock_stats(backend, tranche_).waits;
  backend.begin_wait(tranche_);
  co_await sleep_until_chosen(backend);
  backend.end_wait();
  if (queue_as != LwMode::wait_until_free && !handed_over) {
    co_await backend.process().atomic(line_, Symbol::lwlock_queue);
    state_ |= kReleaseOk;
  }
  co_return handed_over;
}

sim::Task<> LwLock::acquire(Backend& backend, LwMode mode) {
  LwLockStats& stats = lwlock_stats(backend, tranche_);
  ++(mode == LwMode::shared ? stats.shared : stats.exclusive);
  ++backend.held_lwlocks;
  // Fast-forward takes most locks, and never waits for a free one's cache line, so it does without a coroutine.
  if (backend.process().fast_forward() && decide(backend, mode)) {
    backend.process().atomic_at_once(Symbol::lwlock_attempt);
    return sim::Task<>::ready();
  }
  return algorithm(backend).acquire(backend, *this, mode);
}

sim::Task<> LwLock::wait_for_turn(Backend& backend, LwMode mode) {
  for (bool acquired = false; !acquired;) {
    acquired = co_await attempt_or_sleep(backend, mode, mode);
    if (!acquired) {
      acquired = co_await attempt(backend, mode);
    }
  }
}

sim::Task<bool> LwLock::conditional_acquire(Backend& backend, LwMode mode) {
  const bool acquired = co_await attempt(backend, mode);
  LwLockStats& stats = lwlock_stats(backend, tranche_);
  (mode == LwMode::shared ? stats.shared : stats.exclusive) += acquired ? 1 : 0;
  backend.held_lwlocks += acquired ? 1 : 0;
  co_return acquired;
}

sim::Task<bool> LwLock::acquire_or_wait(Backend& backend) {
  bool acquired = co_await attempt(backend, LwMode::exclusive);
  if (!acquired) {
    acquired = co_await attempt_or_sleep(backend, LwMode::exclusive, LwMode::wait_until_free);
  }
  lwlock_stats(backend, tranche_).exclusive += acquired ? 1 : 0;
  backend.held_lwlocks += acquired ? 1 : 0;
  co_return acquired;
}

sim::Task<> LwLock::release(Backend& backend) {
  XACTSIM_ASSERT(is_held(), "only an LWLock that is held is released");
  --backend.held_lwlocks;
  if (!backend.process().fast_forward()) {
    return algorithm(backend).release(backend, *this);
  }
  backend.process().atomic_at_once(Symbol::lwlock_release);
  return let_go(backend);
}

sim::Task<> LwLock::let_go(Backend& backend) {
  state_ -= (state_ & kExclusive) != 0 ? kExclusive : 1;
  const bool must_wake = (state_ & (kHolders | kHasWaiters | kReleaseOk)) == (kHasWaiters | kReleaseOk);
  return must_wake ? wake_waiters(backend) : sim::Task<>::ready();
}

/// Models LWLockWaitListLock().
sim::Task<> LwLock::lock_wait_list(Backend& backend) {
  for (const sim::Duration cpu_before = backend.process().cpu_time();;) {
    co_await backend.process().atomic(line_, Symbol::lwlock_wait_list);
    if ((state_ & kListLocked) == 0) {
      state_ |= kListLocked;
      lwlock_stats(backend, tranche_).spin_ns +=
          (backend.process().cpu_time() - cpu_before) / std::chrono::nanoseconds{1};
      co_return;
    }
    co_await spin_on_wait_list(backend);
  }
}

/// Models perform_spin_delay() and finish_spin_delay(): a backend spins longer once spinning has paid.
sim::Task<> LwLock::spin_on_wait_list(Backend& backend) {
  machine::Process& process = backend.process();
  int& spins_per_delay = backend.caches.spins_per_delay;
  sim::Duration delay{};
  // A look at the line stands for several turns where those are much shorter than a move of it.
  const machine::Machine& machine = process.machine();
  const auto turns = static_cast<int>(std::clamp<std::int64_t>(
      machine.time_of(Cost::cache_line_transfer) / std::max(machine.time_of(Cost::pause), sim::Duration{1}), 1,
      kLeastSpins));
  for (int spins = turns; (state_ & kListLocked) != 0; spins += turns) {
    if (spins >= spins_per_delay) {
      spins = 0;
      ++lwlock_stats(backend, tranche_).spin_delays;
      const sim::Duration longer =
          delay + sim::from_seconds(sim::to_seconds(delay) * process.machine().random().uniform());
      delay = delay == sim::Duration::zero() || longer > kLongestDelay ? kShortestDelay : longer;
      co_await backend.sleep(delay + process.machine().oversleep(), WaitEvent::spin_delay);
    }
    process.charge(Cost::pause, turns);
    co_await process.catch_up();
    co_await process.load(line_, Symbol::lwlock_wait_list);
  }
  spins_per_delay =
      std::clamp(spins_per_delay + (delay == sim::Duration::zero() ? kSpinsAdded : -1), kLeastSpins, kMostSpins);
}

sim::Task<> LwLock::queue_self(Backend& backend, LwMode mode) {
  machine::Process& process = backend.process();
  co_await lock_wait_list(backend);
  state_ |= kHasWaiters;
  process.atomic_again(line_, Symbol::lwlock_queue);
  backend.proc.lw_waiting = true;
  const bool goes_first = mode == LwMode::wait_until_free;
  if (!waiters_.empty()) {
    process.store((goes_first ? waiters_.front() : waiters_.back()).backend->proc.line, Symbol::lwlock_queue);
  }
  process.store(backend.proc.line, Symbol::lwlock_queue);
  waiters_.insert(goes_first ? waiters_.begin() : waiters_.end(), {&backend, mode});
  co_await process.atomic(line_, Symbol::lwlock_queue);
  state_ &= ~kListLocked;
}

/// True if a releaser had already chosen this backend, whose wake-up is then absorbed.
sim::Task<bool> LwLock::dequeue_self(Backend& backend) {
  machine::Process& process = backend.process();
  co_await lock_wait_list(backend);
  const auto own = std::ranges::find(waiters_, &backend, &Waiter::backend);
  const bool was_listed = own != waiters_.end();
  // Older releases walk the list to find themselves on it, while everyone else spins.
  const Server& server = backend.server();
  if (!server.config.is_at_least_minor(server.version.first_minor_to_dequeue_directly)) {
    std::for_each(waiters_.begin(), own,
                  [&](const Waiter& waiter) { process.read(waiter.backend->proc.line, Symbol::lwlock_queue); });
  }
  if (was_listed) {
    if (own != waiters_.begin()) {
      process.store(std::prev(own)->backend->proc.line, Symbol::lwlock_queue);
    }
    waiters_.erase(own);
  }
  if (waiters_.empty()) {
    state_ &= ~kHasWaiters;
  }
  co_await process.atomic(line_, Symbol::lwlock_queue);
  state_ &= ~kListLocked;
  if (was_listed) {
    backend.proc.lw_waiting = false;
    co_return false;
  }
  state_ |= kReleaseOk;
  co_await sleep_until_chosen(backend);
  co_return true;
}

/// Models LWLockWakeup().
sim::Task<> LwLock::wake_waiters(Backend& backend) {
  co_await lock_wait_list(backend);
  const std::vector<Waiter> chosen = algorithm(backend).choose(*this);
  if (!algorithm(backend).hands_over()) {
    // Nobody more is woken until one of these has run.
    const auto locks = [](const Waiter& waiter) { return waiter.mode != LwMode::wait_until_free; };
    state_ = std::ranges::any_of(chosen, locks) ? state_ & ~kReleaseOk : state_ | kReleaseOk;
  }
  machine::Process& process = backend.process();
  for (const Waiter& waiter : chosen) {
    process.store(waiter.backend->proc.line, Symbol::lwlock_wakeup);
  }
  if (waiters_.empty()) {
    state_ &= ~kHasWaiters;
  } else if (chosen.empty() || chosen.back().mode == LwMode::exclusive) {
    process.store(waiters_.front().backend->proc.line, Symbol::lwlock_wakeup);
  } else {
    // The search for shared waiters has passed all the others.
    for (const Waiter& waiter : waiters_) {
      process.read(waiter.backend->proc.line, Symbol::lwlock_wakeup);
    }
  }
  co_await process.atomic(line_, Symbol::lwlock_wakeup);
  state_ &= ~kListLocked;
  for (const Waiter& waiter : chosen) {
    waiter.backend->proc.lw_waiting = false;
    process.wake(waiter.backend->process());
  }
}

}  // namespace xactsim::postgres

#include "xactsim/postgres/lock/lwlock.hpp"

#include <algorithm>
#include <utility>

#include "xactsim/postgres/lock/lwlock_algorithm.hpp"
#include "xactsim/postgres/lock/spin_delay.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/sim/error.hpp"

namespace xactsim::postgres {
namespace {

// A lock keeps its heat until it has this much, so that a page which is locked once or twice costs no entry.
constexpr double kHeatKeptS = 10e-6;
constexpr double kHeatForgottenS = 3e-6;

/// Without a division, as it is paid at every release.
double seconds_in(sim::Duration span) { return static_cast<double>(span.count()) * 1e-12; }

void tell_observer(Backend& backend, const LwLock& lock, LwLockUse use) {
  if (Observer* observer = backend.server().observer) {
    observer->lwlock_used(backend, lock, use);
  }
}

}  // namespace

std::vector<LwLock> LwLock::array_of(WaitEvent tranche, int count) {
  std::vector<LwLock> locks;
  locks.reserve(count);
  for (int number = 0; number < count; ++number) {
    locks.emplace_back(tranche, number);
  }
  return locks;
}

LwLockAlgorithm& LwLock::algorithm(const Backend& backend) const { return backend.server().lwlock_algorithm(tranche_); }

LwLockStats& LwLock::stats(const Backend& backend) const {
  return backend.server().stats.lwlocks[static_cast<std::size_t>(tranche_)];
}

void LwLock::begin_request(Backend& backend, LwMode mode) const {
  backend.lwlock_request = {.mode = mode, .waits_since = backend.now()};
  tell_observer(backend, *this, LwLockUse::asks);
}

bool LwLock::end_request(Backend& backend, bool acquired) const {
  const bool is_shared = backend.lwlock_request.mode == LwMode::shared;
  (is_shared ? stats(backend).shared : stats(backend).exclusive) += acquired ? 1 : 0;
  backend.held_lwlocks += acquired ? 1 : 0;
  tell_observer(backend, *this,
                !acquired   ? LwLockUse::leaves
                : is_shared ? LwLockUse::holds_shared
                            : LwLockUse::holds_exclusive);
  return acquired;
}

sim::Task<> LwLock::acquire(Backend& backend, LwMode mode) {
  ++(mode == LwMode::shared ? stats(backend).shared : stats(backend).exclusive);
  ++backend.held_lwlocks;
  begin_request(backend, mode);
  return backend.server().observer == nullptr ? take(backend, mode) : take_observed(backend, mode);
}

bool LwLock::needs_no_turn(Backend& backend) const {
  return backend.process().fast_forward() || (is_quiet && backend.process().may_run_ahead());
}

sim::Task<> LwLock::take(Backend& backend, LwMode mode) {
  if (needs_no_turn(backend) && decide(backend, mode)) {
    backend.process().atomic_at_once(Symbol::lwlock_attempt);
    return sim::Task<>::ready();
  }
  return algorithm(backend).acquire(backend, *this, mode);
}

sim::Task<> LwLock::take_observed(Backend& backend, LwMode mode) {
  co_await take(backend, mode);
  tell_observer(backend, *this, mode == LwMode::shared ? LwLockUse::holds_shared : LwLockUse::holds_exclusive);
}

sim::Task<bool> LwLock::conditional_acquire(Backend& backend, LwMode mode) {
  begin_request(backend, mode);
  const bool acquired = co_await algorithm(backend).conditional_acquire(backend, *this, mode);
  co_return end_request(backend, acquired);
}

sim::Task<bool> LwLock::acquire_or_wait(Backend& backend) {
  begin_request(backend, LwMode::exclusive);
  const bool acquired = co_await algorithm(backend).acquire_or_wait(backend, *this);
  co_return end_request(backend, acquired);
}

sim::Task<> LwLock::wait_for_var(Backend& backend) {
  begin_request(backend, LwMode::wait_until_free);
  co_await algorithm(backend).wait_for_var(backend, *this);
  end_request(backend, false);
}

sim::Task<> LwLock::release(Backend& backend) {
  XACTSIM_ASSERT(is_held(), "only an LWLock that is held is released");
  --backend.held_lwlocks;
  return backend.server().observer == nullptr ? give_back(backend) : give_back_observed(backend);
}

sim::Task<> LwLock::give_back(Backend& backend) {
  if (!needs_no_turn(backend)) {
    return algorithm(backend).release(backend, *this);
  }
  backend.process().atomic_at_once(Symbol::lwlock_release);
  return let_go(backend);
}

sim::Task<> LwLock::give_back_observed(Backend& backend) {
  tell_observer(backend, *this, LwLockUse::releases);
  co_await give_back(backend);
  tell_observer(backend, *this, LwLockUse::leaves);
}

void LwLock::follow_leader(Backend& backend) { algorithm(backend).on_sleep(backend, *this); }

void LwLock::renumber(Backend& backend, std::uint64_t number) {
  if (heat_s_ >= kHeatForgottenS) {
    hand_in_heat(backend);
  }
  heat_s_ = 0;
  number_ = number;
  state_ = kReleaseOk;
  design_state.clear();
}

void LwLock::hand_in_heat(Backend& backend) {
  backend.server().lwlock_heats.add(id(), {std::exchange(heat_s_, 0), sim::to_seconds(std::exchange(line_.busy, {}))});
}

void LwLock::note_wait(Backend& backend) {
  if (const sim::Instant now = backend.now();
      now != backend.lwlock_request.waits_since && !backend.process().fast_forward()) {
    const double waited_s = seconds_in(now - std::exchange(backend.lwlock_request.waits_since, now));
    stats(backend).waited_s += waited_s;
    heat_s_ += waited_s;
  }
}

bool LwLock::swaps_again(Backend& backend) {
  ++stats(backend).retries;
  const bool has_line = backend.process().keeps_line();
  if (has_line) {
    backend.process().atomic_again(line_, Symbol::lwlock_attempt);
  }
  return has_line;
}

bool LwLock::decide(Backend& backend, LwMode mode) {
  LwLockAlgorithm& design = algorithm(backend);
  if (!is_grantable(mode) || (!waiters_.empty() && !design.may_pass(backend, *this))) {
    return false;
  }
  held_since_ = is_held() ? held_since_ : backend.now();
  grant(mode);
  note_wait(backend);
  if (design.watches_holders) {
    design.on_grant(backend, *this, mode);
  }
  return true;
}

sim::Task<> LwLock::wait_for_turn(Backend& backend, LwMode mode) {
  for (bool acquired = false; !acquired;) {
    acquired = co_await algorithm(backend).wait(backend, *this, mode, mode);
    if (!acquired) {
      acquired = co_await algorithm(backend).attempt(backend, *this, mode);
    }
  }
}

sim::Task<> LwLock::let_go(Backend& backend) {
  LwLockAlgorithm& design = algorithm(backend);
  if (design.watches_holders) {
    design.on_release(backend, *this);
  }
  state_ = (state_ & kExclusive) != 0 ? state_ & ~kHolders : state_ - 1;
  // Booked at every release, as a shared lock may never come free.
  const sim::Instant since = std::exchange(held_since_, std::max(held_since_, backend.now()));
  if (!backend.process().fast_forward()) {
    const double held_s = seconds_in(held_since_ - since);
    stats(backend).held_s += held_s;
    heat_s_ += held_s;
  }
  if (heat_s_ >= kHeatKeptS) {
    hand_in_heat(backend);
  }
  const bool must_wake = (state_ & (kHolders | kHasWaiters | kReleaseOk)) == (kHasWaiters | kReleaseOk);
  return must_wake ? design.wake(backend, *this) : sim::Task<>::ready();
}

sim::Task<> LwLock::lock_wait_list(Backend& backend) {
  for (;;) {
    const sim::Duration cpu_before = backend.process().cpu_time();
    co_await backend.process().atomic(line_, Symbol::lwlock_wait_list);
    stats(backend).spin_ns += (backend.process().cpu_time() - cpu_before) / std::chrono::nanoseconds{1};
    if ((state_ & kListLocked) == 0) {
      state_ |= kListLocked;
      co_return;
    }
    SpinDelay spin{backend, *this};
    while ((state_ & kListLocked) != 0) {
      co_await spin.pause();
    }
    spin.finish();
  }
}

sim::Task<> LwLock::unlock_wait_list(Backend& backend, Symbol symbol) {
  co_await backend.process().atomic(line_, symbol);
  state_ &= ~kListLocked;
}

void LwLock::join_list(Backend& backend, LwMode mode) {
  machine::Process& process = backend.process();
  const bool goes_first = mode == LwMode::wait_until_free;
  state_ |= kHasWaiters;
  backend.proc.lw_waiting = true;
  backend.lwlock_request.was_first = goes_first || waiters_.empty();
  if (!waiters_.empty()) {
    process.store((goes_first ? waiters_.front() : waiters_.back()).backend->proc.line, Symbol::lwlock_queue);
  }
  process.store(backend.proc.line, Symbol::lwlock_queue);
  waiters_.insert(goes_first ? waiters_.begin() : waiters_.end(), {&backend, mode});
}

bool LwLock::leave_list(Backend& backend) {
  machine::Process& process = backend.process();
  const auto own = std::ranges::find(waiters_, &backend, &Waiter::backend);
  const bool was_listed = own != waiters_.end();
  // Older releases walk the list to find themselves on it, while everyone else spins.
  const Server& server = backend.server();
  if (!server.config.is_at_least_minor(server.version.first_minor_to_dequeue_directly)) {
    std::for_each(waiters_.begin(), own,
                  [&](const Waiter& waiter) { process.read(waiter.backend->proc.line, Symbol::lwlock_queue); });
    // Each link leads to the next, and a copy from an earlier walk is by now only in the outer cache.
    process.charge_to(Symbol::lwlock_queue, Cost::cache_line_request, own - waiters_.begin());
  }
  if (was_listed) {
    if (own != waiters_.begin()) {
      process.store(std::prev(own)->backend->proc.line, Symbol::lwlock_queue);
    }
    waiters_.erase(own);
    backend.proc.lw_waiting = false;
  }
  if (waiters_.empty()) {
    state_ &= ~kHasWaiters;
  }
  return was_listed;
}

sim::Task<> LwLock::sleep_until_chosen(Backend& backend) {
  ++stats(backend).waits;
  algorithm(backend).on_sleep(backend, *this);
  const bool is_shared_page = tranche_ == WaitEvent::buffer_content && backend.lwlock_request.mode == LwMode::shared &&
                              backend.server().version.names_buffer_lock_modes;
  backend.begin_wait(is_shared_page ? WaitEvent::buffer_shared : tranche_);
  tell_observer(backend, *this, LwLockUse::sleeps);
  co_await absorb_wake_up(backend);
  backend.end_wait();
  backend.lwlock_request.was_woken = true;
  note_wait(backend);
}

sim::Task<> LwLock::absorb_wake_up(Backend& backend) {
  co_await backend.process().block();
  const bool has_taken_another = backend.proc.lw_waiting;
  while (backend.proc.lw_waiting) {
    co_await backend.process().block();
  }
  // That wake-up was meant for its latch.
  if (has_taken_another) {
    backend.process().post(backend.now());
  }
  backend.process().read(backend.proc.line, Symbol::lwlock_queue);
}

void LwLock::wake(Backend& backend, std::span<const Waiter> chosen) {
  for (const Waiter& waiter : chosen) {
    waiter.backend->proc.lw_waiting = false;
    backend.process().wake(waiter.backend->process());
  }
}

}  // namespace xactsim::postgres

#include "xactsim/postgres/lock/lwlock_algorithm.hpp"

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

sim::Task<bool> add_sharer(Backend& backend, LwLock& lock) {
  co_await backend.process().atomic(lock.line(), Symbol::lwlock_attempt);
  if (!lock.is_grantable(LwMode::shared)) {
    backend.process().atomic_again(lock.line(), Symbol::lwlock_attempt);  // Takes the increment back.
  }
  co_return lock.decide(backend, LwMode::shared);
}

/// Models LWLockAttemptLock(): a load, then a compare-and-swap, which a refusal makes too. With no `Answer` to give, it
/// goes on to wait for the lock.
template <typename Answer>
sim::Task<Answer> compare_and_swap(Backend& backend, LwLock& lock, LwMode mode) {
  machine::Process& process = backend.process();
  co_await process.load(lock.line(), Symbol::lwlock_attempt);
  for (std::uint32_t expected = lock.word();; expected = lock.word()) {
    co_await process.atomic(lock.line(), Symbol::lwlock_attempt);
    if (lock.word() == expected) {
      break;
    }
    ++backend.server().stats.lwlocks[static_cast<std::size_t>(lock.tranche())].retries;
    if (process.keeps_line()) {
      process.atomic_again(lock.line(), Symbol::lwlock_attempt);
      break;
    }
  }
  const bool acquired = lock.decide(backend, mode);
  if constexpr (!std::is_void_v<Answer>) {
    co_return acquired;
  } else if (!acquired) {
    co_await lock.wait_for_turn(backend, mode);
  }
}

/// PostgreSQL's own, with nothing overridden, so that taking a lock needs one coroutine and not two.
class UnchangedLock final : public LwLockAlgorithm {
 public:
  sim::Task<> acquire(Backend& backend, LwLock& lock, LwMode mode) override {
    return compare_and_swap<void>(backend, lock, mode);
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

std::shared_ptr<LwLockAlgorithm> make_lwlock_algorithm(LwLockKind kind) {
  if (kind == LwLockKind::fair) {
    return std::make_shared<FairLock>();
  }
  if (kind == LwLockKind::fetch_add) {
    return std::make_shared<FetchAddLock>();
  }
  return std::make_shared<UnchangedLock>();
}

}  // namespace xactsim::postgres

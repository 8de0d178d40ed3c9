#include "xactsim/postgres/lock/lock_table.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace xactsim::postgres {
namespace {

constexpr unsigned mode_bit(LockMode mode) { return 1U << static_cast<unsigned>(mode); }

/// `modes` has a mode_bit() for each.
constexpr bool conflicts_with_any(LockMode mode, unsigned modes) {
  for (; modes != 0; modes &= modes - 1) {
    if (conflicts(mode, static_cast<LockMode>(std::countr_zero(modes)))) {
      return true;
    }
  }
  return false;
}

}  // namespace

void LockTable::Lock::grant(Backend& backend, LockMode mode) {
  holders.push_back({&backend, mode});
  ++granted[static_cast<std::size_t>(mode)];
}

unsigned LockTable::Lock::modes_held_by(const Backend& backend) const {
  unsigned modes = 0;
  for (const Holder& holder : holders) {
    modes |= holder.backend == &backend ? mode_bit(holder.mode) : 0;
  }
  return modes;
}

/// A holder goes ahead of the first waiter that has to wait for it.
std::vector<Backend*>::const_iterator LockTable::Lock::place_in_queue(const Backend& backend) const {
  const unsigned held = waiters.empty() ? 0 : modes_held_by(backend);
  return held == 0 ? waiters.end() : std::ranges::find_if(waiters, [held](const Backend* waiter) {
    return conflicts_with_any(waiter->proc.awaited_lock->mode, held);
  });
}

bool LockTable::Lock::conflicts_with_holders(const Backend& backend, LockMode mode) const {
  unsigned held = 0;
  for (std::size_t each = 0; each < granted.size(); ++each) {
    held |= granted[each] > 0 ? 1U << each : 0;
  }
  return conflicts_with_any(mode, held) && std::ranges::any_of(holders, [&](const Holder& holder) {
           return holder.backend != &backend && conflicts(holder.mode, mode);
         });
}

/// Models ProcLockWakeup(): a waiter may pass those ahead of it only if it does not conflict with them.
std::vector<Backend*> LockTable::Lock::grant_to_waiters() {
  std::vector<Backend*> granted_to;
  unsigned ahead = 0;
  std::erase_if(waiters, [&](Backend* waiter) {
    const LockMode mode = waiter->proc.awaited_lock->mode;
    if (conflicts_with_any(mode, ahead) || conflicts_with_holders(*waiter, mode)) {
      ahead |= mode_bit(mode);
      return false;
    }
    grant(*waiter, mode);
    waiter->proc.awaited_lock = nullptr;
    granted_to.push_back(waiter);
    return true;
  });
  return granted_to;
}

bool LockTable::holds(const Backend& backend, LockTag tag, LockMode mode) const {
  const auto found = locks_.find(tag);
  return found != locks_.end() && std::ranges::any_of(found->second.holders, [&](const Holder& holder) {
           return holder.backend == &backend && holder.mode == mode;
         });
}

bool LockTable::try_grant(Backend& backend, LockTag tag, LockMode mode) {
  Lock& lock = locks_[tag];
  if (lock.conflicts_with_holders(backend, mode)) {
    return false;
  }
  const auto is_in_the_way = [&](const Backend* waiter) { return conflicts(waiter->proc.awaited_lock->mode, mode); };
  if (std::any_of(lock.waiters.cbegin(), lock.place_in_queue(backend), is_in_the_way)) {
    return false;
  }
  lock.grant(backend, mode);
  return true;
}

bool LockTable::is_certain_deadlock(const Backend& backend, LockTag tag, LockMode mode) const {
  const Lock& lock = locks_.at(tag);
  const auto behind = lock.place_in_queue(backend);
  return behind != lock.waiters.end() && conflicts_with_any(mode, lock.modes_held_by(**behind));
}

std::size_t LockTable::waiters_for(LockTag tag) const {
  const auto found = locks_.find(tag);
  return found == locks_.end() ? 0 : found->second.waiters.size();
}

void LockTable::enqueue(Backend& backend) {
  Lock& lock = locks_.at(backend.proc.awaited_lock->tag);
  lock.waiters.insert(lock.place_in_queue(backend), &backend);
}

std::vector<Backend*> LockTable::dequeue(Backend& backend) {
  Lock& lock = locks_.at(std::exchange(backend.proc.awaited_lock, nullptr)->tag);
  std::erase(lock.waiters, &backend);
  return lock.grant_to_waiters();
}

std::vector<Backend*> LockTable::release(Backend& backend, LockTag tag, LockMode mode) {
  const auto found = locks_.find(tag);
  Lock& lock = found->second;
  lock.holders.erase(std::ranges::find_if(
      lock.holders, [&](const Holder& holder) { return holder.backend == &backend && holder.mode == mode; }));
  --lock.granted[static_cast<std::size_t>(mode)];
  std::vector<Backend*> granted_to = lock.grant_to_waiters();
  if (lock.holders.empty()) {
    locks_.erase(found);
  }
  return granted_to;
}

LockTable::Blockers LockTable::blockers_of(const Backend& waiter) const {
  Blockers blockers;
  const HeldLock& request = *waiter.proc.awaited_lock;
  const Lock& lock = locks_.at(request.tag);
  for (const Holder& holder : lock.holders) {
    if (holder.backend != &waiter && conflicts(holder.mode, request.mode)) {
      blockers.backends.push_back(holder.backend);
    }
  }
  blockers.only_queued = blockers.backends.empty();
  for (auto ahead = lock.waiters.begin(); blockers.only_queued && *ahead != &waiter; ++ahead) {
    if (conflicts((*ahead)->proc.awaited_lock->mode, request.mode)) {
      blockers.backends.push_back(*ahead);
    }
  }
  return blockers;
}

LockTable::Cycle LockTable::find_cycle(Backend& start) const {
  struct Step {
    Backend* waiter;
    Backend* only_queued;  ///< On the path that led here.
  };
  std::vector<Step> pending{{&start, nullptr}};
  std::unordered_set<const Backend*> visited;
  while (!pending.empty()) {
    const Step step = pending.back();
    pending.pop_back();
    const Blockers blockers = blockers_of(*step.waiter);
    Backend* only_queued = blockers.only_queued ? step.waiter : step.only_queued;
    for (Backend* blocker : blockers.backends) {
      if (blocker == &start) {
        return {true, only_queued};
      }
      if (blocker->proc.awaited_lock != nullptr && visited.insert(blocker).second) {
        pending.push_back({blocker, only_queued});
      }
    }
  }
  return {};
}

void LockTable::grant_out_of_turn(Backend& waiter) {
  const HeldLock& request = *std::exchange(waiter.proc.awaited_lock, nullptr);
  Lock& lock = locks_.at(request.tag);
  std::erase(lock.waiters, &waiter);
  lock.grant(waiter, request.mode);
}

}  // namespace xactsim::postgres

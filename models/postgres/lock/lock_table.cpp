#include "xactsim/postgres/lock/lock_table.hpp"

#include <algorithm>
#include <unordered_set>

namespace xactsim::postgres {
namespace {

constexpr unsigned mode_bit(LockMode mode) { return 1U << static_cast<unsigned>(mode); }

/// The modes that `mode` conflicts with, AccessShare in the lowest bit.
constexpr unsigned conflicting_modes(LockMode mode) {
  constexpr std::array<unsigned, 8> kConflicts{0b1000'0000, 0b1100'0000, 0b1111'0000, 0b1111'1000,
                                               0b1110'1100, 0b1111'1100, 0b1111'1110, 0b1111'1111};
  return kConflicts[static_cast<std::size_t>(mode)];
}

constexpr bool modes_conflict(LockMode a, LockMode b) { return (conflicting_modes(a) & mode_bit(b)) != 0; }

}  // namespace

void LockTable::Lock::grant(Backend& backend, LockMode mode) {
  holders.push_back({&backend, mode});
  ++granted[static_cast<std::size_t>(mode)];
}

bool LockTable::Lock::is_held_by(const Backend& backend) const {
  return std::ranges::any_of(holders, [&](const Holder& holder) { return holder.backend == &backend; });
}

bool LockTable::Lock::conflicts_with_holders(const Backend& backend, LockMode mode) const {
  unsigned held = 0;
  for (std::size_t each = 0; each < granted.size(); ++each) {
    held |= granted[each] > 0 ? 1U << each : 0;
  }
  return (held & conflicting_modes(mode)) != 0 && std::ranges::any_of(holders, [&](const Holder& holder) {
           return holder.backend != &backend && modes_conflict(holder.mode, mode);
         });
}

/// Models ProcLockWakeup(): a waiter may pass those ahead of it only if it does not conflict with them.
std::vector<Backend*> LockTable::Lock::grant_to_waiters() {
  std::vector<Backend*> granted_to;
  unsigned ahead = 0;
  std::erase_if(waiters, [&](Backend* waiter) {
    const LockMode mode = waiter->proc.awaited_lock->mode;
    if ((ahead & conflicting_modes(mode)) != 0 || conflicts_with_holders(*waiter, mode)) {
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
  // A holder goes ahead of the waiters, who may well be waiting for it.
  const auto is_in_the_way = [&](const Backend* waiter) {
    return modes_conflict(waiter->proc.awaited_lock->mode, mode);
  };
  if (std::ranges::any_of(lock.waiters, is_in_the_way) && !lock.is_held_by(backend)) {
    return false;
  }
  lock.grant(backend, mode);
  return true;
}

void LockTable::enqueue(Backend& backend) {
  Lock& lock = locks_.at(backend.proc.awaited_lock->tag);
  lock.waiters.insert(lock.is_held_by(backend) ? lock.waiters.begin() : lock.waiters.end(), &backend);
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
    if (holder.backend != &waiter && modes_conflict(holder.mode, request.mode)) {
      blockers.backends.push_back(holder.backend);
    }
  }
  blockers.only_queued = blockers.backends.empty();
  for (auto ahead = lock.waiters.begin(); blockers.only_queued && *ahead != &waiter; ++ahead) {
    if (modes_conflict((*ahead)->proc.awaited_lock->mode, request.mode)) {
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

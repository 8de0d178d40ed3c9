#include "xactsim/postgres/standby/recovery_locks.hpp"

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {

RecoveryLocks::RecoveryLocks(const StrategyConfig& config)
    : design_{config.lock_replay},
      counters_(design_ == LockReplay::buckets ? config.lock_replay_buckets : kBloomCounters) {}

void RecoveryLocks::count(Xid xid, std::int64_t locks) {
  total_ += locks;
  counters_[bucket_of(xid)] += locks;
  if (design_ == LockReplay::bloom) {
    counters_[second_bloom_counter(xid)] += locks;
  }
}

sim::Task<> RecoveryLocks::acquire(Backend& startup, Xid xid, TableId relation) {
  locks_[xid].push_back(relation);
  count(xid, 1);
  // No query here can name a table that was made during the run, so its lock is only paid for.
  if (!startup.server().has_table(relation)) {
    startup.charge(Cost::lock_table);
    co_return;
  }
  const HeldLock request{LockTag::of_relation(relation), LockMode::access_exclusive, false, HeldLock::kSession};
  co_await startup.server().locks.acquire(startup, request, WaitPolicy::block);
}

std::int64_t RecoveryLocks::visited_by_release(Xid xid, std::int64_t own) const {
  switch (design_) {
    case LockReplay::list:
      return total_;
    case LockReplay::buckets:
      return 1 + counters_[bucket_of(xid)];
    case LockReplay::bloom:
      return 2 + (counters_[bucket_of(xid)] > 0 && counters_[second_bloom_counter(xid)] > 0 ? total_ : 0);
    case LockReplay::hash:
      break;
  }
  return 1 + own;
}

sim::Task<> RecoveryLocks::release(Backend& startup, Xid xid) {
  std::vector<TableId> relations;
  if (auto entry = locks_.extract(xid)) {
    relations = std::move(entry.mapped());
  }
  startup.charge(Cost::standby_lock_scan, visited_by_release(xid, std::ssize(relations)));
  count(xid, -std::ssize(relations));
  for (const TableId relation : relations) {
    if (startup.server().has_table(relation)) {
      co_await startup.server().locks.release(startup, LockTag::of_relation(relation), LockMode::access_exclusive,
                                              true);
    } else {
      startup.charge(Cost::lock_table);
    }
  }
}

void RecoveryLocks::charge_release_old(Backend& startup) const {
  const std::int64_t visited = design_ == LockReplay::hash
                                   ? std::ssize(locks_)
                                   : total_ + (design_ == LockReplay::buckets ? std::ssize(counters_) : 0);
  startup.process().charge_to(Symbol::standby_release_old_locks, Cost::standby_lock_scan, visited);
}

}  // namespace xactsim::postgres

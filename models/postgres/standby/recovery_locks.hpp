#pragma once

#include <map>
#include <vector>

#include "xactsim/postgres/backend.hpp"
#include "xactsim/postgres/heap/catalog.hpp"

namespace xactsim::postgres {

/// The AccessExclusiveLocks that replay holds for the primary's transactions: storage/ipc/standby.c.
/// The designs of `strategy.lock_replay` hold the same locks, and differ in how many a release has to visit.
class RecoveryLocks {
 public:
  explicit RecoveryLocks(const StrategyConfig& config);

  sim::Task<> acquire(Backend& startup, Xid xid, TableId relation);
  /// Models StandbyReleaseLocks().
  sim::Task<> release(Backend& startup, Xid xid);
  /// Models StandbyReleaseOldLocks(), a pass over everything. No transaction crashes here, so it finds nothing.
  void charge_release_old(Backend& startup) const;

 private:
  static constexpr std::size_t kBloomCounters = 8192;

  std::int64_t visited_by_release(Xid xid, std::int64_t own) const;
  void count(Xid xid, std::int64_t locks);
  std::size_t bucket_of(Xid xid) const { return xid % counters_.size(); }
  std::size_t second_bloom_counter(Xid xid) const { return (xid * 0x9e3779b97f4a7c15 >> 32) % counters_.size(); }

  LockReplay design_;
  std::map<Xid, std::vector<TableId>> locks_;
  std::int64_t total_ = 0;
  std::vector<std::int64_t> counters_;  ///< Locks in each bucket, or a counting Bloom filter with two hashes.
};

}  // namespace xactsim::postgres

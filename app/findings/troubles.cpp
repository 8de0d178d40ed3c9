#include "xactsim/app/findings/troubles.hpp"

#include <algorithm>
#include <array>

namespace xactsim::app {
namespace {

constexpr std::string_view kFewerSubxids = "Keep each transaction under 64 subxids, and end long transactions sooner.";

std::vector<FixKind> overflow_fixes() {
  using enum FixKind;
  return {drop_savepoints, autosave_off, drop_exception_blocks, commit_every, end_long_transaction, wal_level};
}

Trouble overflow(std::string_view name) {
  return {.name = name,
          .cause = Cause::kSubtrans,
          .critical_share = kHarmfulShare,
          .remedy = kFewerSubxids,
          .fixes = overflow_fixes()};
}

/// By FindingKind.
const std::vector<Trouble>& troubles() {
  using enum FixKind;
  static const std::vector<Trouble> table{
      {.name = "healthy"},
      {.name = "bottleneck"},
      overflow("subxid_overflow"),
      overflow("standby_overflow"),
      {.name = "standby_at_risk", .fixes = overflow_fixes()},
      {.name = "subxid_peak"},
      {.name = "xmin_held",
       .remedy = "End that transaction sooner.",
       .fixes = {end_long_transaction, no_standby_feedback, drop_slot}},
      {.name = "slru_misses", .fixes = {slru_buffers, end_long_transaction}},
      {.name = "multixact_members", .metric = Metric::kHoursLeft},
      {.name = "replay_lag", .metric = Metric::kReplayLag, .fixes = {newer_version}},
      {.name = "failures", .metric = Metric::kFailures, .fixes = {read_committed}},
      {.name = "rate_not_kept", .remedy = "Give it more clients if they are all busy, or remove what holds them up."},
      {.name = "inconclusive"},
      {.name = "wraparound",
       .metric = Metric::kHoursLeft,
       .remedy = "Use fewer of them, and let vacuum freeze the tables early and quickly.",
       .fixes = {end_long_transaction, drop_slot, eager_vacuum}},
      {.name = "multixact_source",
       .cause = Cause::kMultiXact,
       .metric = Metric::kHoursLeft,
       .warning_share = kHarmfulShare,
       .remedy = "Spread the locks over more rows, or hold them for less time.",
       .fixes = {spread_hot_rows, shorten_lock_hold, drop_savepoints, autosave_off, drop_exception_blocks,
                 drop_foreign_key}},
      {.name = "notify",
       .cause = Cause::kLocks,
       .warning_share = kNotableShare,
       .remedy = "Drop the NOTIFY, or send one for many transactions from a session of its own.",
       .fixes = {drop_notify}},
      {.name = "dead_versions",
       .cause = Cause::kDeadVersions,
       .metric = Metric::kDeadVersions,
       .remedy = "Vacuum the table more often, or spread the updates over more rows.",
       .fixes = {end_long_transaction, no_standby_feedback, drop_slot, eager_vacuum, spread_hot_rows}},
      {.name = "fast_path",
       .cause = Cause::kLocks,
       .warning_share = kHarmfulShare,
       .remedy = "Prepare the statement, drop indexes that nothing uses, or move to version 18 with a larger "
                 "max_locks_per_transaction.",
       .fixes = {prepared_statements, more_fast_path_slots, drop_indexes}},
      {.name = "savepoint_depth",
       .cause = Cause::kSavepoints,
       .warning_share = kNotableShare,
       .remedy = "RELEASE each savepoint before making the next.",
       .fixes = {release_savepoints, drop_savepoints, commit_every}},
      {.name = "new_versions",
       .cause = Cause::kNewVersions,
       .remedy = "Commit large writes in smaller batches, or keep the reader's snapshot for less time.",
       .fixes = {commit_every, end_long_transaction}},
      {.name = "forced_checkpoints",
       .remedy = "Raise max_wal_size, so that fewer pages are logged whole and written.",
       .fixes = {larger_wal}},
      {.name = "wal_buffers_full",
       .cause = Cause::kWal,
       .warning_share = kNotableShare,
       .remedy = "Raise wal_buffers.",
       .fixes = {larger_wal}},
      {.name = "disk_saturated",
       .cause = Cause::kWal,
       .remedy = "Use a disk with a higher limit, or spare it with more memory and a larger max_wal_size.",
       .fixes = {larger_wal}},
      {.name = "connections_refused",
       .metric = Metric::kFailures,
       .remedy = "Have the clients share a pool, or raise max_connections.",
       .fixes = {fewer_connections}},
      {.name = "recovery_conflict",
       .metric = Metric::kFailures,
       .remedy = "Turn hot_standby_feedback on, or raise max_standby_streaming_delay."},
      {.name = "forced_vacuum",
       .cause = Cause::kLocks,
       .remedy = "Give DDL on that table a lock_timeout until the vacuum ends, and freeze large tables before their "
                 "age forces it.",
       .fixes = {lock_timeout}},
      {.name = "rw_conflicts",
       .metric = Metric::kFailures,
       .remedy = "Retry them, keep the transactions short and few, and declare those that only read as READ ONLY.",
       .fixes = {fewer_connections}},
      {.name = "predicate_memory",
       .metric = Metric::kFailures,
       .remedy =
           "End long SERIALIZABLE transactions sooner, or raise max_pred_locks_per_transaction and max_connections.",
       .fixes = {end_long_transaction, fewer_connections}},
  };
  return table;
}

/// By Cause.
const std::vector<Trouble>& bottlenecks() {
  using enum FixKind;
  static const std::vector<Trouble> table{
      {.cause = Cause::kCpu, .fixes = {prepared_statements}},
      {.cause = Cause::kWal,
       .remedy = "Commit less often, turn synchronous_commit off where a crash may lose the last commits, or use a "
                 "faster disk.",
       .fixes = {async_commit}},
      {.cause = Cause::kSubtrans,
       .has_culprit = true,
       .remedy = kFewerSubxids,
       .fixes = {newer_version, fewer_connections}},
      {.cause = Cause::kHotRows,
       .has_culprit = true,
       .remedy = "Spread the work over more rows, or hold their locks for less time.",
       .fixes = {spread_hot_rows, shorten_lock_hold, skip_locked, lock_later, sequence_cache, fewer_connections}},
      {.cause = Cause::kClog, .remedy = "From version 17, raise transaction_buffers.", .fixes = {slru_buffers}},
      {.cause = Cause::kMultiXact,
       .has_culprit = true,
       .remedy = "Have fewer transactions lock the same row, and enlarge the MultiXact buffers on version 17 or later.",
       .fixes = {slru_buffers, fewer_connections}},
      {.cause = Cause::kSnapshots,
       .remedy =
           "Keep fewer connections, idle ones too, since each snapshot scans them all. Version 14 made that cheaper.",
       .fixes = {fewer_connections, newer_version}},
      {.cause = Cause::kLocks,
       .has_culprit = true,
       .remedy = "Hold the locks for less time, take fewer, and give DDL a lock_timeout.",
       .fixes = {shorten_lock_hold, lock_timeout, end_long_transaction}},
      {.cause = Cause::kExtension,
       .remedy = "Spread the inserts over partitions, or move to version 16 or later.",
       .fixes = {newer_version}},
      {.cause = Cause::kDeadVersions},
      {.cause = Cause::kSavepoints},
      {.cause = Cause::kSpinning, .remedy = "Use fewer connections.", .fixes = {fewer_connections}},
      {.cause = Cause::kNewVersions},
      {.cause = Cause::kDataFiles, .remedy = "Raise shared_buffers, or the memory if the pages come from the disk."},
      {.cause = Cause::kReplication,
       .remedy = "Commit less often, bring the standby closer, or set synchronous_commit to local where a failover may "
                 "lose the last commits.",
       .fixes = {local_commit}},
      {.cause = Cause::kConnecting,
       .remedy = "Keep the connections open, in the application or in a pooler.",
       .fixes = {keep_connections}},
      {.cause = Cause::kSerializable,
       .remedy = "Run fewer SERIALIZABLE transactions at once, and end the long ones sooner.",
       .fixes = {fewer_connections, end_long_transaction}},
      {.cause = Cause::kCommitTimestamps,
       .remedy = "Use fewer connections, or turn off track_commit_timestamp.",
       .fixes = {fewer_connections}},
  };
  return table;
}

}  // namespace

const Trouble& trouble_of(FindingKind kind) { return troubles().at(static_cast<std::size_t>(kind)); }

const Trouble& trouble_of(Cause cause) { return bottlenecks().at(static_cast<std::size_t>(cause)); }

std::string_view name_of(FixKind kind) {
  constexpr std::array kNames{"drop_savepoints",
                              "release_savepoints",
                              "autosave_off",
                              "drop_exception_blocks",
                              "commit_every",
                              "end_long_transaction",
                              "fewer_connections",
                              "shorten_lock_hold",
                              "spread_hot_rows",
                              "drop_notify",
                              "prepared_statements",
                              "lock_timeout",
                              "sequence_cache",
                              "more_fast_path_slots",
                              "eager_vacuum",
                              "no_standby_feedback",
                              "slru_buffers",
                              "newer_version",
                              "wal_level",
                              "local_commit",
                              "keep_connections",
                              "drop_slot",
                              "skip_locked",
                              "lock_later",
                              "drop_foreign_key",
                              "drop_indexes",
                              "async_commit",
                              "read_committed",
                              "larger_wal",
                              "unreleased",
                              "together"};
  static_assert(kNames.size() == static_cast<std::size_t>(FixKind::together) + 1);
  return kNames.at(static_cast<std::size_t>(kind));
}

std::vector<std::string_view> finding_kinds() {
  std::vector<std::string_view> names;
  std::ranges::transform(troubles(), std::back_inserter(names), &Trouble::name);
  return names;
}

}  // namespace xactsim::app

#include "xactsim/sampling/estimate.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace xactsim::sampling {
namespace {

using tally::GroupTally;
using tally::Span;

constexpr double kLeastTimes = 20;

/// What parked readers would have added to is taken from the window too.
void extrapolate_server(const postgres::ServerStats& scaled, bool had_parked, postgres::ServerStats& stats) {
  stats.wait_s = scaled.wait_s;
  stats.cpu_s = scaled.cpu_s;
  stats.lwlocks = scaled.lwlocks;
  stats.context_switches = scaled.context_switches;
  stats.migrations = scaled.migrations;
  stats.blks_hit = scaled.blks_hit;
  stats.blks_read = scaled.blks_read;
  stats.blks_from_disk = scaled.blks_from_disk;
  stats.victim_writes = scaled.victim_writes;
  stats.disk_busy_s = scaled.disk_busy_s;
  stats.dead_version_s = scaled.dead_version_s;
  stats.new_version_s = scaled.new_version_s;
  stats.savepoint_search_s = scaled.savepoint_search_s;
  if (!had_parked) {
    return;
  }
  stats.snapshots = scaled.snapshots;
  stats.snapshots_reused = scaled.snapshots_reused;
  stats.snapshots_overflowed = scaled.snapshots_overflowed;
  stats.versions_checked = scaled.versions_checked;
  stats.dead_versions_passed = scaled.dead_versions_passed;
  stats.new_versions_passed = scaled.new_versions_passed;
  stats.fast_path_locks = scaled.fast_path_locks;
  stats.missed_fast_path_locks = scaled.missed_fast_path_locks;
  stats.design_counters = scaled.design_counters;
  for (std::size_t kind = 0; kind < stats.slru.size(); ++kind) {
    stats.slru[kind].blks_hit = scaled.slru[kind].blks_hit;
    stats.slru[kind].blks_read = scaled.slru[kind].blks_read;
  }
}

/// A stretched group's waits for rows are real, and may be too rare for windows. `of_others_s` is what the rest add.
void count_row_waits(const postgres::ServerStats& ran, double of_others_s, postgres::ServerStats& stats) {
  constexpr auto kForXid = static_cast<std::size_t>(postgres::WaitEvent::lock_transactionid);
  constexpr auto kForTuple = static_cast<std::size_t>(postgres::WaitEvent::lock_tuple);
  const double seen_s = stats.wait_s[kForXid] + stats.wait_s[kForTuple];
  const double for_tuple = seen_s > 0 ? stats.wait_s[kForTuple] / seen_s : 0;
  stats.wait_s[kForTuple] = ran.wait_s[kForTuple] + of_others_s * for_tuple;
  stats.wait_s[kForXid] = ran.wait_s[kForXid] + of_others_s * (1 - for_tuple);
}

/// Chance must not move the scripts' shares away from their weights.
void share_by_weight(const Group& group, GroupTally& tally) {
  const double count = tally.ended();
  const auto weights = static_cast<double>(std::reduce(group.weights.begin(), group.weights.end()));
  for (std::size_t script = 0; script < tally.scripts.size(); ++script) {
    tally::ScriptTally& share = tally.scripts[script];
    share.transactions = count * static_cast<double>(group.weights[script]) / weights;
    const double seen = share.unhindered.count() + share.hindered.count();
    for (tally::Histogram* times : {&share.unhindered, &share.hindered}) {
      const tally::Histogram before = std::exchange(*times, {});
      times->merge(before, seen > 0 ? share.transactions / seen : 0);
    }
  }
}

/// Waits for rows and for a turn are real between windows. What the others lack there is the spread of contention.
GroupTally with_times_of_windows(GroupTally ran, const GroupTally& seen, const GroupTally& lately) {
  for (std::size_t script = 0; script < ran.scripts.size(); ++script) {
    tally::Histogram& times = ran.scripts[script].unhindered;
    const tally::Histogram& timed =
        (seen.scripts[script].unhindered.count() >= kLeastTimes ? seen : lately).scripts[script].unhindered;
    if (timed.count() >= kLeastTimes) {
      const double count = std::exchange(times, {}).count();
      times.merge(timed, count / timed.count());
    }
  }
  return ran;
}

struct ParkedGroups {
  bool overflow = false;
  bool make_multixacts = false;
};

/// All the counts come from the window, but those of what only the groups that really run can do.
void extrapolate_writes(postgres::ServerStats scaled, ParkedGroups parked, postgres::ServerStats& stats) {
  for (std::size_t kind = 0; kind < stats.slru.size(); ++kind) {
    scaled.slru[kind].flushes = stats.slru[kind].flushes;
    scaled.slru[kind].truncates = stats.slru[kind].truncates;
  }
  scaled.deadlocks = stats.deadlocks;
  scaled.checkpoints_timed = stats.checkpoints_timed;
  scaled.checkpoints_requested = stats.checkpoints_requested;
  scaled.checkpoint_writes = stats.checkpoint_writes;
  if (!parked.make_multixacts) {
    scaled.multixacts = stats.multixacts;
    scaled.multixact_members = stats.multixact_members;
  }
  if (!parked.overflow) {
    scaled.overflowed_transactions = stats.overflowed_transactions;
    scaled.assignment_records = stats.assignment_records;
  }
  stats = scaled;
}

}  // namespace

Span estimate_span(std::span<const Group> groups, const Span& whole, const Span& window, std::span<const Load> loads,
                   std::span<const GroupTally> lately) {
  const double scale = sim::to_seconds(whole.length) / sim::to_seconds(window.length);
  Span span = whole;
  std::array<bool, 2> had_parked{};
  ParkedGroups parked;
  bool stretched_locks = false;
  double added_row_wait_s = 0;
  double writes_seen = 0;
  double writes_estimated = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const GroupTally& seen = window.groups[index];
    const GroupTally& ran = whole.groups[index];
    const Pacing& pacing = loads[index].pacing;
    if (pacing.statement_time) {
      span.groups[index] = groups[index].sleeps ? ran : with_times_of_windows(ran, seen, lately[index]);
      stretched_locks = stretched_locks || (groups[index].is_running && !groups[index].conduct.locked.empty());
      continue;
    }
    GroupTally tally{seen.scripts.size()};
    if (pacing.parked) {
      parked.overflow |= groups[index].has_overflowed;
      parked.make_multixacts |= std::ranges::any_of(seen.rows, &postgres::RowCounts::multixacts);
      had_parked[groups[index].server] = true;
      tally.add_counts(seen,
                       seen.ended() > 0 ? loads[index].tps * sim::to_seconds(whole.length) / seen.ended() : scale);
      writes_seen += groups[index].writes ? seen.ended() : 0;
      writes_estimated += groups[index].writes ? tally.ended() : 0;
    } else {
      tally.add_counts(ran);
    }
    // Times from fast-forward lack contention, and so serve only if the windows have hardly any.
    const bool has_earlier = lately[index].ended() >= kLeastTimes;
    const GroupTally& timed = seen.ended() > 0 ? seen : has_earlier ? lately[index] : ran;
    tally.add_times(timed, &timed == &ran ? 1 : tally.ended() / timed.ended());
    if (pacing.parked) {
      share_by_weight(groups[index], tally);
    }
    added_row_wait_s += std::max(scale * seen.row_wait_s - ran.row_wait_s, 0.0);
    span.groups[index] = std::move(tally);
  }
  if (writes_seen > 0) {
    extrapolate_writes(window.servers.front().stats.scaled(writes_estimated / writes_seen), parked,
                       span.servers.front().stats);
  }
  for (std::size_t index = 0; index < span.servers.size(); ++index) {
    extrapolate_server(window.servers[index].stats.scaled(scale), had_parked[index], span.servers[index].stats);
    span.servers[index].lwlock_heats = {};
    span.servers[index].lwlock_heats.add(window.servers[index].lwlock_heats, scale);
  }
  if (writes_seen > 0 && span.servers.size() > 1) {
    // WAL reaches a standby in bursts, so its window says little. It has replayed all that was really written, though.
    const postgres::ServerStats& replayed = whole.servers.back().stats;
    postgres::ServerStats scaled =
        replayed.scaled(static_cast<double>(span.servers.front().stats.wal_bytes) /
                        static_cast<double>(std::max<std::int64_t>(whole.servers.front().stats.wal_bytes, 1)));
    scaled.wait_s = replayed.wait_s;
    extrapolate_writes(scaled, parked, span.servers.back().stats);
  }
  if (stretched_locks) {
    count_row_waits(whole.servers.front().stats, added_row_wait_s, span.servers.front().stats);
  }
  return span;
}

}  // namespace xactsim::sampling

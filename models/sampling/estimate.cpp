#include "xactsim/sampling/estimate.hpp"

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

/// Chance must not move the scripts' shares away from their weights.
void share_by_weight(const Group& group, GroupTally& tally) {
  const double count = tally.ended();
  const auto weights = static_cast<double>(std::reduce(group.weights.begin(), group.weights.end()));
  for (std::size_t script = 0; script < tally.scripts.size(); ++script) {
    tally::ScriptTally& share = tally.scripts[script];
    share.transactions = count * static_cast<double>(group.weights[script]) / weights;
    const tally::Histogram seen = std::exchange(share.latency, {});
    share.latency.merge(seen, seen.count() > 0 ? share.transactions / seen.count() : 0);
  }
}

/// All the counts come from the window, but those of checkpoints and truncation, which really run.
void extrapolate_writes(postgres::ServerStats scaled, postgres::ServerStats& stats) {
  for (std::size_t kind = 0; kind < stats.slru.size(); ++kind) {
    scaled.slru[kind].flushes = stats.slru[kind].flushes;
    scaled.slru[kind].truncates = stats.slru[kind].truncates;
  }
  stats = scaled;
}

}  // namespace

Span estimate_span(std::span<const Group> groups, const Span& whole, const Span& window,
                   std::span<const std::optional<double>> parked_tps, std::span<const GroupTally> lately) {
  const double scale = sim::to_seconds(whole.length) / sim::to_seconds(window.length);
  Span span = whole;
  std::array<bool, 2> had_parked{};
  double writes_seen = 0;
  double writes_estimated = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const GroupTally& seen = window.groups[index];
    const GroupTally& ran = whole.groups[index];
    GroupTally tally{seen.scripts.size()};
    if (const std::optional<double>& tps = parked_tps[index]) {
      had_parked[groups[index].server] = true;
      tally.add_counts(seen, seen.ended() > 0 ? *tps * sim::to_seconds(whole.length) / seen.ended() : scale);
      writes_seen += groups[index].writes ? seen.ended() : 0;
      writes_estimated += groups[index].writes ? tally.ended() : 0;
    } else {
      tally.add_counts(ran);
    }
    // Times from fast-forward lack contention, and so serve only if the windows have hardly any.
    const bool has_earlier = lately[index].ended() >= kLeastTimes && !groups[index].sleeps;
    const GroupTally& timed = seen.ended() > 0 ? seen : has_earlier ? lately[index] : ran;
    tally.add_times(timed, &timed == &ran ? 1 : tally.ended() / timed.ended());
    if (parked_tps[index]) {
      share_by_weight(groups[index], tally);
    }
    span.groups[index] = std::move(tally);
  }
  if (writes_seen > 0) {
    extrapolate_writes(window.servers.front().stats.scaled(writes_estimated / writes_seen), span.servers.front().stats);
  }
  for (std::size_t index = 0; index < span.servers.size(); ++index) {
    extrapolate_server(window.servers[index].stats.scaled(scale), had_parked[index], span.servers[index].stats);
  }
  return span;
}

}  // namespace xactsim::sampling

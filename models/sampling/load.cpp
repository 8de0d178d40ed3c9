#include "xactsim/sampling/load.hpp"

#include <algorithm>
#include <cmath>

namespace xactsim::sampling {
namespace {

using namespace std::chrono_literals;

/// A window lasts this many transactions of the slowest busy group.
constexpr double kTransactionsPerWindow = 16;
/// A window moves the average by this share of its surprise, and the trend by the share that suits that.
constexpr double kWeightOfWindow = 0.3;
constexpr double kWeightInTrend = kWeightOfWindow * kWeightOfWindow / (2 - kWeightOfWindow);
constexpr double kStretchedPerWindow = 4;
constexpr double kLeastCountToStretch = 5;
constexpr sim::Duration kStallAfter = 50ms;

bool is_at_limit(const tally::GroupTally& window, double connection_s) {
  constexpr double kNearlyAlways = 0.95;
  constexpr double kLongQueue = 10;
  const std::optional<tally::LatencyMs> lag = window.schedule_lag.summary();
  return lag && (lag->mean / 1000 > kLongQueue * window.busy_s / window.ended() ||
                 (window.busy_s > kNearlyAlways * connection_s && window.ended() >= kLeastCountToPark));
}

}  // namespace

Load next_load(const Group& group, const Load& before, const Sighting& seen) {
  const double length_s = sim::to_seconds(seen.length);
  const double connection_s = length_s * static_cast<double>(group.connections);
  const double count = seen.tally.ended();
  const bool saturated = seen.tally.busy_s > connection_s / 2;
  Load load{.tps = count / length_s};
  // A window that is off the trend by no more than chance is averaged with those before it, by Holt's method.
  const double expected = before.tps * before.growth * length_s;
  if (seen.follows_on && expected > 0 && std::abs(expected - count) < 3 * std::sqrt(count)) {
    load.tps = std::lerp(expected, count, kWeightOfWindow) / length_s;
    load.growth = before.growth * std::lerp(1, count / expected, kWeightInTrend);
  }
  if (group.sleeps || seen.has_hazard) {
    // One window holds too few transactions.
    load.pacing.statement_time = seen.lately.ended() >= kLeastCountToStretch
                                     ? sim::from_seconds(seen.lately.own_s / std::max(seen.lately.statements, 1.0))
                                     : before.pacing.statement_time.value_or(sim::Duration::zero());
    if (!group.sleeps && seen.lately.ended() >= kLeastCountToStretch) {
      load.window = sim::from_seconds(std::min(kStretchedPerWindow * seen.lately.own_s / seen.lately.ended(), 3600.0));
    }
    load.is_at_limit = count > 0 && seen.tally.own_s > connection_s / 2 && is_at_limit(seen.tally, connection_s);
    return load;
  }
  const bool thinks = group.think > sim::Duration::zero();
  const bool may_park = !group.writes || seen.skips_writes;
  // A writer that is too light for a window to measure would have to run all the time, so the window grows for it.
  // So it does for a reader whose transactions are large.
  if (may_park && (group.writes || (seen.skips_writes && seen.least_count < kLeastCountToPark)) && !saturated &&
      group.is_running && (group.rate || (thinks && group.writes))) {
    load.window = seen.light_writer_window;
    load.must_park = load.window > sim::Duration::zero();
  }
  if (!saturated && count < kLeastCountToPace) {
    return load;
  }
  if (count == 0) {
    load.stalled = before.stalled || seen.length >= kStallAfter;
    load.window = load.stalled ? sim::Duration::zero() : seen.length;
    return load;
  }
  load.pacing.pace = sim::from_seconds(seen.tally.busy_s / count);
  load.is_measured = load.pacing.pace > sim::Duration::zero();
  load.pacing.parked =
      may_park && (group.writes || !thinks) && load.is_measured && (saturated || count >= seen.least_count);
  load.is_at_limit = is_at_limit(seen.tally, connection_s);
  load.keeps_rate = group.rate && !saturated && load.pacing.parked;
  load.tps = load.keeps_rate ? *group.rate : load.tps;
  load.window = std::max(load.window, times(std::min<sim::Duration>(load.pacing.pace, 1h), kTransactionsPerWindow));
  return load;
}

}  // namespace xactsim::sampling

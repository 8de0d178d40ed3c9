#include "xactsim/workload/driver/stretches.hpp"

#include <algorithm>
#include <cmath>

#include "xactsim/workload/driver/cast.hpp"
#include "xactsim/workload/driver/timeline.hpp"

namespace xactsim::workload {
namespace {

using namespace std::chrono_literals;

constexpr sim::Duration kLongestSinceZero = 1h;

/// What a stretch should hold. With less, a slow drift may not show yet.
struct Enough {
  double steps;
  double per_client;
};
constexpr Enough kEnoughWithWrites{3e5, 20};
/// Nothing piles up while nothing is written.
constexpr Enough kEnoughOfReads{4e4, 8};
constexpr double kEnoughTransactions = 300;
/// The share of the budget that may go on making a steady stretch better.
constexpr double kShareToRefine = 0.25;
/// A stretch is at most this many times as long as all before it.
constexpr double kMostTimesWarmup = 4;
constexpr double kSmallestShiftToFollow = 0.005;
constexpr double kSmallestBloatToFollow = 0.0005;

/// How many times as long the stretch should have been to hold enough of the group's transactions.
double shortage_of(const GroupCourse& group, const Group& config, Enough enough) {
  return std::max(kEnoughTransactions, enough.per_client * config.count) / std::max(group.transactions, 1.0);
}

bool is_rough(const tally::Trend& trend, double precision) {
  return trend.margin > precision / 2 * trend.mean() ||
         (trend.goes_on && std::abs(trend.shift()) > kSmallestShiftToFollow);
}

/// A run that went on would no longer be beside the long transaction that it is about.
sim::Duration time_until_holder_wakes(Testbed& testbed) {
  sim::Duration left = sim::Duration::max();
  const std::vector<Part> parts = cast_parts(testbed.experiment());
  for (std::size_t index = 0; index < parts.size(); ++index) {
    for (const Connection& connection : testbed.groups()[index].connections()) {
      if ((parts[index].set_up || parts[index].ends_run) && connection.holds_until > testbed.now()) {
        left = std::min(left, connection.holds_until - testbed.now() - 1ms);
      }
    }
  }
  return left;
}

/// As long as all before it or, where that is cheap, `wanted` times the last, as far as the limits allow.
sim::Duration affordable(Testbed& testbed, const Span& since_zero, const Span& last, double wanted = 0) {
  const Experiment& experiment = testbed.experiment();
  const auto times_last_within = [&](double steps) {
    return std::max(steps - since_zero.steps, 0.0) / std::max(last.steps, 1.0);
  };
  const double last_s = sim::to_seconds(last.length);
  const double before_s = sim::to_seconds(since_zero.length);
  const double wanted_s =
      last_s * std::min(std::ceil(wanted), std::floor(times_last_within(kShareToRefine * experiment.most_steps)));
  const double length_s = std::min(std::clamp(wanted_s, before_s, kMostTimesWarmup * before_s),
                                   last_s * times_last_within(experiment.most_steps));
  const sim::Duration length =
      std::min({sim::from_seconds(length_s), kLongestSinceZero + experiment.warmup - since_zero.length,
                time_until_holder_wakes(testbed)});
  return experiment.interval && length / kMaxIntervals > *experiment.interval ? *experiment.interval * kMaxIntervals
                                                                              : length;
}

}  // namespace

sim::Duration first_stretch(Testbed& testbed, const Span& since_zero) {
  const std::optional<TraceWindow>& trace = testbed.experiment().trace;
  return std::max<sim::Duration>(
      {affordable(testbed, since_zero, since_zero), trace ? trace->from + trace->length : 1ms});
}

std::optional<sim::Duration> next_stretch(Testbed& testbed, const Span& since_zero, const Span& last,
                                          const Course& course) {
  const Experiment& experiment = testbed.experiment();
  // Dead versions that pile up for seconds are no start-up. A longer stretch would only blur the fall with a vacuum.
  constexpr double kSteepBloat = 0.05;
  if (course.bloat > kSteepBloat && last.length > 2s && !course.is_steady()) {
    return std::nullopt;
  }
  Enough enough = kEnoughOfReads;
  for (std::size_t index = 0; index < course.groups.size(); ++index) {
    enough = course.groups[index].is_judged && testbed.groups()[index].plan().writes ? kEnoughWithWrites : enough;
  }
  double shortage = enough.steps / std::max(last.steps, 1.0);
  bool may_refine = course.bloat > kSmallestBloatToFollow;
  for (std::size_t index = 0; index < course.groups.size(); ++index) {
    const GroupCourse& group = course.groups[index];
    const Group& config = experiment.groups[index];
    if (group.carries_weight) {
      shortage = std::max(shortage, shortage_of(group, config, enough));
      may_refine |= (!config.rate && is_rough(group.tps, experiment.precision)) ||
                    is_rough(group.latency_ms, experiment.precision);
    }
  }
  may_refine |= shortage > 1;
  const bool will_do =
      course.is_steady() && (!may_refine || since_zero.steps + 2 * last.steps > kShareToRefine * experiment.most_steps);
  constexpr double kMarginForChance = 1.1;
  const sim::Duration length = affordable(testbed, since_zero, last, kMarginForChance * shortage);
  // One that is shorter but later says more of a load that has yet to settle.
  const bool has_drift =
      std::ranges::any_of(course.groups, [](const GroupCourse& group) { return group.drift.has_value(); });
  const bool is_worthwhile = length > (has_drift ? last.length / 2 : last.length);
  return will_do || !is_worthwhile ? std::nullopt : std::optional{std::max(length, first_stretch(testbed, {}))};
}

}  // namespace xactsim::workload

#include "xactsim/app/live/verify_throughput.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/study/parallel.hpp"
#include "xactsim/app/study/statistics.hpp"
#include "xactsim/workload/simulate.hpp"

namespace xactsim::app::live {
namespace {

constexpr std::size_t kMostTimedPoints = 200;

struct TimedPoint {
  std::vector<Override> values;
  std::size_t curve_start = 0;  ///< The point that differs only in having the last key's first value.
  Scenario scenario;
  double simulated_tps = 0;
  std::vector<double> real_tps;
  std::vector<double> real_per_cpu_s;
};

std::vector<TimedPoint> timed_points(const Scenario& scenario, const std::vector<Axis>& axes) {
  std::vector<TimedPoint> points{{.scenario = scenario}};
  for (const Axis& axis : axes) {
    if (points.size() * axis.values.size() > kMostTimedPoints) {
      throw sim::InputError{fmt::format("--vary: at most {} points can be run for real", kMostTimedPoints)};
    }
    std::vector<TimedPoint> longer;
    for (const TimedPoint& point : points) {
      const std::size_t curve_start = longer.size();
      for (const Json& value : axis.values) {
        longer.push_back({point.values, curve_start, point.scenario.with({{axis.key, value}})});
        longer.back().values.push_back({axis.key, value});
      }
    }
    points = std::move(longer);
  }
  return points;
}

double simulated_tps(const workload::Experiment& experiment) {
  double tps = 0;
  for (const workload::GroupResult& group : workload::simulate(experiment).groups) {
    tps += group.set_up ? 0 : group.throughput.tps;
  }
  return tps;
}

void time_for_real(RealCluster& cluster, const workload::Experiment& experiment, double seconds, TimedPoint& point,
                   std::vector<std::string>& warnings) {
  RealPlan plan = make_plan(point.scenario, experiment);
  // A new backend loads its catalog caches and maps each shared page as it meets it, which the model does not do.
  const double warmup_s = std::max(std::ceil(sim::to_seconds(experiment.warmup)), 1.0);
  if (plan.duration_s) {
    plan.duration_s =
        warmup_s + std::max(sim::to_seconds(experiment.duration.value_or(sim::Duration::zero())), seconds);
  }
  const RealOutcome outcome = cluster.run(plan);
  double tps = 0;
  double transactions = 0;
  double cpu_s = outcome.backend_cpu_s;
  for (std::size_t group = 0; group < plan.groups.size(); ++group) {
    const RealGroup& real = outcome.groups[group];
    if (!plan.groups[group].set_up) {
      // A group that starts late or stops early counts for its share of the run, as a simulated one does.
      const bool part_time = plan.duration_s && (plan.groups[group].start_s > 0 || plan.groups[group].stop_s ||
                                                 plan.groups[group].transactions);
      tps += part_time ? static_cast<double>(real.transactions) / *plan.duration_s
                       : real.tps_after(plan.duration_s ? static_cast<std::size_t>(warmup_s) : 0);
      transactions += static_cast<double>(real.transactions);
      cpu_s += real.client_cpu_s;
    }
    warnings.push_back(real.error);
  }
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  warnings.insert(warnings.end(), outcome.warnings.begin(), outcome.warnings.end());
  point.real_tps.push_back(tps);
  point.real_per_cpu_s.push_back(cpu_s > 0 ? transactions / cpu_s : 0);
}

ThroughputComparison errors_of(const std::vector<TimedPoint>& points) {
  ThroughputComparison comparison;
  std::vector<double> errors;
  std::vector<double> shape_errors;
  for (const TimedPoint& point : points) {
    const TimedPoint& first = points[point.curve_start];
    const double real = median(point.real_tps);
    if (real <= 0 || first.simulated_tps <= 0) {
      throw sim::InputError{"no transaction ended on one side, so there is no throughput to compare; lengthen the run"};
    }
    const double ratio = point.simulated_tps / real;
    const double shape_error = ratio / (first.simulated_tps / median(first.real_tps)) - 1;
    errors.push_back(std::abs(ratio - 1));
    if (&point != &first) {
      shape_errors.push_back(std::abs(shape_error));
    }
    comparison.points.push_back({.point = point.values,
                                 .real_tps = real,
                                 .real_tps_by_round = point.real_tps,
                                 .real_transactions_per_cpu_s = median(point.real_per_cpu_s),
                                 .simulated_tps = point.simulated_tps,
                                 .error = ratio - 1,
                                 .shape_error = &point == &first ? std::nullopt : std::optional{shape_error}});
  }
  comparison.median_error = median(errors);
  if (!shape_errors.empty()) {
    comparison.median_shape_error = median(shape_errors);
  }
  return comparison;
}

}  // namespace

ThroughputComparison compare_throughput(const Scenario& given, RealCluster& cluster, const ThroughputOptions& options) {
  std::vector<std::string> warnings;
  std::vector<TimedPoint> points = timed_points(as_version_of(cluster.sandbox(), given, warnings), options.axes);
  const machine::MachineConfig& machine = given.experiment.cluster.primary.machine;
  if (machine.cores * machine.threads_per_core != usable_processors()) {
    warnings.push_back(
        fmt::format("the simulated machine has {} hardware threads and this one has {}; run xactsim calibrate "
                    "and --set machine.profile=FILE",
                    machine.cores * machine.threads_per_core, usable_processors()));
  }
  // Each round visits every point, so that a slow spell of the machine does not fall on one of them.
  for (std::int64_t round = 0; round < options.rounds; ++round) {
    if (options.on_round) {
      options.on_round(round + 1);
    }
    for (TimedPoint& point : points) {
      workload::Experiment experiment = point.scenario.experiment;
      experiment.seed += round;
      point.simulated_tps += simulated_tps(experiment) / static_cast<double>(options.rounds);
      time_for_real(cluster, experiment, options.seconds, point, warnings);
    }
  }
  std::erase(warnings, "");
  std::sort(warnings.begin(), warnings.end());
  warnings.erase(std::unique(warnings.begin(), warnings.end()), warnings.end());

  ThroughputComparison comparison = errors_of(points);
  comparison.warnings = std::move(warnings);
  return comparison;
}

}  // namespace xactsim::app::live

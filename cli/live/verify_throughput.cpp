#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "xactsim/cli/live/median.hpp"
#include "xactsim/cli/live/testbed.hpp"
#include "xactsim/cli/live/verify.hpp"
#include "xactsim/cli/text/table.hpp"
#include "xactsim/cli/text/words.hpp"
#include "xactsim/workload/clients/simulate.hpp"

namespace xactsim::cli::live {
namespace {

constexpr std::size_t kMostTimedPoints = 200;

struct TimedPoint {
  Json values = Json::object();
  std::size_t curve_start = 0;  ///< The point that differs only in having the last key's first value.
  Scenario scenario;
  double simulated_tps = 0;
  std::vector<double> real_tps;
  std::vector<double> real_per_cpu_s;
};

std::vector<TimedPoint> timed_points(const Scenario& scenario, const Arguments& arguments) {
  std::vector<TimedPoint> points{{.scenario = scenario}};
  for (const std::string& text : arguments.all("vary")) {
    const Axis axis = parse_axis(text);
    if (points.size() * axis.values.size() > kMostTimedPoints) {
      throw sim::InputError{fmt::format("--vary: at most {} points can be run for real", kMostTimedPoints)};
    }
    std::vector<TimedPoint> longer;
    for (const TimedPoint& point : points) {
      const std::size_t curve_start = longer.size();
      for (const Json& value : axis.values) {
        longer.push_back({point.values, curve_start, point.scenario.with({{axis.key, value}})});
        longer.back().values.set(axis.key, value);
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

void time_for_real(Testbed& testbed, const workload::Experiment& experiment, double seconds, TimedPoint& point,
                   std::vector<std::string>& warnings) {
  Plan plan = make_plan(point.scenario, experiment);
  // A new backend loads its catalog caches and maps each shared page as it meets it, which the model does not do.
  const double warmup_s = std::max(std::ceil(sim::to_seconds(experiment.warmup)), 1.0);
  if (experiment.duration) {
    plan.duration_s = warmup_s + std::max(sim::to_seconds(*experiment.duration), seconds);
  }
  const RealOutcome outcome = testbed.run(plan);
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

Json throughput_report(const std::vector<TimedPoint>& points) {
  Json rows = Json::array();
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
    rows.push_back(Json::object({{"point", point.values},
                                 {"real_tps", real},
                                 {"real_tps_by_round", Json::array_of(point.real_tps)},
                                 {"real_transactions_per_cpu_s", median(point.real_per_cpu_s)},
                                 {"simulated_tps", point.simulated_tps},
                                 {"error", ratio - 1},
                                 {"shape_error", &point == &first ? Json{} : Json{shape_error}}}));
  }
  return Json::object({{"points", rows},
                       {"median_error", median(errors)},
                       {"median_shape_error", shape_errors.empty() ? Json{} : Json{median(shape_errors)}}});
}

std::string throughput_text(const Json& report) {
  const auto percent = [](const Json& share) {
    return share.is_null() ? "" : fmt::format("{:+.1f}%", 100 * share.as_number());
  };
  std::vector<Row> rows{{"point", "real tps", "simulated tps", "error", "error relative to the first point"}};
  for (const Json& row : report["points"].items()) {
    std::vector<std::string> values;
    for (const auto& [key, value] : row["point"].members()) {
      values.push_back(printable(key + '=' + value.text()));
    }
    rows.push_back({values.empty() ? "as given" : fmt::format("{}", fmt::join(values, " ")),
                    fmt::format("{:.0f}", row["real_tps"].as_number()),
                    fmt::format("{:.0f}", row["simulated_tps"].as_number()), percent(row["error"]),
                    percent(row["shape_error"])});
  }
  std::string text = text_table(rows) + fmt::format("median error: {:.1f}%", 100 * report["median_error"].as_number());
  if (const Json& shape = report["median_shape_error"]; !shape.is_null()) {
    text += fmt::format("; relative to each curve's first point: {:.1f}%", 100 * shape.as_number());
  }
  return text;
}

}  // namespace

ExitStatus verify_throughput(const Arguments& arguments, Context& context) {
  if (arguments.operands.size() > 1) {
    throw sim::InputError{"--throughput takes one scenario; use --vary for several points"};
  }
  const Scenario given = scenario_from(arguments, context);
  const auto seconds = static_cast<double>(arguments.integer("seconds", 3, 1, 3600));
  const std::int64_t rounds = arguments.integer("rounds", 3, 1, 100);
  const double max_error = arguments.number("max-error", 1e9, 0, 1e9) / 100;
  Testbed testbed{arguments.text("bindir"), Purpose::kTiming,
                  std::chrono::seconds{arguments.integer("timeout", 600, 1, 86'400)}};
  std::vector<std::string> warnings;
  std::vector<TimedPoint> points = timed_points(as_version_of(testbed.sandbox(), given, warnings), arguments);
  const machine::MachineConfig& machine = given.experiment.cluster.primary.machine;
  if (machine.cores * machine.threads_per_core != jobs_from({})) {
    warnings.push_back(
        fmt::format("the simulated machine has {} hardware threads and this one has {}; run xactsim calibrate "
                    "and --set machine.profile=FILE",
                    machine.cores * machine.threads_per_core, jobs_from({})));
  }
  // Each round visits every point, so that a slow spell of the machine does not fall on one of them.
  for (std::int64_t round = 0; round < rounds; ++round) {
    context.err << fmt::format("round {} of {}\n", round + 1, rounds);
    for (TimedPoint& point : points) {
      workload::Experiment experiment = point.scenario.experiment;
      experiment.seed += round;
      point.simulated_tps += simulated_tps(experiment) / static_cast<double>(rounds);
      time_for_real(testbed, experiment, seconds, point, warnings);
    }
  }
  std::erase(warnings, "");
  std::sort(warnings.begin(), warnings.end());
  warnings.erase(std::unique(warnings.begin(), warnings.end()), warnings.end());
  print_warnings(warnings, context);
  const Json report = throughput_report(points);
  context.out << (arguments.text("format") == "json" ? report.dump() : throughput_text(report)) << '\n';
  const Json& judged = report[report["median_shape_error"].is_null() ? "median_error" : "median_shape_error"];
  return judged.as_number() <= max_error ? ExitStatus::kDone : ExitStatus::kCheckFailed;
}

}  // namespace xactsim::cli::live

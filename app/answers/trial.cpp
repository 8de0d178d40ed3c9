#include "xactsim/app/answers/trial.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/app/study/watch.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {

Metric natural_metric(const workload::Group& group) { return group.rate ? Metric::kP99 : Metric::kTps; }

std::size_t judged_group(const workload::Result& result, const std::string& name) {
  std::vector<std::string> names;
  std::size_t busiest = 0;
  for (const workload::GroupResult& group : result.groups) {
    if (group.name == name) {
      return names.size();
    }
    if (group.throughput.transactions > result.groups[busiest].throughput.transactions) {
      busiest = names.size();
    }
    names.push_back(group.name);
  }
  if (!name.empty()) {
    throw sim::InputError{"--group: " + unknown_name("group", name, names)};
  }
  return busiest;
}

Score score_of(const workload::Result& result, std::size_t group) {
  const workload::Throughput& done = result.groups.at(group).throughput;
  const double whole_ms = result.measured_s * 1000;
  const auto tried = static_cast<double>(std::max<std::int64_t>(done.transactions + done.failed, 1));
  const workload::GroupResult& all = result.groups[group];
  const double refused_share = static_cast<double>(all.refused_connections) / std::max(all.clients, 1);
  return {.tps = done.tps,
          .mean_ms = done.latency_ms ? done.latency_ms->mean : whole_ms,
          .p99_ms = done.latency_ms ? done.latency_ms->p99 : whole_ms,
          .failed_share = std::max(static_cast<double>(done.failed) / tried, refused_share),
          .tps_margin_share = done.tps > 0 ? all.tps_margin / done.tps : 0};
}

workload::Result run_trial(const Scenario& scenario) {
  workload::Experiment experiment = scenario.experiment;
  experiment.interval.reset();
  experiment.most_windows = 80;
  experiment.most_steps /= 4;
  workload::Result result = simulate(scenario, experiment);
  if (result.partial) {
    throw workload::Interrupted{};
  }
  return result;
}

std::string run_command_line(const Scenario& scenario, const std::vector<Override>& overrides) {
  std::string line = "xactsim run " + shell_word(scenario.name);
  for (const auto& [key, value] : overrides) {
    line += " --set " + shell_word(fmt::format("{}={}", key, value.text()));
  }
  return line;
}

}  // namespace xactsim::app

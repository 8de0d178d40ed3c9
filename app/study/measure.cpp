#include "xactsim/app/study/measure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/app/report/result_json.hpp"
#include "xactsim/app/study/parallel.hpp"
#include "xactsim/app/study/statistics.hpp"
#include "xactsim/workload/simulate.hpp"

namespace xactsim::app {
namespace {

// Fewer would too often agree by chance.
constexpr std::size_t kFewestSeedsForPrecision = 4;

/// The models know no files, so an error about the experiment as a whole gets the scenario's name here.
workload::Result simulate_naming(const std::string& name, const workload::Experiment& experiment) {
  try {
    return workload::simulate(experiment);
  } catch (const sim::InputError& error) {
    throw sim::InputError{error.where().file.empty() ? sim::SourceLocation{name, 0} : error.where(), error.message()};
  }
}

using SeedOutcome = std::vector<workload::GroupResult>;

GroupSamples samples_of(std::span<const SeedOutcome> seeds, std::size_t group) {
  GroupSamples samples{seeds.front()[group].name};
  for (const SeedOutcome& seed : seeds) {
    samples.tps.push_back(seed[group].throughput.tps);
    if (const auto& latency = seed[group].throughput.latency_ms) {
      samples.mean_ms.push_back(latency->mean);
      samples.p99_ms.push_back(latency->p99);
    }
  }
  return samples;
}

/// The widest TPS interval of any group that is not set-up, as a share of its mean.
double relative_width(std::span<const SeedOutcome> seeds) {
  double widest = 0;
  for (std::size_t group = 0; group < seeds.front().size(); ++group) {
    const Estimate tps = estimate_mean(samples_of(seeds, group).tps);
    if (!seeds.front()[group].set_up && tps.mean > 0) {
      widest = std::max(widest, tps.half_width / tps.mean);
    }
  }
  return widest;
}

Json estimate_json(const std::vector<double>& samples) {
  if (samples.empty()) {
    return {};
  }
  const auto [mean, half_width] = estimate_mean(samples);
  return Json::object(
      {{"mean", mean}, {"low", mean - half_width}, {"high", mean + half_width}, {"values", Json::array_of(samples)}});
}

Json statistics_json(const MeasuredRun& run) {
  Json groups = Json::object();
  for (const GroupSamples& group : run.groups) {
    const Json latency = Json::object({{"mean", estimate_json(group.mean_ms)}, {"p99", estimate_json(group.p99_ms)}});
    groups.set(group.name, Json::object({{"tps", estimate_json(group.tps)}, {"latency_ms", latency}}));
  }
  return Json::object({{"seeds", run.seeds}, {"confidence", 0.95}, {"groups", groups}});
}

}  // namespace

MeasuredRun measure_seeds(const Scenario& scenario, const Repeats& repeats, int jobs) {
  MeasuredRun run;
  std::vector<SeedOutcome> seeds;
  const auto most = static_cast<std::size_t>(repeats.seeds);
  const auto simulate_more = [&](std::size_t count) {
    const std::size_t done = seeds.size();
    seeds.resize(done + count);
    for_each_index(count, jobs, [&](std::size_t offset) {
      workload::Experiment experiment = scenario.experiment;
      experiment.seed += done + offset;
      if (done + offset > 0) {
        experiment.trace.reset();
      }
      workload::Result result = simulate_naming(scenario.name, experiment);
      seeds[done + offset] = result.groups;
      if (done + offset == 0) {
        run.first = std::move(result);
      }
    });
  };

  std::size_t used = repeats.precision > 0 ? std::min(most, kFewestSeedsForPrecision) : most;
  simulate_more(used);
  // Seeds are run a batch at a time but counted one by one, so that the batch size leaves no trace.
  while (used < most && relative_width(std::span{seeds}.first(used)) > repeats.precision) {
    if (++used > seeds.size()) {
      simulate_more(std::min<std::size_t>(jobs, most - seeds.size()));
    }
  }
  seeds.resize(used);

  if (repeats.precision > 0 && relative_width(seeds) > repeats.precision) {
    run.first.warnings.push_back(
        fmt::format("after {} seeds TPS is known to {:.2g}%, not the {:.2g}% asked for; raise --seeds or the duration",
                    used, 100 * relative_width(seeds), 100 * repeats.precision));
  }
  run.diagnosis = diagnose(scenario, run.first);
  run.seeds = used;
  for (std::size_t group = 0; group < run.first.groups.size(); ++group) {
    run.groups.push_back(samples_of(seeds, group));
  }
  return run;
}

Json measured_json(const Scenario& scenario, const MeasuredRun& run) {
  Json json = result_json(scenario, run.first, run.diagnosis);
  if (run.seeds > 1) {
    json.set("statistics", statistics_json(run));
  }
  return json;
}

}  // namespace xactsim::app

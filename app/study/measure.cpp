#include "xactsim/app/study/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "xactsim/app/findings/group_time.hpp"
#include "xactsim/app/report/result_json.hpp"
#include "xactsim/app/study/parallel.hpp"
#include "xactsim/app/study/statistics.hpp"
#include "xactsim/app/study/watch.hpp"

namespace xactsim::app {
namespace {

// Fewer would too often agree by chance.
constexpr std::size_t kFewestSeedsForPrecision = 4;
// For a scenario's own precision, which is there whether or not the user has time to wait.
constexpr std::size_t kFewestSeedsIfNoisy = 3;
constexpr std::size_t kMostSeedsIfNoisy = 8;
constexpr double kMostEventsOfSeeds = 6e7;

using SeedOutcome = std::vector<workload::GroupResult>;

/// Empty if it was interrupted.
SeedOutcome outcome_of_further_seed(const Scenario& scenario, const workload::Experiment& experiment) {
  try {
    workload::Result result = simulate(scenario, experiment);
    return result.partial ? SeedOutcome{} : std::move(result.groups);
  } catch (const workload::Interrupted&) {
    return {};
  }
}

GroupSamples samples_of(std::span<const SeedOutcome> seeds, std::size_t group) {
  GroupSamples samples{.name = seeds.front()[group].name};
  for (const SeedOutcome& seed : seeds) {
    samples.margin_of_batches =
        std::hypot(samples.margin_of_batches, seed[group].tps_margin / static_cast<double>(seeds.size()));
    samples.tps.push_back(seed[group].throughput.tps);
    if (const auto& latency = seed[group].throughput.latency_ms) {
      samples.mean_ms.push_back(latency->mean);
      samples.p99_ms.push_back(latency->p99);
    }
  }
  return samples;
}

Estimate tps_of(const GroupSamples& samples) {
  // Where the processes first land differs by seed and then stays, which no batch of one run can show.
  constexpr double kBetweenSeeds = 0.015;
  const auto [mean, margin_of_seeds] = estimate_mean(samples.tps);
  // A few noisy runs may agree by chance.
  return {mean, samples.tps.size() == 1 ? std::hypot(samples.margin_of_batches, kBetweenSeeds * mean)
                                        : std::max(samples.margin_of_batches, margin_of_seeds)};
}

/// By group.
using Judged = std::vector<bool>;

Judged all_but_set_up(const workload::Result& result) {
  Judged judged;
  for (const workload::GroupResult& group : result.groups) {
    judged.push_back(!group.set_up);
  }
  return judged;
}

/// The throughput of a group that only holds something open, that keeps its rate, or that mostly sleeps beside a far
/// busier one, says nothing of the server.
Judged limited_by_server(const workload::Result& result, const workload::Experiment& experiment) {
  constexpr double kSmallShare = 0.05;
  double most_tps = 0;
  for (const workload::GroupResult& group : result.groups) {
    most_tps = std::max(most_tps, group.throughput.tps);
  }
  Judged judged = all_but_set_up(result);
  for (std::size_t index = 0; index < judged.size(); ++index) {
    const workload::GroupResult& group = result.groups[index];
    const std::optional<double>& rate = experiment.groups[index].rate;
    const bool keeps_rate = rate && group.throughput.tps + 2 * group.tps_margin >= *rate;
    const bool is_bystander =
        GroupTime{experiment, result, index}.share_in_server < 0.5 && group.throughput.tps < kSmallShare * most_tps;
    judged[index] = judged[index] && !keeps_rate && !is_bystander && group.throughput.transactions > group.clients;
  }
  return judged;
}

/// A crowd that sleeps on LWLocks can stay in a fast or a slow state for a whole run, which then looks quiet.
bool has_crowd_at_lwlocks(const workload::Result& result) {
  constexpr double kShareOfCrowd = 0.05;
  return std::ranges::any_of(result.servers, [](const workload::ServerResult& server) {
    const postgres::WaitSeconds& waits = server.stats.wait_s;
    // A commit's wait for the disk is no crowding.
    const double asleep_s = std::reduce(waits.begin(), waits.begin() + postgres::kTrancheCount) -
                            waits[static_cast<std::size_t>(postgres::WaitEvent::wal_write_lock)];
    return asleep_s > kShareOfCrowd * server.stats.busy_s();
  });
}

/// The widest TPS interval, as a share of its mean.
double relative_width(std::span<const SeedOutcome> seeds, const Judged& judged) {
  double widest = 0;
  for (std::size_t group = 0; group < seeds.front().size(); ++group) {
    const Estimate tps = tps_of(samples_of(seeds, group));
    if (judged[group] && tps.mean > 0) {
      widest = std::max(widest, tps.half_width / tps.mean);
    }
  }
  return widest;
}

Json estimate_json(const std::vector<double>& samples, std::optional<Estimate> known = {}) {
  if (samples.empty()) {
    return {};
  }
  const auto [mean, half_width] = known.value_or(estimate_mean(samples));
  return Json::object(
      {{"mean", mean}, {"low", mean - half_width}, {"high", mean + half_width}, {"values", Json::array_of(samples)}});
}

Json statistics_json(const MeasuredRun& run) {
  Json groups = Json::object();
  for (const GroupSamples& group : run.groups) {
    const Json latency = Json::object({{"mean", estimate_json(group.mean_ms)}, {"p99", estimate_json(group.p99_ms)}});
    groups.set(group.name, Json::object({{"tps", estimate_json(group.tps, tps_of(group))}, {"latency_ms", latency}}));
  }
  return Json::object({{"seeds", run.seeds}, {"confidence", 0.95}, {"groups", groups}});
}

}  // namespace

MeasuredRun measure_seeds(const Scenario& scenario, const Repeats& repeats, int jobs) {
  MeasuredRun run;
  std::vector<SeedOutcome> seeds;
  const auto simulate_more = [&](std::size_t count) {
    const std::size_t done = seeds.size();
    seeds.resize(done + count);
    expect_runs(scenario, count);
    for_each_index(count, jobs, [&](std::size_t offset) {
      workload::Experiment experiment = scenario.experiment;
      experiment.seed += done + offset;
      if (done + offset > 0) {
        experiment.trace.reset();
      }
      if (done + offset == 0) {
        run.first = simulate(scenario, experiment, true);
      }
      seeds[done + offset] = done + offset == 0 ? run.first.groups : outcome_of_further_seed(scenario, experiment);
    });
    seeds.erase(std::ranges::find_if(seeds, &SeedOutcome::empty), seeds.end());
  };

  const bool is_own = !repeats.is_given && !scenario.document["precision"].is_null();
  const double precision = is_own ? scenario.experiment.precision : repeats.precision;
  auto most = static_cast<std::size_t>(repeats.seeds);
  std::size_t used = precision > 0 ? std::min(most, kFewestSeedsForPrecision) : most;
  simulate_more(used);
  const Judged judged = is_own ? limited_by_server(run.first, scenario.experiment) : all_but_set_up(run.first);
  // Noisy batches understate how far seeds differ, but sampling's intervals allow for that.
  const bool is_noisy = run.first.sampling
                            ? relative_width(seeds, judged) > precision
                            : relative_width(seeds, judged) > (has_crowd_at_lwlocks(run.first) ? 0 : precision / 2.2);
  if (is_own && !run.first.partial && is_noisy) {
    used = kFewestSeedsIfNoisy;
    const double affordable = kMostEventsOfSeeds / static_cast<double>(run.first.events);
    most = std::clamp(static_cast<std::size_t>(affordable), used, kMostSeedsIfNoisy);
    simulate_more(used - 1);
  }
  // Seeds are run a batch at a time but counted one by one, so that the batch size leaves no trace.
  while (!is_interrupted(scenario) && used < most && relative_width(std::span{seeds}.first(used), judged) > precision) {
    if (++used > seeds.size()) {
      simulate_more(std::min<std::size_t>(jobs, most - seeds.size()));
    }
  }
  run.first.partial = run.first.partial || is_interrupted(scenario);
  used = std::min(used, seeds.size());
  seeds.resize(used);

  if (precision > 0 && used > 1 && !run.first.partial && relative_width(seeds, judged) > precision) {
    run.first.warnings.push_back(
        fmt::format("after {} seeds TPS is known to {:.2g}%, not the {:.2g}% asked for; raise --seeds or the duration",
                    used, 100 * relative_width(seeds, judged), 100 * precision));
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
  if (run.seeds > 1 || !scenario.document["precision"].is_null()) {
    json.set("statistics", statistics_json(run));
  }
  return json;
}

}  // namespace xactsim::app

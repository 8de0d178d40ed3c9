// One scenario to one result, over as many seeds as were asked for.
#pragma once

#include "xactsim/app/findings/diagnosis.hpp"
#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

inline constexpr int kMaxSeeds = 1'000;

struct Repeats {
  int seeds = 1;         ///< With a precision, the most to use.
  double precision = 0;  ///< If above 0, seeds are added until each TPS interval is within this share of its mean.
  bool is_given = true;  ///< If not, the scenario's own `precision` decides.
};

/// A group's figures under each seed. A seed with no transaction has no latency.
struct GroupSamples {
  std::string name;
  std::vector<double> tps;
  std::vector<double> mean_ms;
  std::vector<double> p99_ms;
  double margin_of_batches = 0;  ///< What the scatter within each run leaves of the mean TPS.
};

struct MeasuredRun {
  workload::Result first;  ///< That of the scenario's own seed.
  Diagnosis diagnosis;     ///< Of `first`.
  std::size_t seeds = 1;
  std::vector<GroupSamples> groups;
};

/// Gives the same figures for any number of `jobs`.
MeasuredRun measure_seeds(const Scenario& scenario, const Repeats& repeats, int jobs);

/// result_json(), with `statistics` over all seeds if there were several, or the scenario has a precision.
Json measured_json(const Scenario& scenario, const MeasuredRun& run);

}  // namespace xactsim::app

// One scenario to one result, over as many seeds as were asked for.
#pragma once

#include "xactsim/cli/scenario/scenario.hpp"
#include "xactsim/workload/clients/result.hpp"

namespace xactsim::cli {

inline constexpr int kMaxSeeds = 1'000;

struct Repeats {
  int seeds = 1;         ///< With a precision, the most to use.
  double precision = 0;  ///< If above 0, seeds are added until each TPS interval is within this share of its mean.
};

struct Measurement {
  workload::Result first;  ///< That of the scenario's own seed.
  Json json;               ///< The same, with `statistics` over all seeds if there were several.
};

/// Gives the same bytes for any number of `jobs`.
Measurement measure(const Scenario& scenario, const Repeats& repeats, int jobs);

}  // namespace xactsim::cli

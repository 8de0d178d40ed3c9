// How far a scenario's throughput hangs on the costs that were assumed or fitted rather than measured.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "xactsim/app/scenario/scenario.hpp"

namespace xactsim::app {

/// The kinds of a run's findings that are warnings or critical, by name.
using ProblemKinds = std::set<std::string>;

struct CostEffect {
  struct Trial {
    double tps = 0;
    double change_percent = 0;
    ProblemKinds problems;
  };

  std::string cost;
  double value = 0;
  Trial halved;
  Trial doubled;

  double largest_change_percent() const;
};

struct Sensitivity {
  std::string group;
  double tps = 0;
  ProblemKinds problems;
  std::vector<CostEffect> costs;  ///< Largest effect first.
};

/// Halves and doubles each such cost in turn.
Sensitivity measure_sensitivity(const Scenario& scenario, int jobs);

}  // namespace xactsim::app

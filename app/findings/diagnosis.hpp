// What a result shows: the bottleneck, its cause, and the trouble that is near.
#pragma once

#include <vector>

#include "xactsim/app/findings/agreement.hpp"
#include "xactsim/app/findings/finding.hpp"
#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

struct Diagnosis {
  std::vector<Finding> findings;         ///< At least one, gravest first.
  std::vector<ObservedFigure> observed;  ///< Empty unless the scenario has figures from a real server.
};

Diagnosis diagnose(const Scenario& scenario, const workload::Result& result);

}  // namespace xactsim::app

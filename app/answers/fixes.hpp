// The changes that might help a scenario, chosen from what its run shows.
#pragma once

#include <string>
#include <vector>

#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

struct Fix {
  std::string kind;  ///< A fixed word for programs, such as "slru_buffers".
  std::string description;
  std::vector<Override> overrides;
};

/// What a DBA or an application's author can do today.
std::vector<Fix> released_fixes(const Scenario& scenario, const workload::Result& result);

/// Designs that no released PostgreSQL has.
std::vector<Fix> unreleased_fixes(const Scenario& scenario);

}  // namespace xactsim::app

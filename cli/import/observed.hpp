// A scenario's `observed` block: what a real server was seen to do, for comparison with every run.
#pragma once

#include <string>

#include "xactsim/cli/scenario/scenario.hpp"
#include "xactsim/workload/clients/result.hpp"

namespace xactsim::cli {

/// Throws sim::InputError for an unknown key or a value that is no rate.
void check_observed(const Json& block);

/// An array of {measure, observed, simulated, agrees}; null if the scenario has no such block.
Json observed_beside_simulated(const Scenario& scenario, const workload::Result& result);

/// That array as a table under a heading; empty for null.
std::string observed_text(const Json& comparison);

}  // namespace xactsim::cli

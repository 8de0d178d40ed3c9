// A scenario's `clients` and `parameters`.
#pragma once

#include "xactsim/app/scenario/scenario.hpp"

namespace xactsim::app {

/// Checks a `parameters` object into `into`, and returns it in its one spelling.
Json read_parameters(const Json& input, workload::Parameters& into);

/// Adds the groups to the scenario's experiment, whose parameters must be there already, and their
/// scripts to its embedded files. Returns `input` with every default filled in.
Json read_groups(const Json& input, Scenario& scenario);

}  // namespace xactsim::app

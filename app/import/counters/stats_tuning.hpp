// Runs a draft from counters, and adjusts it until the simulated figures meet the observed.
#pragma once

#include <vector>

#include "xactsim/app/import/counters/server_stats.hpp"
#include "xactsim/app/import/draft.hpp"
#include "xactsim/app/scenario/scenario.hpp"

namespace xactsim::app {

/// It is tuned with `overrides` in force, but does not contain them. Its summary gives what the server's own figures
/// show, and those that the draft did not meet. Throws sim::InputError.
Draft tuned_draft(const SampledServer& server, const std::vector<Override>& overrides,
                  const strategies::Registry& registry);

}  // namespace xactsim::app

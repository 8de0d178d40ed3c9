// A scenario that stands for a sampled server.
#pragma once

#include "xactsim/app/import/counters/stats_plan.hpp"
#include "xactsim/app/import/draft.hpp"

namespace xactsim::app::counters {

/// The name of the group in the scenario.
std::string_view name_of(Role role);

Draft draft_of(const SampledServer& server, const StatsPlan& plan);

}  // namespace xactsim::app::counters

// How far a scenario's throughput hangs on the costs that were assumed rather than measured.
#pragma once

#include <string>

#include "xactsim/cli/scenario/scenario.hpp"

namespace xactsim::cli {

/// Halves and doubles each assumed cost in turn: {group, tps, findings, costs: [{cost, value, halved, doubled}]},
/// largest effect first. Each of the last two is {tps, change_percent, findings, same_findings}.
Json sensitivity(const Scenario& scenario, int jobs);

std::string sensitivity_text(const Json& sensitivity);

}  // namespace xactsim::cli

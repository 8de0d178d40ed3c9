// Changing a scenario from outside its file: --set, --vary, `sweep` and `variants`.
#pragma once

#include "xactsim/app/scenario/scenario.hpp"

namespace xactsim::app {

/// The names along the path that an override's key stands for in `input`. Errors point at `mention`.
std::vector<std::string> resolve_key(const Json& input, const std::string& key, const Json& mention);

void apply_override(Json& input, const Override& change);

/// The axes of a scenario's `sweep`.
std::vector<Axis> read_sweep(const Json& sweep);

}  // namespace xactsim::app

#pragma once

#include "xactsim/cli/text/json.hpp"
#include "xactsim/strategies/registry.hpp"

namespace xactsim::cli {

/// A JSON Schema (draft 7) of scenarios, made from the tables that the loader checks against.
Json scenario_json_schema(const strategies::Registry& registry);

}  // namespace xactsim::cli

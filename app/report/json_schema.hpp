#pragma once

#include "xactsim/app/text/json.hpp"
#include "xactsim/strategies/registry.hpp"

namespace xactsim::app {

/// A JSON Schema (draft 7) of scenarios, made from the tables that the loader checks against.
Json scenario_json_schema(const strategies::Registry& registry);

}  // namespace xactsim::app

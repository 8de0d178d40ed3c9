// Whether a statement that is prepared keeps one plan for all values of its parameters.
#pragma once

#include "xactsim/sql/plan/context.hpp"

namespace xactsim::pgsql {

/// Whether the planner finds this scan so much cheaper when it knows the parameters that it plans every run anew.
bool prefers_custom_plan(const Context& context, const Query& query, const Source& source);

}  // namespace xactsim::pgsql

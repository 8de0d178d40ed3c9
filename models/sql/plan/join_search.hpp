// How much work a real planner spends on the order of a query's joins.
#pragma once

#include "xactsim/sql/plan/context.hpp"

namespace xactsim::pgsql {

void count_join_search(const Level& level, PlanSize& size);

}  // namespace xactsim::pgsql

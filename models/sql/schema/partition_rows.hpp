#pragma once

#include "xactsim/sql/program.hpp"

namespace xactsim::pgsql {

/// Deals the initial rows of a partitioned table out to its children, as formulas where it can. The table keeps its
/// own copy, from which the planner learns its size. Throws sim::InputError.
void distribute_rows(Program& program, const Table& table);

}  // namespace xactsim::pgsql

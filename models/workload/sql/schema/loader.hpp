#pragma once

#include "xactsim/workload/sql/program.hpp"

namespace xactsim::workload::sql {

/// Builds the schema and its catalog. Throws sim::InputError.
void load_schema(Program& program, const SchemaSource& source);

}  // namespace xactsim::workload::sql

#pragma once

#include "xactsim/sql/program.hpp"

namespace xactsim::pgsql {

/// Builds the schema and its catalog. Throws sim::InputError.
void load_schema(Program& program, const SchemaSource& source, std::span<const SourceText> more_ddl = {});

}  // namespace xactsim::pgsql

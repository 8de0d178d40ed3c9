#pragma once

#include "xactsim/sql/program.hpp"

namespace xactsim::pgsql {

/// Nothing for a table that `pgbench -i` does not make.
std::optional<std::int64_t> pgbench_rows_per_scale(std::string_view table);

/// Builds the schema and its catalog. Throws sim::InputError.
void load_schema(Program& program, const SchemaSource& source, std::span<const SourceText> more_ddl = {});

}  // namespace xactsim::pgsql

// The functions of 0.1.0 that take its SourceText, which callers may spell {file, line, text}.
#pragma once

#include "xactsim/compat/database.hpp"
#include "xactsim/sql/parse/dialect.hpp"
#include "xactsim/sql/parse/parser.hpp"
#include "xactsim/sql/parse/psql_file.hpp"
#include "xactsim/sql/parse/variables.hpp"
#include "xactsim/sql/plpgsql/plpgsql.hpp"
#include "xactsim/sql/routine/routines.hpp"
#include "xactsim/sql/schema/loader.hpp"

namespace xactsim::workload::sql {

inline std::vector<pgsql::ParsedStatement> parse_sql(const SourceText& source) { return pgsql::parse_sql(source); }
inline std::string in_parser_dialect(const SourceText& source) { return pgsql::in_parser_dialect(source); }
inline std::vector<pgsql::FileStatement> split_psql_file(const SourceText& file) {
  return pgsql::split_psql_file(file);
}
inline void refuse_marks(const SourceText& source) { pgsql::refuse_marks(source); }

inline void compile_plpgsql(pgsql::RoutineBuilder& builder, const SourceText& body) {
  pgsql::compile_plpgsql(builder, body);
}

inline std::shared_ptr<const pgsql::Routine> dynamic_routine(pgsql::Program& program, const SourceText& source,
                                                             std::size_t parameters) {
  return pgsql::dynamic_routine(program, source, parameters);
}

inline void load_schema(pgsql::Program& program, const SchemaSource& source) {
  pgsql::load_schema(program, {source.pgbench_scale, std::nullopt, source.rows},
                     std::vector<pgsql::SourceText>(source.files.begin(), source.files.end()));
}

}  // namespace xactsim::workload::sql

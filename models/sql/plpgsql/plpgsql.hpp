// PL/pgSQL's statements are read here, and the SQL within them by PostgreSQL's parser. libpg_query has a PL/pgSQL
// parser too, but without a catalog it rejects fields of records, $1 and cursors, and on some input it aborts.
#pragma once

#include "xactsim/sql/routine/routines.hpp"

namespace xactsim::pgsql {

/// Appends a body to the routine being built. Throws sim::InputError.
void compile_plpgsql(RoutineBuilder& builder, const SourceText& body);

}  // namespace xactsim::pgsql

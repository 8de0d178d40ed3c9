// Reads an Exposure off compiled trees.
#pragma once

#include "xactsim/sql/tree/statement.hpp"

namespace xactsim::pgsql {

/// These leave out subqueries, and the routines that are called.
Exposure exposure_of(const Query& query);
Exposure exposure_of(const SetStatement& set);
Exposure exposure_of(const TableStatement& statement);

/// Of a routine, given that of its statements.
Exposure exposure_of(const std::vector<Step>& body, Exposure statements);

}  // namespace xactsim::pgsql

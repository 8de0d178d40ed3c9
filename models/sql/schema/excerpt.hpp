// The part of a schema that some scripts need. A dump may hold passwords and private rows, so what leaves the user's
// hands is chosen by what the model uses, and not by what looks secret. Neither excerpt has comments, other than hints.
#pragma once

#include <span>
#include <string>

#include "xactsim/sql/source.hpp"

namespace xactsim::pgsql {

/// Gives the same simulation as `schema.ddl`, with each statement on its old line. It has every table, but only the
/// listed rows, defaults, triggers, views and functions that the scripts may reach.
std::string excerpt_to_repeat(const SchemaSource& schema, std::span<const std::string> scripts);

/// Has only the tables that the scripts may reach. If the schema lists any rows, it has no rows at all.
std::string excerpt_to_show(const SourceText& ddl, std::span<const std::string> scripts);

}  // namespace xactsim::pgsql

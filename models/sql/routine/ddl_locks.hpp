// What DDL locks and reads. The model takes those locks and does those scans, but its schema stays as it was.
#pragma once

#include <optional>
#include <vector>

#include "xactsim/sql/plan/context.hpp"

namespace xactsim::pgsql {

/// ALTER TABLE, CREATE INDEX and the like; nothing for any other statement. Throws sim::InputError.
std::optional<TableStatement> plan_ddl_locks(Context& context, const Node& node);
/// The parents and referenced tables of a CreateStmt.
std::vector<TableUse> tables_locked_to_create(Context& context, const Node& create);
/// Adds a table, and if `recurses` all those below it.
void add_with_descendants(TableUse use, bool recurses, std::vector<TableUse>& uses);

}  // namespace xactsim::pgsql

// Makes tables into partitions and heirs while a schema loads. All throw sim::InputError.
#pragma once

#include "xactsim/sql/program.hpp"

namespace xactsim::pgsql {

/// Given a PartitionSpec.
void define_partitioning(Program& program, Table& table, const Node& specification);
/// `bound` is a PartitionBoundSpec, and absent for an heir.
void attach_child(Program& program, Table& parent, Table& child, const Node& bound);
void detach_child(Table& parent, Table& child);
/// Once the schema is read: gives partitions their parents' indexes, and the rows that were loaded through them.
void complete_hierarchies(Program& program);

}  // namespace xactsim::pgsql

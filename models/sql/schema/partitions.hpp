// Which table of a hierarchy holds which rows: routing a row, and pruning by conditions.
#pragma once

#include <span>
#include <vector>

#include "xactsim/sql/schema/schema.hpp"

namespace xactsim::pgsql {

/// The tables that hold the rows of `table`: itself, unless it is partitioned, and all its descendants.
std::vector<const Table*> members_of(const Table& table);
/// The columns of the widest of them.
std::size_t widest_row(const Table& table);
/// Whether `table` is `ancestor`, or a partition of it at any depth.
bool is_part_of(const Table& table, const Table& ancestor);

/// Whether the model knows the values that `row` has in the partition key of `parent`.
bool has_known_key(const Table& parent, std::span<const Datum> row);
/// The partition one level down that takes `row`, whose key must be known. Null if there is none.
Table* partition_for(const Table& parent, std::span<const Datum> row);
/// The partition constraint, at every level. A key that is not known meets it.
bool belongs_in(const Table& table, std::span<const Datum> row);

/// A column stands in the relation `function` to one of the values.
struct KeyLimit {
  int column;
  PureFunction function;
  std::vector<Datum> values;
};

/// False if the bounds of `table` and of its ancestors rule out every row within the limits.
bool may_hold(const Table& table, std::span<const KeyLimit> limits);

}  // namespace xactsim::pgsql

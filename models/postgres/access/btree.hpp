// The buffers that a B-tree's readers and writers pin and lock on their way to a key.
#pragma once

#include "xactsim/postgres/heap/buffer.hpp"
#include "xactsim/postgres/heap/table.hpp"

namespace xactsim::postgres {

/// Each index is a file of its own, with a number that no table has.
TableId file_of(const Table& table, int index);
inline TableId free_space_file_of(const Table& table) { return file_of(table, -1); }

/// Models _bt_search(): takes each page from the root down in turn, and returns with the leaf locked in `mode`.
/// A writer whose key belongs on the last leaf of a tall tree goes straight there.
sim::Task<Pin> descend_to_leaf(Backend& backend, Table& table, int index, std::int64_t leaf, LwMode mode);

/// Pins and locks a leaf without a descent, as a scan does that moves on from its neighbour.
sim::Task<Pin> step_to_leaf(Backend& backend, Table& table, int index, std::int64_t leaf, LwMode mode);

inline DataPage heap_page(const Table& table, BlockNumber block) {
  return {table.id(), page_tag(table.id(), 0), block, table.block_count()};
}
/// The one that is `height` levels above a leaf.
DataPage index_page(const Backend& backend, Table& table, int index, std::int64_t leaf, int height = 0);

/// Models _bt_insert_parent(), for the leaf that a split has made.
sim::Task<> link_new_leaf(Backend& backend, Table& table, int index, std::int64_t leaf);

}  // namespace xactsim::postgres

#include "xactsim/postgres/access/btree.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

Pin pin_index_page(Backend& backend, const Table& table, int index, BlockNumber block) {
  return {backend, file_of(table, index), block};
}

}  // namespace

TableId file_of(const Table& table, int index) {
  constexpr int kIndexBits = 11;
  return 1U << 31 | table.id() << kIndexBits | (index & ((1 << kIndexBits) - 1));
}

sim::Task<Pin> descend_to_leaf(Backend& backend, Table& table, int index, std::int64_t leaf, LwMode mode) {
  const BTreeShape& shape = table.indexes()[index].shape();
  const int levels = shape.levels();
  const bool remembers_leaf = mode == LwMode::exclusive && levels > 2 && shape.is_last(leaf);
  for (int height = remembers_leaf ? 0 : levels - 1;; --height) {
    Pin pin = pin_index_page(backend, table, index, BTreeShape::page_above(leaf, height));
    const DataPage page = index_page(backend, table, index, leaf, height);
    co_await pin.read_in(page);
    pin.search(page, Cost::cold_index_page);
    co_await pin.content_lock().acquire(backend, height == 0 ? mode : LwMode::shared);
    if (height == 0) {
      if (mode == LwMode::exclusive) {
        pin.write_header();
      } else {
        pin.read_header();
      }
      co_return pin;
    }
    co_await pin.content_lock().release(backend);
  }
}

sim::Task<Pin> step_to_leaf(Backend& backend, Table& table, int index, std::int64_t leaf, LwMode mode) {
  Pin pin = pin_index_page(backend, table, index, BTreeShape::page_above(leaf, 0));
  co_await pin.read_in(index_page(backend, table, index, leaf));
  co_await pin.content_lock().acquire(backend, mode);
  pin.read_header();
  co_return pin;
}

DataPage index_page(const Backend& backend, Table& table, int index, std::int64_t leaf, int height) {
  const BTreeShape& shape = table.indexes()[index].shape();
  const BlockNumber first = BTreeShape::page_above(0, height);
  const BlockNumber last = BTreeShape::page_above(shape.leaves() - 1, height);
  DataPage page{table.id(), page_tag(file_of(table, index), first), BTreeShape::page_above(leaf, height) - first,
                last - first + 1};
  const double copies = height == 0 ? backend.server().past->leaves_per_real_leaf(table) : 1;
  if (copies > 1 && !shape.is_last(leaf)) {
    // A transaction keeps to one of the leaves that this one stands for.
    const double place = std::fmod((backend.caches.local_xid + backend.id()) * std::numbers::phi, 1);
    page.number += static_cast<BlockNumber>(place * copies) * std::bit_ceil(page.file_pages);
    page.file_pages = static_cast<BlockNumber>(page.file_pages * copies);
  }
  return page;
}

sim::Task<> link_new_leaf(Backend& backend, Table& table, int index, std::int64_t leaf) {
  for (const int height : {0, 1}) {
    const Pin pin = pin_index_page(backend, table, index, BTreeShape::page_above(leaf, height));
    co_await pin.read_in(index_page(backend, table, index, leaf, height));
    co_await pin.content_lock().acquire(backend, LwMode::exclusive);
    pin.write_header();
    co_await pin.content_lock().release(backend);
  }
}

}  // namespace xactsim::postgres

#include <algorithm>

#include "xactsim/postgres/access/logging.hpp"
#include "xactsim/postgres/predicate/predicate_locks.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/sim/error.hpp"

namespace xactsim::postgres {
namespace {

/// Shorter stretches are written row by row, which is exact in every detail.
constexpr std::int64_t kMinBulkRows = 20'000;
/// But not once a table stores this many versions: a backfill in batches would take minutes and gigabytes.
constexpr std::int64_t kManyStoredTuples = 200'000;
constexpr BlockNumber kMinBulkPages = 8;
/// More than this, one at a time, would take minutes and gigabytes.
constexpr std::int64_t kMaxSingleRows = 4'000'000;

struct Stretch {
  BlockNumber first;
  BlockNumber end;
};

/// The whole pages among the slots [first, end) that nobody has written.
void add_untouched(const Table& table, std::int64_t first, std::int64_t end, std::vector<Stretch>& stretches) {
  const ImplicitRows& rows = table.implicit();
  if (end - first < (table.stored_tuples() < kManyStoredTuples ? kMinBulkRows : rows.slot_of({kMinBulkPages, 0}))) {
    return;
  }
  const BlockNumber limit = rows.tid_of(end).block;
  const std::vector<BlockNumber> written = table.written_blocks(rows.tid_of(first).block, limit);
  std::int64_t left = end - first;
  for (BlockNumber block = rows.tid_of(first + table.layout().rows_per_page() - 1).block; block < limit;) {
    const auto next_written = std::ranges::lower_bound(written, block);
    const BlockNumber stop =
        std::min({limit, rows.next_bulk_written(block), next_written != written.end() ? *next_written : limit});
    if (stop - block >= kMinBulkPages) {
      stretches.push_back({block, stop});
      left -= rows.slot_of({stop - block, 0});
    }
    const BulkWrite* earlier = rows.bulk_write_at(stop);
    block = earlier != nullptr ? std::max(earlier->end, stop + 1) : stop + 1;
  }
  if (left > kMaxSingleRows) {
    throw sim::InputError{"a statement writes " + std::to_string(left) + " rows of " + table.def().name +
                          " that were written before, and at most " + std::to_string(kMaxSingleRows) +
                          " such rows are modelled; write them only once, or use a smaller table"};
  }
}

bool is_untouched(const Table& table, Stretch stretch) {
  return table.written_blocks(stretch.first, stretch.end).empty() &&
         table.implicit().next_bulk_written(stretch.first) >= stretch.end;
}

/// Its new page, each index from its root down, and for a unique one the old version.
std::int64_t pins_to_move_row(Table& table) {
  std::int64_t pins = 1;
  for (Index& index : table.indexes()) {
    pins += index.shape().levels() + (index.def().unique ? 1 : 0);
  }
  return pins;
}

BulkWrite describe(const Table& table, const RangeWrite& write, Stretch stretch, Xid xid, CommandId command) {
  const bool is_update = write.kind == RangeWrite::Kind::update;
  const bool only_locks = write.kind == RangeWrite::Kind::lock;
  const TupleLockMode mode = only_locks  ? write.lock_mode
                             : is_update ? TupleLockMode::no_key_exclusive
                                         : TupleLockMode::exclusive;
  BulkWrite bulk{.first = stretch.first,
                 .end = stretch.end,
                 .old_header = {.xmax = {{xid, mode, !only_locks}}, .cmax = command, .xmax_hint = Hint::none},
                 .new_header = {.xmin = xid, .cmin = command, .xmin_hint = Hint::none},
                 .moved_to = is_update ? table.first_unknown_block() : table.block_count()};
  if (is_update) {
    bulk.assign = write.assign ? write.assign : [](Values&) {};
    bulk.hot_per_page = std::min(table.layout().rows_per_page(), table.layout().spare_rows_per_page());
  }
  return bulk;
}

}  // namespace

sim::Task<std::int64_t> Scan::write_untouched(RangeWrite write) {
  const auto find_stretches = [this] {
    std::vector<Stretch> stretches;
    const std::vector<std::int64_t>& starts = table_.implicit().run_starts();
    for (std::size_t run = 0; run + 1 < starts.size(); ++run) {
      if (!table_.def().rows[run].vacuumed) {
        const auto [first, end] = index_ >= 0 ? table_.indexes()[index_].consecutive_slots(range_, run)
                                              : std::pair{starts[run], starts[run + 1]};
        add_untouched(table_, first, end, stretches);
      }
    }
    return stretches;
  };
  if (table_.implicit().run_starts().back() < kMinBulkRows || find_stretches().empty()) {
    co_return 0;
  }
  // Only single rows can go to the pages that truncation has hidden.
  if (write.kind == RangeWrite::Kind::update && table_.first_unknown_block() > table_.block_count() &&
      capacity_in_rows(table_) < kMaxSingleRows) {
    co_return 0;
  }
  const Xid xid = co_await backend_.transaction().current_xid();
  co_await backend_.server().multixacts.set_oldest_member(backend_);
  // So many rows are far past the point at which their predicate locks would be promoted.
  lock_relations(true, index_);

  ServerStats& stats = backend_.server().stats;
  std::int64_t total = 0;
  for (const Stretch stretch : find_stretches()) {
    // Logging the last stretch took time, in which others may have come to this one.
    if (total > 0 && !is_untouched(table_, stretch)) {
      continue;
    }
    HeapChange change = describe(table_, write, stretch, xid, snapshot_.command_id());
    const BulkWrite& bulk = std::get<BulkWrite>(change);
    const BulkRows rows = rows_of(table_, bulk);
    const std::int64_t records = record_count(table_, change);
    stats.updates += bulk.assign ? rows.all : 0;
    stats.hot_updates += bulk.assign ? rows.all - rows.moved : 0;
    const auto all = static_cast<double>(rows.all);
    const auto moved = static_cast<double>(rows.moved);
    backend_.transaction()
        .row_counts(table_.id())
        .add(bulk.assign ? RowCounts{.updated = all, .moved = moved, .not_hot = moved}
                         : RowCounts{.deleted = write.kind == RangeWrite::Kind::erase ? all : 0});
    const BlockNumber moved_to = bulk.moved_to;
    sim::Task<> logging = change_table(backend_, table_, std::move(change));
    bulk_written_.push_back({stretch.first, stretch.end});
    bulk_written_.push_back({moved_to, table_.block_count()});
    const BlockNumber added_pages = table_.block_count() - moved_to;
    co_await logging;
    backend_.charge(write.kind == RangeWrite::Kind::update ? Cost::heap_write : Cost::heap_lock, rows.all);
    // Finding a page, pinning and locking it, and letting go of both.
    constexpr int kAtomicsPerPin = 5;
    const std::int64_t pins = rows.all + rows.moved * pins_to_move_row(table_);
    backend_.charge(Cost::buffer_lookup, pins);
    backend_.charge(Cost::atomic, kAtomicsPerPin * pins);
    backend_.charge(Cost::tuple_check, rows.all);
    backend_.charge(Cost::index_append, rows.moved * std::ssize(table_.indexes()));
    backend_.charge(Cost::page_extend, added_pages);
    backend_.charge(Cost::wal_record, table_.is_logged() ? records : 0);
    backend_.charge(Cost::wal_copy_again, table_.is_logged() ? records : 0);
    total += rows.all;
    if (write.kind != RangeWrite::Kind::lock && is_serializable_on(backend_, table_)) {
      co_await backend_.server().predicate_locks->check_pages(backend_, table_.id(), stretch.first, stretch.end);
      PredicateLocks::throw_if_failed(backend_);
    }
  }
  std::erase_if(bulk_written_, [](const BulkWritten& pages) { return pages.first == pages.end; });
  std::ranges::sort(bulk_written_, {}, &BulkWritten::first);
  co_return total;
}

}  // namespace xactsim::postgres

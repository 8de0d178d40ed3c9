#include "xactsim/postgres/access/logging.hpp"

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

constexpr std::uint64_t kHeapRecordBytes = 54;
/// What an update says of its old version.
constexpr std::uint64_t kUpdateHeaderBytes = 7;
constexpr std::uint64_t kIndexRecordBytes = 64;

std::uint64_t wal_bytes(const Table& table, const HeapChange& change) {
  const std::uint64_t with_tuple = kHeapRecordBytes + table.layout().tuple_bytes() - 19;
  if (std::holds_alternative<NewVersion>(change)) {
    return with_tuple;
  }
  if (const auto* update = std::get_if<VersionUpdate>(&change)) {
    return with_tuple + kUpdateHeaderBytes - update->unlogged_bytes;
  }
  if (const auto* pruning = std::get_if<Pruning>(&change)) {
    return kHeapRecordBytes + 3 * pruning->items.size() + 2 * pruning->frozen.size();
  }
  if (const auto* cleanup = std::get_if<IndexCleanup>(&change)) {
    return kHeapRecordBytes + 2 * cleanup->dead.size() * (1 + table.def().indexes.size());
  }
  if (const auto* bulk = std::get_if<BulkWrite>(&change)) {
    // Each record is aligned, which the caller does only for the whole.
    const auto aligned = [](std::uint64_t bytes) { return (bytes + 7) / 8 * 8; };
    const BulkRows rows = rows_of(table, *bulk);
    return rows.all * aligned(bulk->assign ? with_tuple + kUpdateHeaderBytes : kHeapRecordBytes) +
           rows.moved * (aligned(kHeapRecordBytes) + table.def().indexes.size() * kIndexRecordBytes);
  }
  return std::holds_alternative<IndexInsertion>(change) ? kIndexRecordBytes : kHeapRecordBytes;
}

void write_lines(Backend& backend, const Table& table, const HeapChange& change) {
  PageLines& lines = backend.server().page_lines;
  const auto write_header = [&](BlockNumber block) {
    lines.write(backend, PageLines::Address{page_tag(table.id(), block)}, Symbol::heap_write);
  };
  const auto write_version = [&](Tid tid) {
    write_header(tid.block);
    lines.write(backend, {table.id(), tid}, Symbol::heap_write);
  };
  if (const auto* update = std::get_if<VersionUpdate>(&change)) {
    write_version(update->old.tid);
    write_version(update->next.tid);
  } else if (const auto* version = std::get_if<NewVersion>(&change)) {
    write_version(version->tid);
  } else if (const auto* xmax = std::get_if<NewXmax>(&change)) {
    write_version(xmax->tid);
  } else if (const std::optional<BlockNumber> block = block_of(change)) {
    write_header(*block);
  }
}

}  // namespace

BulkRows rows_of(const Table& table, const BulkWrite& write) {
  const std::int64_t pages = write.end - write.first;
  const int rows = table.layout().rows_per_page();
  return {pages * rows, write.assign ? pages * (rows - write.hot_per_page) : 0};
}

std::int64_t record_count(const Table& table, const HeapChange& change) {
  const auto* bulk = std::get_if<BulkWrite>(&change);
  if (bulk == nullptr) {
    return 1;
  }
  // A row that leaves its page is locked first.
  const BulkRows rows = rows_of(table, *bulk);
  return rows.all + rows.moved * (1 + std::ssize(table.def().indexes));
}

std::optional<BlockNumber> block_of(const HeapChange& change) {
  return std::visit(
      []<typename Change>(const Change& one) -> std::optional<BlockNumber> {
        if constexpr (std::is_same_v<Change, VersionUpdate>) {
          return one.old.tid.block;
        } else if constexpr (std::is_same_v<Change, Pruning>) {
          return one.block;
        } else if constexpr (std::is_same_v<Change, IndexInsertion> || std::is_same_v<Change, BulkWrite> ||
                             std::is_same_v<Change, IndexCleanup>) {
          return std::nullopt;
        } else {
          return one.tid.block;
        }
      },
      change);
}

sim::Task<> change_table(Backend& backend, Table& table, HeapChange change) {
  backend.server().machine.simulator().beat();
  table.apply(change);
  write_lines(backend, table, change);
  if (!table.is_logged()) {
    co_return;
  }
  Wal& wal = backend.server().wal;
  const std::uint64_t bytes = wal_bytes(table, change);
  if (const std::optional<BlockNumber> block = block_of(change)) {
    table.page(*block).lsn = wal.inserted() + bytes;
  }
  WalPayload record;
  if (wal.is_shipped()) {
    record = HeapRecord{table.id(), std::move(change)};
  }
  co_await wal.insert(backend, bytes, std::move(record));
}

}  // namespace xactsim::postgres

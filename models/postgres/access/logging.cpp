#include "xactsim/postgres/access/logging.hpp"

#include "xactsim/postgres/access/btree.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

constexpr std::uint64_t kHeapRecordBytes = 54;
/// What an update says of its old version.
constexpr std::uint64_t kUpdateHeaderBytes = 7;
constexpr std::uint64_t kIndexRecordBytes = 48;  // Without the entry.

std::uint64_t insertion_bytes(const IndexDef& index) { return kIndexRecordBytes + LeafLayout{index}.tuple_bytes(); }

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
    std::uint64_t move_bytes = aligned(kHeapRecordBytes);
    for (const IndexDef& index : table.def().indexes) {
      // Its leaves split too, and each new one is logged with its entries.
      move_bytes += insertion_bytes(index) + LeafLayout{index}.tuple_bytes() / 2;
    }
    return rows.all * aligned(bulk->assign ? with_tuple + kUpdateHeaderBytes : kHeapRecordBytes) +
           rows.moved * move_bytes;
  }
  const auto* entry = std::get_if<IndexInsertion>(&change);
  return entry != nullptr ? insertion_bytes(table.def().indexes[entry->index]) : kHeapRecordBytes;
}

/// A page that has only gained rows is worth a visit too, which may find it all-visible.
void invite_pruning(Table& table, const HeapChange& change) {
  const auto* update = std::get_if<VersionUpdate>(&change);
  if (const NewVersion* version = update != nullptr ? &update->next : std::get_if<NewVersion>(&change)) {
    table.page(version->tid.block).note_prunable(version->header.xmin);
  }
}

/// Models visibilitymap_clear(), at a page's first change since it was marked all-visible.
void visit_visibility_map(Backend& backend, const Table& table, const HeapChange& change) {
  const std::optional<BlockNumber> block = std::holds_alternative<Pruning>(change) ? std::nullopt : block_of(change);
  const Page* page = block ? table.written_page(*block) : nullptr;
  const bool is_as_loaded = block && *block < table.implicit().initial_blocks() && table.lsn_of(*block) == 0;
  if (is_as_loaded || (page != nullptr && page->all_visible)) {
    count_page_visits(backend);
  }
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

/// Marks pages dirty, and adds up the images of those that have not been changed since the last checkpoint.
class PageImages {
 public:
  PageImages(Backend& backend, Table& table) : backend_{backend}, server_{backend.server()}, table_{table} {}

  /// After the change has been applied.
  std::uint64_t bytes_for(const HeapChange& change) {
    if (const auto* update = std::get_if<VersionUpdate>(&change)) {
      if (update->next.tid.block != update->old.tid.block) {
        add_heap_page(update->old.tid.block);
      }
      add_new_version(update->next.tid);
    } else if (const auto* version = std::get_if<NewVersion>(&change)) {
      add_new_version(version->tid);
    } else if (const auto* entry = std::get_if<IndexInsertion>(&change)) {
      add_leaf(entry->index, table_.indexes()[entry->index].shape().touch(entry->key, entry->tid));
    } else if (const auto* bulk = std::get_if<BulkWrite>(&change)) {
      add_bulk_write(*bulk);
    } else if (const std::optional<BlockNumber> block = block_of(change)) {
      add_heap_page(*block, std::holds_alternative<Pruning>(change));
    }
    return bytes_;
  }

  std::uint64_t add_heap_page(BlockNumber block, bool is_upkeep = false) {
    add(heap_page(table_, block), PageLayout::kPageBytes - table_.free_bytes(block), is_upkeep);
    return bytes_;
  }

  std::uint64_t add_leaf(int index, const BTreeShape::Leaf& leaf) {
    const bool is_new_root = leaf.bytes == table_.indexes()[index].shape().layout().entry_bytes();
    add(index_page(backend_, table_, index, leaf.number), is_new_root ? 0 : leaf.bytes);
    return bytes_;
  }

 private:
  /// The first row of a page is logged with an order to clear the page.
  void add_new_version(Tid tid) {
    const bool is_first = table_.item_count(tid.block) == 1;
    add(heap_page(table_, tid.block), is_first ? 0 : PageLayout::kPageBytes - table_.free_bytes(tid.block));
  }

  void add_bulk_write(const BulkWrite& write) {
    const BlockNumber pages = write.end - write.first;
    server_.checkpointer.note_bulk_change(pages + table_.block_count() - write.moved_to);
    if (table_.is_logged() && server_.config.settings.full_page_writes != 0) {
      bytes_ = std::uint64_t{pages} * (PageLayout::kPageBytes - table_.layout().reserve_bytes());
      std::int64_t images = pages;
      for (const IndexDef& index : table_.def().indexes) {
        const LeafLayout layout{index};
        const auto bytes = static_cast<std::uint64_t>(rows_of(table_, write).moved) * layout.entry_bytes();
        images += static_cast<std::int64_t>(bytes) / layout.filled_bytes();
        bytes_ += bytes;
      }
      server_.checkpointer.note_images(images, bytes_);
    }
  }

  /// An image leaves out the hole in the middle of its page.
  void add(const DataPage& page, std::int64_t used_bytes, bool is_upkeep = false) {
    server_.shared_buffers.mark_dirty(backend_, page, server_.wal.inserted());
    if (table_.is_logged() && server_.checkpointer.note_change(backend_, page, is_upkeep) && used_bytes > 0) {
      server_.checkpointer.note_images(1, used_bytes);
      bytes_ += used_bytes;
    }
  }

  Backend& backend_;
  Server& server_;
  Table& table_;
  std::uint64_t bytes_ = 0;
};

sim::Task<> log_page_record(Backend& backend, std::uint64_t bytes) {
  co_await backend.server().wal.insert(backend, kHeapRecordBytes + bytes, {});
}

}  // namespace

sim::Task<> mark_hinted(Backend& backend, Table& table, BlockNumber block) {
  const Settings& settings = backend.server().config.settings;
  const Page* page = settings.data_checksums + settings.wal_log_hints != 0 ? table.written_page(block) : nullptr;
  const bool is_clean = page != nullptr && page->lsn <= backend.server().checkpointer.redo_lsn();
  const std::uint64_t bytes =
      is_clean && !backend.in_recovery() ? PageImages{backend, table}.add_heap_page(block, true) : 0;
  return bytes > 0 ? log_page_record(backend, bytes) : sim::Task<>::ready();
}

sim::Task<> log_leaf(Backend& backend, Table& table, int index, const BTreeShape::Leaf& leaf, std::int64_t bytes) {
  const std::uint64_t image_bytes = PageImages{backend, table}.add_leaf(index, leaf);
  return table.is_logged() ? log_page_record(backend, image_bytes + bytes) : sim::Task<>::ready();
}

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
  visit_visibility_map(backend, table, change);
  table.apply(change);
  if (backend.server().version.marks_visible_on_access) {
    invite_pruning(table, change);
  }
  write_lines(backend, table, change);
  const std::uint64_t image_bytes = PageImages{backend, table}.bytes_for(change);
  if (!table.is_logged()) {
    co_return;
  }
  Wal& wal = backend.server().wal;
  const std::uint64_t bytes = wal_bytes(table, change) + image_bytes;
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

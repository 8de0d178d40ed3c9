#pragma once

#include <deque>
#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "xactsim/postgres/heap/index.hpp"
#include "xactsim/postgres/heap/lookup_memo.hpp"
#include "xactsim/postgres/heap/packed_values.hpp"

namespace xactsim::postgres {

/// A page that has been written. Only the line pointers that differ from `ImplicitRows` are stored.
struct Page {
  struct Tuple {
    TupleHeader header;
    PackedValues values;
  };
  struct Item {
    OffsetNumber offset = 0;
    ItemState state = ItemState::unused;
    bool heap_only : 1 = false;
    bool has_hot_successor : 1 = false;
    std::uint32_t killed_in = 0;  ///< The first 31 indexes, as bits, whose computed entry for it is known to be dead.
    Tid ctid;
    std::unique_ptr<Tuple> tuple;

    ItemView view() const { return {state, heap_only, has_hot_successor, ctid, tuple ? &tuple->header : nullptr}; }
    /// It is dead and vacuumed, but stays taken as computed entries lead to it.
    bool is_cleaned() const { return killed_in == kCleaned; }
    static constexpr std::uint32_t kCleaned = ~std::uint32_t{0};
  };

  /// What a scan found by hints alone, which spares the simulator the next ones until an item changes.
  struct Settled {
    Xid after;  ///< It holds for snapshots with a later xmin.
    int versions;
    std::vector<OffsetNumber> visible;
  };

  std::vector<Item> items;  ///< By offset.
  std::unique_ptr<Settled> settled;
  int item_count = 0;
  int tuple_count = 0;
  int unused_count = 0;
  bool full = false;            ///< An update found no room.
  Xid prune_xid = kInvalidXid;  ///< The oldest xid whose commit may leave something to prune.
  Lsn lsn = 0;
  /// Its bits in the visibility map, which vacuum sets and any change clears.
  bool all_visible = false;
  bool all_frozen = false;
  mutable std::uint16_t searched_place = 0;  ///< Where in `items` the last search ended.

  /// Null if it is not stored.
  const Item* find(OffsetNumber offset) const {
    // The items that were added to a page are all stored, and come last.
    const std::size_t from_end = item_count - offset;
    const Item* guess = from_end - 1 < items.size() ? &items[items.size() - from_end] : nullptr;
    return guess != nullptr && guess->offset == offset ? guess : search(offset);
  }
  const Item* search(OffsetNumber offset) const;
  void note_prunable(Xid xid) { prune_xid = prune_xid == kInvalidXid ? xid : std::min(prune_xid, xid); }
};

/// One server's copy of a table and its indexes: data only. `access.hpp` has the rules and their costs.
class Table {
 public:
  Table(TableId id, const TableDef& def, bool logged, bool deduplicates = true);
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  TableId id() const { return id_; }
  const TableDef& def() const { return def_; }
  bool is_logged() const { return logged_; }
  const PageLayout& layout() const { return layout_; }
  const ImplicitRows& implicit() const { return implicit_; }
  std::deque<Index>& indexes() { return indexes_; }

  BlockNumber block_count() const { return block_count_; }
  BlockNumber extend() { return block_count_++; }
  /// Drops the pages from `blocks` on, which are empty. Those that computed index entries lead to are only hidden, and
  /// come back with their line pointers when the table grows.
  void truncate(BlockNumber blocks);
  /// The first page after all that there are, hidden ones too.
  BlockNumber first_unknown_block() const { return std::max(block_count_, hidden_end_); }
  /// Null for a page that has not been written, except in bulk.
  Page* written_page(BlockNumber block);
  const Page* written_page(BlockNumber block) const {
    return page_memo_.find(block, [&] { return search_page(block); });
  }
  /// In order, from `first` to before `end`.
  std::vector<BlockNumber> written_blocks(BlockNumber first = 0, BlockNumber end = ~BlockNumber{0}) const;
  /// Whether every snapshot sees all the rows of the page.
  bool is_all_visible(BlockNumber block) const {
    const Page* page = written_page(block);
    return page != nullptr ? page->all_visible : implicit_.bulk_write_at(block) == nullptr;
  }
  /// Hint bits wait for WAL only on a page whose own LSN is behind the commit's.
  Lsn lsn_of(BlockNumber block) const;

  /// The row versions that take the simulator's memory.
  std::int64_t stored_tuples() const { return stored_tuples_; }

  int item_count(BlockNumber block) const;
  ItemView view(Tid tid) { return view(written_page(tid.block), tid); }
  /// For a caller that has looked the page up.
  ItemView view(const Page* page, Tid tid) {
    const Page::Item* stored = page != nullptr ? page->find(tid.offset) : nullptr;
    return stored == nullptr ? implicit_.view(tid) : stored->view();
  }
  /// Calls `visit` with the offset and view of each item of a page, in order, except for rows that are as they were
  /// loaded.
  template <typename Visit>
  void for_each_changed(const Page& page, BlockNumber block, Visit visit) {
    const bool is_all_changed = implicit_.bulk_write_at(block) != nullptr;
    for (std::size_t place = 0; place < (is_all_changed ? page.item_count : page.items.size()); ++place) {
      const auto offset = is_all_changed ? static_cast<OffsetNumber>(place) : page.items[place].offset;
      visit(offset, is_all_changed ? view(&page, {block, offset}) : page.items[place].view());
    }
  }
  Datum column(Tid tid, int number) const;
  Values values(Tid tid) const;

  /// Models PageGetHeapFreeSpace().
  int free_bytes(BlockNumber block) { return free_bytes(page(block)); }
  int free_bytes(const Page& page) const;
  Tid next_free_tid(BlockNumber block);
  /// Pages that loading, VACUUM or extension left room on.
  std::set<BlockNumber>& free_space_map() { return free_space_map_; }
  /// One of those, each in turn, so that backends which ask one after another do not meet.
  std::optional<BlockNumber> next_page_with_room();
  void rewind_free_space_map() { next_with_room_ = 0; }

  /// Only speeds up the simulator: starts loading the tuples that index entries lead to.
  void prefetch(const Tids& tids) const;
  /// The same for one who goes through written pages, and has these still ahead.
  void prefetch_pages(std::span<const BlockNumber> ahead) const;
  /// Whether scans still find the entry; makes them pass it by.
  bool is_killed(int index, Tid tid) const;
  /// Whether vacuum has also removed its entries.
  bool is_cleaned(Tid tid) const;
  enum class Killed : std::uint8_t { nothing, marked, erased };
  Killed kill_entry(int index, const Key& key, Tid tid);

  void apply(const HeapChange& change);
  Page& page(BlockNumber block);

  const std::string* last_checked_key = nullptr;  ///< The latest foreign key whose check locked a row here.

 private:
  const Page* search_page(BlockNumber block) const;
  const Page::Item* stored_item(Tid tid) const;
  Page::Item& item(Tid tid, bool with_tuple);

  void apply_one(const NewVersion& change);
  void apply_one(const NewXmax& change);
  void apply_one(const VersionUpdate& change);
  void apply_one(const Retraction& change);
  void apply_one(const IndexInsertion& change);
  void apply_one(const Pruning& change);
  void apply_one(const BulkWrite& change);
  void apply_one(const IndexCleanup& change);
  Page& changed_page(BlockNumber block);

  TableId id_;
  const TableDef& def_;
  bool logged_;
  PageLayout layout_;
  ImplicitRows implicit_;
  std::deque<Index> indexes_;
  BlockNumber initial_blocks_;
  BlockNumber block_count_;
  BlockNumber hidden_end_ = 0;
  std::unordered_map<BlockNumber, Page> pages_;
  mutable LookupMemo<const Page> page_memo_;
  std::set<BlockNumber> free_space_map_;
  BlockNumber next_with_room_ = 0;
  BlockNumber next_aged_ = 0;  ///< An aged table's initial pages from here on are in the map too.
  std::int64_t stored_tuples_ = 0;
  std::size_t width_;  ///< Columns in a row.
};

}  // namespace xactsim::postgres

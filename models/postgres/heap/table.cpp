#include "xactsim/postgres/heap/table.hpp"

#include <algorithm>
#include <limits>

#include "xactsim/postgres/heap/leaf_entries.hpp"

namespace xactsim::postgres {
namespace {

/// The last bit of `killed_in` is set only in a cleaned item.
constexpr int kMarkedIndexes = 31;

}  // namespace

const Page::Item* Page::search(OffsetNumber offset) const {
  if (items.empty() || items.back().offset < offset) {
    return nullptr;
  }
  // A scan wants the same place again, or the next.
  const auto is_place = [&](std::size_t place) {
    return place < items.size() && items[place].offset >= offset && (place == 0 || items[place - 1].offset < offset);
  };
  if (!is_place(searched_place) && !is_place(++searched_place)) {
    searched_place =
        static_cast<std::uint16_t>(std::ranges::lower_bound(items, offset, {}, &Item::offset) - items.begin());
  }
  return items[searched_place].offset == offset ? &items[searched_place] : nullptr;
}

Table::Table(TableId id, const TableDef& def, bool logged, bool deduplicates)
    : id_{id},
      def_{def},
      logged_{logged},
      layout_{def},
      implicit_{def, layout_},
      initial_blocks_{implicit_.initial_blocks()},
      block_count_{initial_blocks_},
      width_{def.rows.empty() ? 0 : def.rows.back().columns.size()} {
  for (const IndexDef& index : def.indexes) {
    indexes_.emplace_back(def, index, implicit_, deduplicates);
  }
  const std::vector<std::int64_t>& starts = implicit_.run_starts();
  for (std::size_t run = 0; run < def.rows.size(); ++run) {
    if (def.rows[run].vacuumed && def.rows[run].count > 0) {
      for (BlockNumber block = implicit_.tid_of(starts[run]).block;
           block <= implicit_.tid_of(starts[run + 1] - 1).block; ++block) {
        free_space_map_.insert(free_space_map_.end(), block);
      }
    }
  }
}

const Page* Table::search_page(BlockNumber block) const {
  const auto found = pages_.find(block);
  return found != pages_.end() ? &found->second : nullptr;
}

Page* Table::written_page(BlockNumber block) { return const_cast<Page*>(std::as_const(*this).written_page(block)); }

std::vector<BlockNumber> Table::written_blocks(BlockNumber first, BlockNumber end) const {
  std::vector<BlockNumber> blocks;
  end = std::min(end, block_count_);
  // Asking for each page costs less than sorting, unless few are written.
  if (first + 4 * pages_.size() >= end) {
    for (BlockNumber block = first; block < end; ++block) {
      if (written_page(block) != nullptr) {
        blocks.push_back(block);
      }
    }
    return blocks;
  }
  for (const auto& [block, page] : pages_) {
    if (block >= first && block < end) {
      blocks.push_back(block);
    }
  }
  std::ranges::sort(blocks);
  return blocks;
}

Page& Table::page(BlockNumber block) {
  if (Page* written = written_page(block)) {
    return *written;
  }
  Page& page = pages_[block];
  page_memo_.changed(block, pages_.size());
  block_count_ = std::max(block_count_, block + 1);
  page.item_count = page.tuple_count = implicit_.item_count(block);
  for (OffsetNumber offset = 0; implicit_.has_gaps() && offset < page.item_count; ++offset) {
    if (implicit_.view({block, offset}).state == ItemState::unused) {
      page.items.push_back({.offset = offset});
      --page.tuple_count;
      ++page.unused_count;
    }
  }
  if (implicit_.is_pruned(block)) {
    page.tuple_count -= layout_.rows_per_page();
  } else if (const BulkWrite* write = implicit_.bulk_write_at(block);
             write != nullptr && block < write->end && write->old_header.xmax.updates) {
    page.prune_xid = write->old_header.xmax.xid;
  }
  return page;
}

Page& Table::changed_page(BlockNumber block) {
  Page& changed = page(block);
  changed.all_visible = changed.all_frozen = false;
  block_count_ = std::max(block_count_, block + 1);  // Replay may come to a hidden page.
  return changed;
}

void Table::truncate(BlockNumber blocks) {
  for (; block_count_ > blocks; --block_count_) {
    const BlockNumber block = block_count_ - 1;
    if (block < initial_blocks_ || implicit_.bulk_write_at(block) != nullptr) {
      hidden_end_ = std::max(hidden_end_, block_count_);
    } else if (pages_.erase(block) > 0) {
      page_memo_.changed(block, pages_.size());
    }
  }
  free_space_map_.erase(free_space_map_.lower_bound(blocks), free_space_map_.end());
}

Lsn Table::lsn_of(BlockNumber block) const {
  const Page* page = written_page(block);
  return !logged_ ? std::numeric_limits<Lsn>::max() : page != nullptr ? page->lsn : 0;
}

int Table::item_count(BlockNumber block) const {
  const Page* page = written_page(block);
  return page != nullptr ? page->item_count : implicit_.item_count(block);
}

const Page::Item* Table::stored_item(Tid tid) const {
  const Page* page = written_page(tid.block);
  return page != nullptr ? page->find(tid.offset) : nullptr;
}

Page::Item& Table::item(Tid tid, bool with_tuple) {
  Page& changing = page(tid.block);
  changing.settled.reset();
  std::vector<Page::Item>& items = changing.items;
  if (const Page::Item* stored = changing.find(tid.offset)) {
    return items[stored - items.data()];
  }
  const ItemView was = implicit_.view(tid);
  Page::Item stored{tid.offset,
                    was.state,
                    was.heap_only,
                    was.has_hot_successor,
                    was.state == ItemState::dead ? Page::Item::kCleaned : 0,
                    was.ctid};
  // Doubling would leave up to half of a full page's items unused.
  if (const auto rows = static_cast<std::size_t>(layout_.rows_per_page()); items.size() == items.capacity()) {
    items.reserve(items.size() < rows ? std::min(2 * items.size() + 2, rows) : items.size() + items.size() / 4);
  }
  if (with_tuple) {
    stored.tuple = std::make_unique<Page::Tuple>(*was.header, implicit_.values(tid));
    ++stored_tuples_;
  }
  return *items.insert(std::ranges::lower_bound(items, tid.offset, {}, &Page::Item::offset), std::move(stored));
}

// A standby may remove a version under a query that it has just cancelled, hence the cases with no tuple.
Datum Table::column(Tid tid, int number) const {
  const Page::Item* stored = stored_item(tid);
  return stored == nullptr ? implicit_.column(tid, number) : stored->tuple ? stored->tuple->values[number] : Datum{};
}

Values Table::values(Tid tid) const {
  const Page::Item* stored = stored_item(tid);
  return stored == nullptr ? implicit_.values(tid) : stored->tuple ? Values(stored->tuple->values) : Values(width_);
}

int Table::free_bytes(const Page& page) const {
  const bool has_item = page.item_count < PageLayout::kMaxItems || page.unused_count > 0;
  return has_item ? layout_.free_bytes(page.item_count, page.tuple_count) : 0;
}

std::optional<BlockNumber> Table::next_page_with_room() {
  const bool aged_have_room =
      def_.aged_free_percent && layout_.free_bytes(layout_.rows_per_page(), layout_.rows_per_page()) >=
                                    layout_.tuple_bytes() + layout_.reserve_bytes();
  if (aged_have_room && next_aged_ < std::min(initial_blocks_, block_count_) &&
      free_space_map_.lower_bound(next_with_room_) == free_space_map_.end()) {
    free_space_map_.insert(next_aged_++);
  }
  if (free_space_map_.empty()) {
    return std::nullopt;
  }
  const auto next = free_space_map_.lower_bound(next_with_room_);
  const BlockNumber block = next != free_space_map_.end() ? *next : *free_space_map_.begin();
  next_with_room_ = block + 1;
  return block;
}

Tid Table::next_free_tid(BlockNumber block) {
  const Page& target = page(block);
  if (target.unused_count > 0) {
    return {block, std::ranges::find(target.items, ItemState::unused, &Page::Item::state)->offset};
  }
  return {block, static_cast<OffsetNumber>(target.item_count)};
}

// Each pass waits for all of its cache misses at once, where a scan would wait for them one after the other.
void Table::prefetch(const Tids& tids) const {
  for (const Tid tid : tids) {
    __builtin_prefetch(written_page(tid.block));
  }
  for (const Tid tid : tids) {
    if (const Page::Item* stored = stored_item(tid)) {
      __builtin_prefetch(stored->tuple.get());
    }
  }
}

// A page leads to its items, and those to their tuples, so each is asked for one turn before the next.
void Table::prefetch_pages(std::span<const BlockNumber> ahead) const {
  if (ahead.size() < 3) {
    return;
  }
  __builtin_prefetch(written_page(ahead[2]));
  const std::vector<Page::Item>& items = written_page(ahead[1])->items;
  for (std::size_t place = 0; place < items.size(); place += 2) {
    __builtin_prefetch(&items[place]);
  }
  for (const Page::Item& item : written_page(ahead[0])->items) {
    __builtin_prefetch(item.tuple.get());
  }
}

bool Table::is_killed(int index, Tid tid) const {
  if (tid.block >= initial_blocks_ && implicit_.bulk_write_at(tid.block) == nullptr) {
    return false;  // Its entry would have been erased.
  }
  const Page::Item* stored = stored_item(tid);
  return stored != nullptr ? stored->is_cleaned() || (index < kMarkedIndexes && (stored->killed_in >> index & 1U) != 0)
                           : is_cleaned(tid);
}

bool Table::is_cleaned(Tid tid) const {
  const Page::Item* stored = stored_item(tid);
  return stored != nullptr
             ? stored->is_cleaned()
             : implicit_.is_pruned(tid.block) && tid.offset >= implicit_.bulk_write_at(tid.block)->hot_per_page;
}

Table::Killed Table::kill_entry(int index, const Key& key, Tid tid) {
  const bool is_bulk_written = implicit_.bulk_write_at(tid.block) != nullptr;
  // An initial row's entry may be computed, or lead to the entry of its moved version, so it is only marked.
  if (!is_bulk_written && !(implicit_.is_initial_row(tid) && indexes_[index].is_computed())) {
    return indexes_[index].erase(key, tid) ? Killed::erased : Killed::nothing;
  }
  if (stored_item(tid) == nullptr || index >= kMarkedIndexes || is_killed(index, tid)) {
    return Killed::nothing;
  }
  item(tid, false).killed_in |= 1U << index;
  return Killed::marked;
}

void Table::apply(const HeapChange& change) {
  std::visit([this](const auto& one) { apply_one(one); }, change);
}

void Table::apply_one(const NewVersion& change) {
  Page& target = changed_page(change.tid.block);
  if (change.tid.offset < target.item_count) {
    --target.unused_count;
  } else {
    target.item_count = change.tid.offset + 1;
  }
  ++target.tuple_count;
  ++stored_tuples_;
  width_ = change.values.size();
  item(change.tid, false) = {change.tid.offset,
                             ItemState::normal,
                             change.heap_only,
                             false,
                             0,
                             change.tid,
                             std::make_unique<Page::Tuple>(change.header, change.values)};
}

void Table::apply_one(const NewXmax& change) {
  // A lock leaves the page all-visible.
  const bool stays_visible =
      !change.xmax.updates && is_all_visible(change.tid.block) && change.tid.block < initial_blocks_;
  Page::Item& target = item(change.tid, true);
  TupleHeader& header = target.tuple->header;
  header.xmax = change.xmax;
  header.xmax_hint = Hint::none;
  // A lock taken beside a running update leaves the link to the new version alone.
  if (change.deleter != kInvalidXid || !change.xmax.updates) {
    header.cmax = change.command;
    header.moved = change.moves;
    target.ctid = change.tid;
    target.has_hot_successor = false;
  }
  Page& changed = changed_page(change.tid.block);
  changed.all_visible = stays_visible;
  if (change.deleter != kInvalidXid) {
    changed.note_prunable(change.deleter);
  }
}

void Table::apply_one(const VersionUpdate& change) {
  apply_one(change.old);
  apply_one(change.next);
  Page::Item& old = item(change.old.tid, true);
  old.ctid = change.next.tid;
  old.has_hot_successor = change.next.heap_only;
  page(change.old.tid.block).full |= change.next.tid.block != change.old.tid.block;
}

void Table::apply_one(const Retraction& change) {
  TupleHeader& header = item(change.tid, true).tuple->header;
  page(change.tid.block).note_prunable(std::exchange(header.xmin, kInvalidXid));
  header.xmin_hint = Hint::invalid;
}

void Table::apply_one(const IndexInsertion& change) {
  Index& index = indexes_[change.index];
  index.insert(change.key, change.tid);
  if (index.def().summarizes()) {
    return;
  }
  const BTreeShape::Leaf* leaf = index.shape().find(change.key, change.tid);
  const bool was_overfull = leaf != nullptr && leaf->is_overfull();
  index.shape().add(change.key, change.tid);
  // On a primary, the inserter of the last entry has seen to it.
  if (was_overfull) {
    LeafEntries{*this, change.index, {change.key, change.tid}}.make_room();
  }
}

void Table::apply_one(const Pruning& change) {
  if (change.of_bulk_write) {
    BulkWrite& write = *implicit_.bulk_write_at(change.block);
    write.is_pruned = true;
    for (BlockNumber block = write.first; block < write.end; ++block) {
      free_space_map_.insert(block);
    }
    return;
  }
  Page& target = page(change.block);
  for (const Pruning::Item& pruned : change.items) {
    Page::Item& stored = item({change.block, pruned.offset}, false);
    target.tuple_count -= stored.state == ItemState::normal ? 1 : 0;
    target.unused_count += pruned.state == ItemState::unused ? 1 : 0;
    stored_tuples_ -= stored.tuple ? 1 : 0;
    stored = {pruned.offset, pruned.state, false, false, stored.killed_in, {change.block, pruned.redirect_to}};
  }
  for (const Pruning::Freeze& freeze : change.frozen) {
    TupleHeader& header = item({change.block, freeze.offset}, true).tuple->header;
    if (freeze.xmin) {
      header.xmin = kFrozenXid;
      header.xmin_hint = Hint::committed;
    }
    if (freeze.xmax) {
      header.xmax = {};
      header.xmax_hint = Hint::invalid;
    }
  }
}

void Table::apply_one(const IndexCleanup& change) {
  for (Index& index : indexes_) {
    index.clean_up([&](Tid tid) { return std::ranges::binary_search(change.dead, tid); });
  }
  for (const Tid tid : change.dead) {
    Page::Item& dead = item(tid, false);
    if (implicit_.is_initial_row(tid) || implicit_.bulk_write_at(tid.block) != nullptr) {
      dead.killed_in = Page::Item::kCleaned;
    } else {
      dead.state = ItemState::unused;
      ++page(tid.block).unused_count;
    }
  }
  for (int index = 0; index < std::ssize(indexes_); ++index) {
    indexes_[index].shape().clean_up([&](const IndexPlace& start) { return is_empty_leaf(*this, index, start); });
  }
}

void Table::apply_one(const BulkWrite& change) {
  const BlockNumber end = implicit_.add(change);
  if (end > change.moved_to && change.moved_to > 0 && implicit_.bulk_write_at(change.moved_to - 1) == nullptr) {
    // Row by row, the moved versions would have filled the last page before any new one.
    Page& last = page(change.moved_to - 1);
    while (free_bytes(last) >= layout_.tuple_bytes() + layout_.reserve_bytes()) {
      ++last.tuple_count;
    }
  }
  block_count_ = std::max(block_count_, end);
  for (Index& index : indexes_) {
    index.shape().add_in_bulk(implicit_.moved_count(change));
  }
}

}  // namespace xactsim::postgres

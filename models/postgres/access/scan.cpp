#include <algorithm>
#include <cmath>

#include "xactsim/postgres/access/btree.hpp"
#include "xactsim/postgres/access/hot_chain.hpp"
#include "xactsim/postgres/access/page_scan.hpp"
#include "xactsim/postgres/access/prune.hpp"
#include "xactsim/postgres/access/version_meter.hpp"
#include "xactsim/postgres/heap/leaf_entries.hpp"
#include "xactsim/postgres/predicate/predicate_locks.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

/// About a leaf page of them.
constexpr std::size_t kEntriesPerBatch = 256;

}  // namespace

Scan::Scan(Backend& backend, Table& table, const Snapshot& snapshot)
    : is_serializable{backend.transaction().isolation() == Isolation::serializable},
      backend_{backend},
      table_{table},
      snapshot_{snapshot},
      end_block_{table.block_count()} {
  lock_relations(true, -1);
}

Scan::Scan(Backend& backend, Table& table, const Snapshot& snapshot, int index, KeyRange range)
    : is_serializable{backend.transaction().isolation() == Isolation::serializable},
      backend_{backend},
      table_{table},
      snapshot_{snapshot},
      index_{index},
      range_{std::move(range)} {
  if (table.def().indexes[index].summarizes()) {
    summary_index_ = std::exchange(index_, -1);
    end_block_ = table.block_count();
    lock_relations(false, summary_index_);
  }
}

Scan::Scan(Backend& backend, Table& table, const Snapshot& snapshot, Tid tid)
    : is_serializable{backend.transaction().isolation() == Isolation::serializable},
      backend_{backend},
      table_{table},
      snapshot_{snapshot},
      next_block_{tid.block},
      end_block_{tid.block < table.block_count() ? tid.block + 1 : 0},
      only_offset_{tid.offset} {}

Scan::Scan(Scan&&) noexcept = default;
Scan::~Scan() = default;

void Scan::restart(KeyRange range) {
  range_ = std::move(range);
  batch_.clear();
  position_ = 0;
  started_ = is_positioned_ = has_answered_ = false;
  resume_after_.reset();
}

Datum Scan::column(int number) const { return table_.column(tid_, number); }

Values Scan::values() const { return table_.values(tid_); }

sim::Task<bool> Scan::next() {
  if (index_ >= 0) {
    return next_in_index();
  }
  return next_on_page() ? sim::Task<bool>::ready(true) : next_in_heap();
}

const Scan::BulkWritten* Scan::bulk_written_at(BlockNumber block) const {
  const auto after = std::ranges::upper_bound(bulk_written_, block, {}, &BulkWritten::first);
  return after != bulk_written_.begin() && block < std::prev(after)->end ? &*std::prev(after) : nullptr;
}

/// A page's tuples are all tested at once, under one share lock.
sim::Task<bool> Scan::next_in_heap() {
  const VersionMeter meter{backend_};
  if (!only_offset_ && !std::exchange(started_, true)) {
    co_await backend_.server().past->scan_heap(backend_, table_, snapshot_);
  }
  batch_.clear();
  bool has_tested_rows = false;
  while (batch_.empty() && next_block_ < end_block_) {
    if (const BulkWritten* pages = bulk_written_at(next_block_)) {
      next_block_ = pages->end;
      continue;
    }
    if (summary_index_ >= 0) {
      next_block_ = table_.indexes()[summary_index_].summaries().next_candidate(next_block_, end_block_, range_);
      if (next_block_ >= end_block_) {
        break;
      }
    }
    const BlockNumber block = next_block_++;
    pin_ = Pin{backend_, table_.id(), block};
    const bool is_large = end_block_ > backend_.server().config.settings.shared_buffers / 4;
    co_await pin_.read_in(heap_page(table_, block), is_large && !only_offset_);
    co_await prune_on_access(backend_, table_, block, pin_, only_reads);
    co_await pin_.content_lock().acquire(backend_, LwMode::shared);
    const int count = table_.item_count(block);
    backend_.blame->rows_scanned += only_offset_ || backend_.is_parked ? 0 : count;
    co_await collect_visible(backend_, table_, block, snapshot_, only_offset_, batch_);
    if (is_serializable && (only_offset_ || summary_index_ >= 0) && is_serializable_on(backend_, table_)) {
      for (const Tid tid : batch_) {
        backend_.server().predicate_locks->lock_row(backend_, {table_, tid, *table_.view(tid).header});
      }
    }
    co_await pin_.content_lock().release(backend_);
    backend_.check_for_interrupts();
    has_tested_rows = has_tested_rows || count > 0;
  }
  if (is_serializable) {
    co_await finish_serializable_step({batch_.data(), batch_.size()}, has_tested_rows);
  }
  meter.book(batch_.size());
  position_ = 1;
  if (batch_.empty()) {
    pin_ = {};
    co_return false;
  }
  tid_ = batch_.front();
  co_return true;
}

bool Scan::seeks_one_row() const {
  const IndexDef& index = table_.def().indexes[index_];
  return index.unique && !index.deferrable && range_.equal.size() == index.columns.size();
}

/// Moves on to the next entries; false after the last.
bool Scan::refill_from_index() {
  Index& index = table_.indexes()[index_];
  if (!resume_after_) {
    const bool is_one_key = range_.equal.size() == index.def().columns.size();
    if (is_one_key && started_) {
      return false;
    }
    if (is_one_key) {
      key_ = range_.equal;
    } else if (!step_to_next_key()) {
      return false;
    }
    started_ = true;
  }
  is_reversed_ = backend_.server().past->may_try_latest_first(backend_) && seeks_one_row();
  resume_after_ =
      collect_entries(table_, index_, key_, resume_after_, is_reversed_ ? SIZE_MAX : kEntriesPerBatch, batch_);
  if (is_reversed_) {
    std::ranges::reverse(batch_);
  }
  position_ = 0;
  if (!bulk_written_.empty()) {
    pass_over_bulk_written();
  }
  const std::int64_t passed_before = backend_.versions_passed;
  drop_killed_entries();
  if (dead_start_ && batch_.empty()) {
    *dead_start_ += backend_.versions_passed - passed_before;
    if (!resume_after_) {
      index.note_dead_start({key_, *dead_start_});
    }
  } else {
    dead_start_.reset();
  }
  backend_.charge(Cost::index_entry, std::ssize(batch_));
  return true;
}

void Scan::pass_killed_entries(std::int64_t stored, std::int64_t as_costly_as) {
  if (stored > 0) {
    const double count = backend_.server().past->killed_entries(table_, static_cast<double>(stored));
    backend_.charge(Cost::killed_entry,
                    std::llround(count * static_cast<double>(as_costly_as) / static_cast<double>(stored)));
    backend_.versions_passed += std::llround(count);
  }
}

/// It costs the backend the same as walking there.
void Scan::leap_over_dead_start() {
  const Index& index = table_.indexes()[index_];
  dead_start_ = 0;
  if (const std::optional<Index::DeadStart>& start = index.dead_start()) {
    key_ = start->last;
    started_ = true;
    dead_start_ = start->computed_entries;
    backend_.charge(Cost::killed_entry, start->computed_entries);
    backend_.versions_passed += start->computed_entries;
  }
}

bool Scan::step_to_next_key() {
  Index& index = table_.indexes()[index_];
  // A queue takes the first of the rows that are due, so its scans have an upper bound in time.
  const auto passes_dead_start = [&] {
    return !range_.high || (range_.high->value.is_moment() &&
                            (!index.dead_start() || compare(index.dead_start()->last[0], range_.high->value) < 0));
  };
  if (!started_ && range_.equal.empty() && !range_.low && !range_.backward && passes_dead_start() &&
      table_.implicit().bulk_writes().empty()) {
    leap_over_dead_start();
  }
  if (started_ && index.step_quickly(range_, key_)) {
    return true;
  }
  const Key* previous = started_ ? &key_ : nullptr;
  const std::optional<Key> key = index.next_key(range_, previous);
  if (key) {
    key_ = *key;
  }
  return key.has_value();
}

/// Computed entries stay when they are killed, and even when vacuum has removed them.
void Scan::drop_killed_entries() {
  const auto is_killed = [this](Tid tid) {
    const bool killed = table_.is_killed(index_, tid);
    if (killed && !table_.is_cleaned(tid)) {
      backend_.charge(Cost::killed_entry);
      ++backend_.versions_passed;
    }
    return killed;
  };
  batch_.erase(std::remove_if(batch_.begin(), batch_.end(), is_killed), batch_.end());
}

/// Drops the entries of rows that `write_untouched` wrote, and leaps to the end of their stretch.
void Scan::pass_over_bulk_written() {
  const BulkWritten* stretch = batch_.empty() ? nullptr : bulk_written_at(batch_.front().block);
  const auto is_written = [&](Tid tid) { return bulk_written_at(tid.block) != nullptr; };
  batch_.erase(std::remove_if(batch_.begin(), batch_.end(), is_written), batch_.end());
  if (stretch == nullptr || stretch->end > table_.implicit().initial_blocks() || resume_after_ || !batch_.empty()) {
    return;
  }
  const ImplicitRows& rows = table_.implicit();
  const Tid last =
      rows.tid_of(range_.backward ? rows.slot_of({stretch->first, 0}) : rows.slot_of({stretch->end, 0}) - 1);
  Index& index = table_.indexes()[index_];
  key_ = index.leap(range_, key_, index.key_of(rows.values(last)));
}

void Scan::leave_leaf() {
  if (doomed_) {
    doomed_.reset();
    count_page_visits(backend_);  // It pins the leaf again.
  }
}

/// A scan with an open end reads all of each leaf that it comes to.
void Scan::note_arrival() {
  BTreeShape& shape = table_.indexes()[index_].shape();
  leaf_read_at_ = shape.clock();
  if (range_.equal.empty() && !(range_.low && range_.high)) {
    const BTreeShape::Leaf* leaf = shape.find(place_.key, place_.tid);
    const std::int64_t killed = leaf != nullptr ? leaf->killed : 0;
    pass_killed_entries(killed, std::min(killed, BTreeShape::kEntriesPerLeaf));
  }
}

sim::Task<> Scan::position() {
  leave_leaf();
  place_ = Index::place_of(range_, range_.backward);
  const std::int64_t leaf = table_.indexes()[index_].shape().leaf_of(place_.key, place_.tid);
  const std::int64_t before = std::exchange(leaf_, leaf);
  if (leaf != before || !backend_.server().version.scans_arrays_in_one_descent) {
    backend_.charge(before < 0 ? Cost::index_descent : Cost::index_key);
    const Pin pin = co_await descend_to_leaf(backend_, table_, index_, leaf, LwMode::shared);
    co_await pin.content_lock().release(backend_);
  }
  note_arrival();
}

/// Goes on to another leaf, over those that hold only killed entries. Each of them takes as long as one full of plain
/// entries.
sim::Task<> Scan::move_to(IndexPlace place) {
  leave_leaf();
  BTreeShape& shape = table_.indexes()[index_].shape();
  const BTreeShape::Passage passage = range_.backward ? shape.between(place, place_) : shape.between(place_, place);
  pass_killed_entries(passage.killed, passage.leaves * BTreeShape::kEntriesPerLeaf);
  backend_.server().stats.blks_hit += passage.leaves;
  place_ = std::move(place);
  leaf_ = shape.leaf_of(place_.key, place_.tid);
  const Pin pin = co_await step_to_leaf(backend_, table_, index_, leaf_, LwMode::shared);
  co_await pin.content_lock().release(backend_);
  note_arrival();
}

sim::Task<bool> Scan::next_in_index() {
  const VersionMeter meter{backend_};
  if (!std::exchange(is_positioned_, true)) {
    co_await position();
  }
  BTreeShape& shape = table_.indexes()[index_].shape();
  const bool may_span_leaves =
      table_.def().indexes[index_].is_btree() && !is_reversed_ && !(shape.is_as_built() && seeks_one_row());
  Past& past = *backend_.server().past;
  IndexStep step{.cpu_before = backend_.process().cpu_time(), .blks_read_before = backend_.blks_read};
  bool found = false;
  while (!found && (position_ < batch_.size() || (is_serializable ? refill_and_lock() : refill_from_index()))) {
    if (position_ == batch_.size()) {
      continue;
    }
    const Tid entry = batch_[position_++];
    ++backend_.server().stats.idx_tup_read;
    if (may_span_leaves && shape.leaf_of(key_, entry) != leaf_) {
      IndexPlace place{key_, entry};
      co_await move_to(std::move(place));
    }
    if (!pin_.holds(entry.block)) {
      // The CPU reads ahead for one who goes from page to page.
      const bool is_next = pin_.holds(entry.block - 1) || pin_.holds(entry.block + 1);
      pin_ = Pin{backend_, table_.id(), entry.block};
      co_await pin_.read_in(heap_page(table_, entry.block));
      if (!is_next) {
        DataPage page = heap_page(table_, entry.block);
        page.file_pages += past.added_pages(table_);
        pin_.search(page, Cost::cold_heap_page);
      }
      co_await prune_on_access(backend_, table_, entry.block, pin_, only_reads);
    }
    const ChainSearch search = co_await search_hot_chain(backend_, table_, entry, pin_, &snapshot_, is_serializable);
    backend_.check_for_interrupts();
    step.versions_passed += search.passed;
    found = search.found.has_value();
    if (found) {
      tid_ = *search.found;
      position_ = is_reversed_ ? batch_.size() : position_;
    } else if (search.all_dead) {
      if (!doomed_) {
        doomed_ = std::make_unique<DoomedEntries>(table_, index_, leaf_read_at_);
      }
      doomed_->add(key_, entry);
    }
  }
  if (!found && may_span_leaves) {
    IndexPlace end = Index::place_of(range_, !range_.backward);
    if (shape.leaf_of(end.key, end.tid) != leaf_) {
      co_await move_to(std::move(end));
    }
  }
  if (!found) {
    leave_leaf();
  }
  if (is_serializable) {
    co_await finish_serializable_step({&tid_, found ? 1U : 0U}, found || step.versions_passed > 0);
  }
  step.is_empty_end = !found && has_answered_;
  step.key = &key_;
  step.among_equals = found && !seeks_one_row() ? tid_ : Tid{};
  co_await past.scan_index(backend_, table_, snapshot_, step);
  meter.book(1);
  if (!std::exchange(has_answered_, true) && !(found && seeks_one_row())) {
    past.note_search(table_);
  }
  if (!found && !range_.has_sequel) {
    pin_ = {};
  }
  co_return found;
}

}  // namespace xactsim::postgres

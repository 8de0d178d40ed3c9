#include "xactsim/postgres/heap/btree_shape.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace xactsim::postgres {

void BTreeShape::Leaf::drop_killed() {
  bytes -= std::exchange(killed_bytes, 0);
  killed = 0;
  killed_blocks = {};
}

BTreeShape::BTreeShape(const TableDef& table, const IndexDef& index, const ImplicitRows& rows, bool deduplicates)
    : table_{table},
      def_{index},
      rows_{rows},
      layout_{index},
      deduplicates_{deduplicates && index.may_deduplicate && index.is_btree()},
      initial_entries_{table.entry_count(index)} {}

const BuiltLeaves& BTreeShape::built() {
  constexpr int kSamples = 32768;
  return built_ ? *built_ : built_.emplace(table_, def_, rows_, deduplicates_, kSamples);
}

BTreeShape::Leaves::iterator BTreeShape::search(const Sought& place) {
  if (touched_.empty()) {
    return touched_.end();
  }
  // Scans and inserts ask for one leaf many times in a row.
  if (last_found_ && (*last_found_)->first.built == place.built && !Order{}(place, (*last_found_)->first)) {
    if (const auto next = std::next(*last_found_); next == touched_.end() || Order{}(place, next->first)) {
      return *last_found_;
    }
  }
  const auto next = touched_.upper_bound(place);
  if (next == touched_.begin() || std::prev(next)->first.built != place.built) {
    return touched_.end();
  }
  return last_found_.emplace(std::prev(next));
}

std::int64_t BTreeShape::leaf_of(const Key& key, Tid tid) {
  const Sought place = sought(key, tid);
  const auto leaf = search(place);
  return leaf != touched_.end() ? leaf->second.number : place.built;
}

const BTreeShape::Leaf* BTreeShape::find(const Key& key, Tid tid) {
  const auto leaf = touched_.empty() ? touched_.end() : search(sought(key, tid));
  return leaf != touched_.end() ? &leaf->second : nullptr;
}

BTreeShape::Leaf& BTreeShape::touch(const Key& key, Tid tid) {
  const Sought place = sought(key, tid);
  if (const auto leaf = search(place); leaf != touched_.end()) {
    return leaf->second;
  }
  const int bytes = built().bytes_on(place.built);
  const Leaf leaf{place.built, bytes, bytes, 0, 0, {}, built().has_posting_lists()};
  return last_found_.emplace(touched_.emplace(Start{place.built, {}}, leaf).first)->second;
}

BTreeShape::Passage BTreeShape::between(const IndexPlace& low, const IndexPlace& high) {
  Passage passage;
  const Sought to = sought(high.key, high.tid);
  const auto last = search(to);
  for (auto leaf = touched_.upper_bound(sought(low.key, low.tid));
       leaf != last && leaf != touched_.end() && !Order{}(to, leaf->first); ++leaf) {
    passage.leaves += leaf->second.killed > 0 ? 1 : 0;
    passage.killed += leaf->second.killed;
  }
  return passage;
}

void BTreeShape::visit_leaves(const IndexPlace& low, const IndexPlace& high,
                              const std::function<bool(std::int64_t)>& visit) {
  const Sought from = sought(low.key, low.tid);
  const Sought to = sought(high.key, high.tid);
  auto next = touched_.upper_bound(from);
  const auto next_is_in = [&](std::int64_t built) { return next != touched_.end() && next->first.built == built; };
  bool goes_on = visit(leaf_of(low.key, low.tid));
  for (std::int64_t built = from.built; goes_on && built <= to.built; ++built) {
    goes_on = built == from.built || next_is_in(built) || visit(built);
    for (; goes_on && next_is_in(built) && !Order{}(to, next->first); ++next) {
      goes_on = visit(next->second.number);
    }
  }
}

void BTreeShape::add(const Key& key, Tid tid) {
  Leaf& leaf = touch(key, tid);
  leaf.bytes += layout_.entry_bytes();
  if (leaf.has_posting_lists) {
    leaf.unmerged.insert(std::ranges::upper_bound(leaf.unmerged, tid), tid);
  }
  note_change(leaf);
}

BTreeShape::Leaf& BTreeShape::split_at(const IndexPlace& place) {
  Leaf& left = touch(place.key, place.tid);
  note_change(left);
  Leaf right{.number = built().count() + added_leaves_, .changed_at = clock_};
  if (free_leaves_.empty()) {
    ++added_leaves_;
  } else {
    right.number = free_leaves_.back();
    free_leaves_.pop_back();
  }
  last_split_off_ = is_last(left.number) ? right.number : last_split_off_;
  if (on_keys_moved) {
    on_keys_moved(left.number, right.number);
  }
  return touched_.emplace(Start{built().leaf_of(place.key, place.tid), place}, right).first->second;
}

void BTreeShape::clean_up(const std::function<bool(const IndexPlace&)>& is_empty) {
  for (auto next = touched_.begin(); next != touched_.end();) {
    const auto leaf = next++;
    leaf->second.drop_killed();
    // The first of a built leaf's range has no neighbour to give that range to.
    if (!leaf->first.place.key.empty() && !is_last(leaf->second.number) && is_empty(leaf->first.place)) {
      free_leaves_.push_back(leaf->second.number);
      note_change(std::prev(leaf)->second);
      if (on_keys_moved) {
        on_keys_moved(leaf->second.number, std::prev(leaf)->second.number);
      }
      last_found_.reset();
      touched_.erase(leaf);
    }
  }
}

std::int64_t BTreeShape::leaves() const {
  constexpr int kQuickSamples = 256;
  if (!built_ && !estimated_leaves_) {
    estimated_leaves_ = BuiltLeaves{table_, def_, rows_, deduplicates_, kQuickSamples}.count();
  }
  return (built_ ? built_->count() : *estimated_leaves_) + added_leaves_ + bulk_leaves_;
}

std::int64_t BTreeShape::size_bytes() const {
  // The metapage, and the root once there is an entry.
  std::int64_t pages = initial_entries_ + bulk_entries_ > 0 || !touched_.empty() ? 2 : 1;
  for (std::int64_t level = leaves(); level > 1; level = (level + kChildrenPerPage - 1) / kChildrenPerPage) {
    pages += level;
  }
  return pages * PageLayout::kPageBytes;
}

int BTreeShape::levels() const {
  int levels = 1;
  for (std::int64_t pages = leaves(); pages > 1; pages = (pages + kChildrenPerPage - 1) / kChildrenPerPage) {
    ++levels;
  }
  return levels;
}

std::string BTreeShape::name_of(BlockNumber page) {
  const BlockNumber height = page >> kHeightShift;
  const BlockNumber number = page - (height << kHeightShift);
  return height == 0 ? fmt::format("leaf {}", number) : fmt::format("inner page {} on level {}", number, height);
}

}  // namespace xactsim::postgres

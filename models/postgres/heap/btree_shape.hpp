#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/postgres/heap/built_leaves.hpp"

namespace xactsim::postgres {

/// The pages of a B-tree: where each leaf begins and how full it is. `Index` has the entries themselves. A leaf that is
/// as it was built takes no memory.
class BTreeShape {
 public:
  /// Of a 4- or 8-byte key, at the default fillfactor.
  static constexpr std::int64_t kEntriesPerLeaf = 366;

  struct Leaf {
    std::int64_t number = 0;
    int bytes = 0;          ///< Vacuum does not bring it up to date.
    int initial_bytes = 0;  ///< The part that it was built with.
    /// The entries marked LP_DEAD: their room, how many `Index` has forgotten, and the pages that they lead to.
    int killed_bytes = 0;
    int killed = 0;
    std::vector<BlockNumber> killed_blocks{};
    bool has_posting_lists = false;
    std::vector<Tid> unmerged{};  ///< If so, the entries added since they were made, in order.
    std::uint64_t changed_at = 0;

    bool is_overfull() const { return bytes > LeafLayout::kRoomBytes; }
    void drop_killed();
  };
  /// The leaves between two others that hold only killed entries.
  struct Passage {
    std::int64_t leaves = 0;
    std::int64_t killed = 0;
  };

  BTreeShape(const TableDef& table, const IndexDef& index, const ImplicitRows& rows, bool deduplicates);

  const LeafLayout& layout() const { return layout_; }
  bool deduplicates() const { return deduplicates_; }
  bool is_as_built() const { return touched_.empty(); }
  /// Stands for the LSN, and rises with each change of a leaf.
  std::uint64_t clock() const { return clock_; }

  std::int64_t leaf_of(const Key& key, Tid tid);
  /// Null if that leaf is as it was built.
  const Leaf* find(const Key& key, Tid tid);
  /// It stays valid until vacuum next cleans the index.
  Leaf& touch(const Key& key, Tid tid);
  Passage between(const IndexPlace& low, const IndexPlace& high);
  /// Calls `visit` for each leaf from that of `low` to that of `high`, for as long as it returns true.
  void visit_leaves(const IndexPlace& low, const IndexPlace& high, const std::function<bool(std::int64_t)>& visit);

  void add(const Key& key, Tid tid);
  void note_change(Leaf& leaf) { leaf.changed_at = ++clock_; }
  /// Gives the entries from `place` on to a new leaf, and returns it.
  Leaf& split_at(const IndexPlace& place);
  /// Entries that have no place of their own, as those of a bulk write.
  void add_in_bulk(std::int64_t entries) {
    bulk_leaves_ = (bulk_entries_ += entries) / (layout_.filled_bytes() / layout_.entry_bytes());
  }
  /// Removes the killed entries, and frees each leaf that `is_empty` for a later split.
  void clean_up(const std::function<bool(const IndexPlace&)>& is_empty);

  /// All that there have been. Until the index is used, a few of its keys tell how many were built.
  std::int64_t leaves() const;
  std::int64_t size_bytes() const;
  bool is_last(std::int64_t leaf) const { return leaf == last_split_off_.value_or(built_->count() - 1); }
  /// 1 while the root is the only leaf.
  int levels() const;
  /// The page that is `height` levels above a leaf.
  static BlockNumber page_above(std::int64_t leaf, int height) {
    for (int level = 0; level < height; ++level) {
      leaf /= kChildrenPerPage;
    }
    return static_cast<BlockNumber>(height) << kHeightShift | static_cast<BlockNumber>(leaf);
  }
  /// Such as "leaf 12".
  static std::string name_of(BlockNumber page);

  /// If set, it is told when a split or a removal gives keys of one leaf to another.
  std::function<void(std::int64_t from, std::int64_t to)> on_keys_moved;

 private:
  static constexpr int kHeightShift = 29;
  static constexpr std::int64_t kChildrenPerPage = 285;

  /// Where a leaf begins, within the range of one that was built.
  struct Start {
    std::int64_t built;
    IndexPlace place;
  };
  struct Sought {
    std::int64_t built;
    const Key& key;
    Tid tid;
  };
  struct Order {
    using is_transparent = void;
    bool operator()(const Sought& a, const Start& b) const {
      return a.built != b.built ? a.built < b.built : is_before(a.key, a.tid, b.place.key, b.place.tid);
    }
    bool operator()(const Start& a, const Start& b) const {
      return (*this)(Sought{a.built, a.place.key, a.place.tid}, b);
    }
  };
  using Leaves = std::map<Start, Leaf, Order>;

  const BuiltLeaves& built();
  Sought sought(const Key& key, Tid tid) { return {built().leaf_of(key, tid), key, tid}; }
  /// The end if that leaf is as it was built.
  Leaves::iterator search(const Sought& place);

  const TableDef& table_;
  const IndexDef& def_;
  const ImplicitRows& rows_;
  LeafLayout layout_;
  bool deduplicates_;
  std::int64_t initial_entries_;
  std::optional<BuiltLeaves> built_;
  mutable std::optional<std::int64_t> estimated_leaves_;
  Leaves touched_;
  std::optional<Leaves::iterator> last_found_;
  std::optional<std::int64_t> last_split_off_;
  std::vector<std::int64_t> free_leaves_;
  std::int64_t added_leaves_ = 0;
  std::int64_t bulk_entries_ = 0;
  std::int64_t bulk_leaves_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace xactsim::postgres

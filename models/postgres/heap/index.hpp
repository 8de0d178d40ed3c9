#pragma once

#include <map>
#include <optional>

#include "xactsim/postgres/access/access.hpp"
#include "xactsim/postgres/heap/btree_shape.hpp"
#include "xactsim/postgres/heap/implicit_rows.hpp"
#include "xactsim/postgres/heap/lookup_memo.hpp"

namespace xactsim::postgres {

using Tids = boost::container::small_vector<Tid, 4>;

/// The entries of a B-tree, in order of key and then of TID. Those of the initial rows are
/// computed where the first column is a series, and are otherwise stored on first use.
class Index {
 public:
  Index(const TableDef& table, const IndexDef& def, const ImplicitRows& rows);

  const IndexDef& def() const { return def_; }
  BTreeShape& shape() { return shape_; }
  bool is_computed() const { return is_computed_; }
  Key key_of(const Values& values) const;
  /// Whether changing `before` into `after` rules out a HOT update; whether it changes the key itself.
  bool is_affected(const Values& before, const Values& after) const;
  bool key_differs(const Values& before, const Values& after) const;

  /// The first key in `range`'s direction that comes after `previous`, or from the start if that is null.
  std::optional<Key> next_key(const KeyRange& range, const Key* previous);
  /// How far a scan at `from` can move towards `to` while passing only the entries of the run that both are in.
  /// The result is a `previous` for `next_key`.
  Key leap(const KeyRange& range, const Key& from, const Key& to) const;
  /// Appends, in order, the first `limit` entries of `key` that come after `after`.
  void collect(const Key& key, std::optional<Tid> after, std::size_t limit, Tids& tids);
  /// The initial rows of one run that `range` covers, as slots [first, end), if they are consecutive.
  std::pair<std::int64_t, std::int64_t> consecutive_slots(const KeyRange& range, std::size_t run) const;

  void insert(const Key& key, Tid tid);
  void erase(const Key& key, Tid tid);

 private:
  /// A place just before or just after all the keys that begin with `prefix`.
  struct Edge {
    Key prefix;
    bool after;
  };
  struct Order {
    using is_transparent = void;
    bool operator()(const Key& a, const Key& b) const;
    bool operator()(const Key& key, const Edge& edge) const;
  };

  using Entries = boost::container::small_vector<Tid, 2>;

  bool is_memoized(const Key& key) const { return all_integers_ && key.size() == 1 && key[0].is_integer(); }
  Entries* stored_entries(const Key& key);
  void note_change(const Key& key);
  static Edge edge_of(const KeyRange& range, bool upper);
  bool next_integer_follows(const Key& key, const KeyRange& range) const;
  void store_initial_rows();
  const Series* series_of(std::size_t run) const;
  Key key_of_term(std::size_t run, std::int64_t term) const;
  std::pair<std::int64_t, std::int64_t> terms_between(std::size_t run, const Edge& lower, const Edge& upper) const;
  void collect_computed(std::size_t run, const Key& key, std::int64_t from_slot, std::size_t limit, Tids& tids) const;

  const TableDef& table_;
  const IndexDef& def_;
  const ImplicitRows& rows_;
  BTreeShape shape_;
  bool is_computed_;
  bool must_store_initial_rows_;
  bool all_integers_ = true;  ///< In the first column of the stored entries.
  std::map<Key, Entries, Order> stored_;
  LookupMemo<Entries> memo_;  ///< Only while every key is one integer.
};

}  // namespace xactsim::postgres

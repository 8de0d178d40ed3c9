#include "xactsim/postgres/heap/index.hpp"

#include <algorithm>

namespace xactsim::postgres {
namespace {

/// Over the columns that both have.
int compare_prefix(const Key& a, const Key& b) {
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    if (const int order = compare(a[i], b[i]); order != 0) {
      return order;
    }
  }
  return 0;
}

/// An unknown value is taken to have changed only if it was known before.
bool any_differs(const std::vector<int>& columns, const Values& before, const Values& after) {
  return std::ranges::any_of(columns, [&](int column) { return !(before[column] == after[column]); });
}

/// The first of [low, high) for which `is_before` is false.
template <typename Predicate>
std::int64_t partition_point(std::int64_t low, std::int64_t high, Predicate is_before) {
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

bool Index::Order::operator()(const Key& a, const Key& b) const {
  return a.size() == 1 && b.size() == 1 ? compare(a[0], b[0]) < 0 : compare_prefix(a, b) < 0;
}

bool Index::Order::operator()(const Key& key, const Edge& edge) const {
  const int order = compare_prefix(key, edge.prefix);
  return order < 0 || (order == 0 && edge.after);
}

Index::Index(const TableDef& table, const IndexDef& def, const ImplicitRows& rows)
    : table_{table},
      def_{def},
      rows_{rows},
      shape_{table, def.columns.empty() ? -1 : def.columns.front()},
      is_computed_{table.is_computed(def)},
      must_store_initial_rows_{!is_computed_ && table.is_searchable(def)} {}

Key Index::key_of(const Values& values) const {
  Key key;
  for (const int column : def_.columns) {
    key.push_back(values[column]);
  }
  return key;
}

bool Index::key_differs(const Values& before, const Values& after) const {
  return any_differs(def_.columns, before, after);
}

bool Index::is_affected(const Values& before, const Values& after) const {
  return key_differs(before, after) || any_differs(def_.other_columns, before, after);
}

Index::Entries* Index::stored_entries(const Key& key) {
  const auto search = [&] {
    const auto entry = stored_.find(key);
    return entry != stored_.end() ? &entry->second : nullptr;
  };
  return is_memoized(key) ? memo_.find(key[0].as_integer(), search) : search();
}

void Index::note_change(const Key& key) {
  if (key[0].is_integer()) {
    memo_.changed(key[0].as_integer(), stored_.size());
  }
}

void Index::insert(const Key& key, Tid tid) {
  // An index with no plain column is never searched.
  if (key.empty()) {
    return;
  }
  all_integers_ &= key[0].is_integer();
  Entries* tids = is_memoized(key) ? stored_entries(key) : nullptr;
  if (tids == nullptr) {
    tids = &stored_[key];
    note_change(key);
  }
  tids->insert(std::ranges::upper_bound(*tids, tid), tid);
}

void Index::erase(const Key& key, Tid tid) {
  Entries* tids = stored_entries(key);
  if (tids == nullptr) {
    return;
  }
  if (const auto found = std::ranges::lower_bound(*tids, tid); found != tids->end() && *found == tid) {
    tids->erase(found);
  }
  if (tids->empty()) {
    const auto erased = stored_.extract(stored_.find(key));
    note_change(erased.key());
  }
}

void Index::store_initial_rows() {
  if (!std::exchange(must_store_initial_rows_, false)) {
    return;
  }
  for (std::int64_t slot = 0; slot < rows_.run_starts().back(); ++slot) {
    if (const Tid tid = rows_.tid_of(slot); rows_.is_initial_row(tid)) {
      Key key;
      for (const int column : def_.columns) {
        key.push_back(rows_.column(tid, column));
      }
      insert(key, tid);
    }
  }
}

const Series* Index::series_of(std::size_t run) const {
  const RowRun& rows = table_.rows[run];
  return is_computed_ && !rows.vacuumed && rows.count > 0 ? &std::get<Series>(rows.columns[def_.columns.front()])
                                                          : nullptr;
}

/// A series takes the value `start + step * term`; keys ascend with the term.
Key Index::key_of_term(std::size_t run, std::int64_t term) const {
  const Series& series = *series_of(run);
  Key key{Datum::integer(series.start + series.step * term)};
  for (std::size_t i = 1; i < def_.columns.size(); ++i) {
    key.push_back(rows_.column(rows_.tid_of(rows_.run_starts()[run] + term - series.phase), def_.columns[i]));
  }
  return key;
}

std::pair<std::int64_t, std::int64_t> Index::terms_between(std::size_t run, const Edge& lower,
                                                           const Edge& upper) const {
  const Series& series = *series_of(run);
  const std::int64_t first = series.period != 0 ? 0 : series.phase / series.block;
  const std::int64_t end =
      series.period != 0 ? series.period : (table_.rows[run].count - 1 + series.phase) / series.block + 1;
  const auto first_beyond = [&](const Edge& edge) {
    std::int64_t low = first;
    std::int64_t high = end;
    // An integer bound is within a term of where division puts it.
    std::int64_t distance = 0;
    if (!edge.prefix.empty() && edge.prefix[0].is_integer() &&
        !__builtin_sub_overflow(edge.prefix[0].as_integer(), series.start, &distance)) {
      low = std::clamp(distance / series.step, first, end);
      high = std::min(low + 1, end);
    }
    return partition_point(low, high, [&](std::int64_t term) { return Order{}(key_of_term(run, term), edge); });
  };
  return {first_beyond(lower), first_beyond(upper)};
}

Index::Edge Index::edge_of(const KeyRange& range, bool upper) {
  Edge edge{range.equal, upper};
  if (const auto& bound = upper ? range.high : range.low) {
    edge.prefix.push_back(bound->value);
    edge.after = upper == bound->inclusive;
  } else if (upper && range.low) {
    edge = {range.equal, false};  // NULLs sort last, and satisfy no comparison.
    edge.prefix.emplace_back();
  }
  return edge;
}

/// The common case of a scan along a serial key, where no other key can lie between neighbours.
bool Index::next_integer_follows(const Key& key, const KeyRange& range) const {
  const Series* series = table_.rows.size() == 1 ? series_of(0) : nullptr;
  if (series == nullptr || series->step != 1 || series->period != 0 || range.backward || !range.equal.empty() ||
      key.size() != 1 || !key[0].is_integer() || !all_integers_) {
    return false;
  }
  const std::int64_t value = key[0].as_integer();
  return value >= series->at(0) && value < series->at(table_.rows[0].count - 1) &&
         (!range.high || compare(Datum::integer(value + 1), range.high->value) < 0);
}

std::optional<Key> Index::next_key(const KeyRange& range, const Key* previous) {
  store_initial_rows();
  if (previous != nullptr && next_integer_follows(*previous, range)) {
    return Key{Datum::integer(previous->front().as_integer() + 1)};
  }
  const Edge lower = previous != nullptr && !range.backward ? Edge{*previous, true} : edge_of(range, false);
  const Edge upper = previous != nullptr && range.backward ? Edge{*previous, false} : edge_of(range, true);
  std::optional<Key> best;
  const auto offer = [&](const Key& key) {
    const bool is_within = !Order{}(key, lower) && Order{}(key, upper);
    if (is_within && (!best || (range.backward ? Order{}(*best, key) : Order{}(key, *best)))) {
      best = key;
    }
  };
  const auto entry = stored_.lower_bound(range.backward ? upper : lower);
  if (entry != (range.backward ? stored_.begin() : stored_.end())) {
    offer((range.backward ? std::prev(entry) : entry)->first);
  }
  for (std::size_t run = 0; is_computed_ && run < table_.rows.size(); ++run) {
    if (series_of(run) != nullptr) {
      if (const auto [first, end] = terms_between(run, lower, upper); first < end) {
        offer(key_of_term(run, range.backward ? end - 1 : first));
      }
    }
  }
  return best;
}

Key Index::leap(const KeyRange& range, const Key& from, const Key& to) const {
  const Edge lower = range.backward ? Edge{to, false} : Edge{from, true};
  const Edge upper = range.backward ? Edge{from, false} : Edge{to, true};
  const auto stored = stored_.lower_bound(lower);
  int runs_between = stored != stored_.end() && Order{}(stored->first, upper) ? 1 : 0;
  Key before_to = from;
  for (std::size_t run = 0; run < table_.rows.size(); ++run) {
    if (series_of(run) != nullptr) {
      const auto [first, end] = terms_between(run, lower, upper);
      runs_between += first < end ? 1 : 0;
      // It stops short of `to`, whose key may go on past the stretch.
      if (end - first > 1) {
        before_to = key_of_term(run, range.backward ? first + 1 : end - 2);
      }
    }
  }
  return runs_between == 1 ? before_to : from;
}

void Index::collect_computed(std::size_t run, const Key& key, std::int64_t from_slot, std::size_t limit,
                             Tids& tids) const {
  const Series& series = *series_of(run);
  std::int64_t distance = 0;
  std::int64_t term = 0;
  if (key.size() == 1 && key[0].is_integer()) {
    if (__builtin_sub_overflow(key[0].as_integer(), series.start, &distance) || distance < 0 ||
        distance % series.step != 0) {
      return;
    }
    term = distance / series.step;
  } else if (const auto [first, end] = terms_between(run, {key, false}, {key, true}); first < end) {
    term = first;
  } else {
    return;
  }
  // Counting from row -phase, the term fills one block in every period.
  const std::int64_t origin = rows_.run_starts()[run] - series.phase;
  const std::int64_t from = std::max(from_slot - origin, series.phase);
  const std::int64_t end = table_.rows[run].count + series.phase;
  if (term > (end - 1) / series.block || (series.period != 0 && term >= series.period)) {
    return;
  }
  const std::int64_t stride = series.period != 0 ? series.period * series.block : end;
  for (std::int64_t start = term * series.block + (series.period != 0 ? from / stride * stride : 0); start < end;
       start += stride) {
    for (std::int64_t n = std::max(start, from); n < std::min(start + series.block, end); ++n) {
      if (limit-- == 0) {
        return;
      }
      tids.push_back(rows_.tid_of(origin + n));
    }
  }
}

void Index::collect(const Key& key, std::optional<Tid> after, std::size_t limit, Tids& tids) {
  store_initial_rows();
  // An offset past the initial rows of a page comes before the next page's first slot.
  const std::int64_t from_slot = after ? std::min(rows_.slot_of(*after) + 1, rows_.slot_of({after->block + 1, 0})) : 0;
  for (std::size_t run = 0; is_computed_ && run < table_.rows.size(); ++run) {
    if (series_of(run) != nullptr) {
      collect_computed(run, key, from_slot, limit, tids);
    }
  }
  if (const Entries* entries = stored_entries(key)) {
    const Entries& stored = *entries;
    const auto first = after ? std::ranges::upper_bound(stored, *after) : stored.begin();
    tids.insert(tids.end(), first,
                first + static_cast<std::ptrdiff_t>(std::min<std::size_t>(limit, stored.end() - first)));
    if (!std::ranges::is_sorted(tids)) {
      std::ranges::sort(tids);
    }
  }
  if (tids.size() > limit) {
    tids.resize(limit);
  }
}

std::pair<std::int64_t, std::int64_t> Index::consecutive_slots(const KeyRange& range, std::size_t run) const {
  const Series* series = series_of(run);
  if (series == nullptr || series->period != 0) {
    return {0, 0};
  }
  const auto [first, end] = terms_between(run, edge_of(range, false), edge_of(range, true));
  const auto slot_of_term = [&](std::int64_t term) {
    return rows_.run_starts()[run] +
           std::clamp<std::int64_t>(term * series->block - series->phase, 0, table_.rows[run].count);
  };
  return {slot_of_term(first), slot_of_term(end)};
}

}  // namespace xactsim::postgres

#include "xactsim/postgres/heap/index.hpp"

#include <algorithm>

namespace xactsim::postgres {
namespace {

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

void Index::insert(const Key& key, Tid tid) {
  // An index with no plain column is never searched.
  if (!key.empty()) {
    stored_.insert(key, tid);
  }
  if (dead_start_ && !Order{}(dead_start_->last, key)) {
    dead_start_.reset();
  }
}

void Index::erase(const Key& key, Tid tid) {
  if (!stored_.erase(key, tid)) {
    return;
  }
  // Where new entries still arrive, _bt_simpledel_pass() removes the killed ones before their leaf would split.
  Tids others;
  collect(key, std::nullopt, 1, others);
  if (!others.empty() || shape_.is_last(shape_.leaf_of(key[0]))) {
    shape_.remove();
    return;
  }
  ++killed_count_;
  killed_.add(key, [this](const Key& low, const Key& high) {
    const std::optional<Key> next = next_key({}, &low);
    return !next || !Order{}(*next, high);
  });
}

void Index::clean_up(const std::function<bool(Tid)>& is_dead) {
  shape_.remove(stored_.erase_if(is_dead) + std::exchange(killed_count_, 0));
  killed_.clear();
  // Computed entries stay, though their leaves are gone.
  const std::optional<DeadStart> dead = std::exchange(dead_start_, std::nullopt);
  if (const std::optional<Key> first =
          must_store_initial_rows_ ? std::nullopt : next_key({}, dead ? &dead->last : nullptr)) {
    shape_.start_at(first->front());
  }
}

double Index::killed_between(const KeyRange& range, const Key* previous, const Key* next) const {
  if (killed_.empty()) {
    return 0;
  }
  const Key* low = range.backward ? next : previous;
  const Key* high = range.backward ? previous : next;
  return killed_.count_between(low != nullptr ? Edge{*low, true} : edge_of(range, false),
                               high != nullptr ? Edge{*high, false} : edge_of(range, true));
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
      ++stored_initial_rows_;
      if (simulator_ != nullptr) {
        simulator_->beat();
      }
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

bool Index::step_quickly(const KeyRange& range, Key& key) const {
  if (range.backward || !range.equal.empty() || key.size() != 1 || !key[0].is_integer() ||
      !stored_.are_all_integers()) {
    return false;
  }
  const std::int64_t value = key[0].as_integer();
  std::optional<std::int64_t> next;
  if (!is_computed_ || rows_.run_starts().back() == 0) {
    next = stored_.first_after(value);
  } else if (const Series* series = table_.rows.size() == 1 ? series_of(0) : nullptr;
             series != nullptr && series->step == 1 && series->period == 0 && value >= series->at(0)) {
    // Along a serial key, no other can lie between neighbours.
    next = value < series->at(table_.rows[0].count - 1) ? value + 1 : stored_.first_after(value);
  }
  if (!next || (*next > value + 1 && !killed_.empty()) ||
      (range.high && compare(Datum::integer(*next), range.high->value) >= 0)) {
    return false;
  }
  key[0] = Datum::integer(*next);
  return true;
}

std::optional<Key> Index::next_key(const KeyRange& range, const Key* previous) {
  store_initial_rows();
  const Edge lower = previous != nullptr && !range.backward ? Edge{*previous, true} : edge_of(range, false);
  const Edge upper = previous != nullptr && range.backward ? Edge{*previous, false} : edge_of(range, true);
  std::optional<Key> best;
  const auto offer = [&](const Key& key) {
    const bool is_within = !Order{}(key, lower) && Order{}(key, upper);
    if (is_within && (!best || (range.backward ? Order{}(*best, key) : Order{}(key, *best)))) {
      best = key;
    }
  };
  if (const std::optional<Key> stored = range.backward ? stored_.last_before(upper) : stored_.first_after(lower)) {
    offer(*stored);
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
  const std::optional<Key> stored = stored_.first_after(lower);
  int runs_between = stored && Order{}(*stored, upper) ? 1 : 0;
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
  const bool has_computed = !tids.empty();
  stored_.collect(key, after, limit, tids);
  if (has_computed && !std::ranges::is_sorted(tids)) {
    std::ranges::sort(tids);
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

#include "xactsim/sql/query/row_buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace xactsim::pgsql {
namespace {

class Accumulator {
 public:
  using Kind = Aggregate::Kind;

  void add(const Aggregate& aggregate, const Datum& value) {
    if (value.is_null() || (aggregate.distinct && !seen_.insert({value}).second)) {
      return;
    }

    if (aggregate.kind == Kind::kArray) {
      elements_.push_back(value);
    } else if (aggregate.kind != Kind::kCount) {
      state_ = count_ == 0 ? value : combined_with(aggregate.kind, value);
    }
    ++count_;
  }

  [[nodiscard]] Datum result(Kind kind) const {
    if (kind == Kind::kCount || count_ == 0) {
      return kind == Kind::kCount ? Datum::integer(count_) : Datum{};
    }
    if (kind == Kind::kAvg && state_.is_number()) {
      return Datum::real(state_.as_real() / static_cast<double>(count_));
    }
    return kind == Kind::kArray ? make_array(elements_) : kind == Kind::kOther ? Datum::unknown() : state_;
  }

  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] std::size_t values_kept() const { return std::max(elements_.size(), seen_.size()); }

 private:
  [[nodiscard]] Datum combined_with(Kind kind, const Datum& value) const {
    if (is_vague(state_) || is_vague(value) || kind == Kind::kOther) {
      return Datum::unknown();
    }
    if (kind == Kind::kSum || kind == Kind::kAvg) {
      return add_numbers(std::array{state_, value});
    }
    const bool keeps_least = kind == Kind::kMin || kind == Kind::kBoolAnd;
    return (compare_values(value, state_) < 0) == keeps_least ? value : state_;
  }

  Datum state_;
  std::int64_t count_ = 0;
  std::vector<Datum> elements_;
  std::set<std::vector<Datum>, RowOrder> seen_;
};

bool sorts_before(const std::vector<SortKey>& keys, const std::vector<Datum>& a, const std::vector<Datum>& b) {
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (a[i].is_null() != b[i].is_null()) {
      return a[i].is_null() == keys[i].nulls_first;
    }
    if (const int order = compare(a[i], b[i]); order != 0) {
      return (order < 0) != keys[i].descending;
    }
  }
  return false;
}

std::int64_t bytes_in_real_sort(const std::vector<Datum>& row) {
  constexpr std::int64_t kBytesOfEntry = 56;
  constexpr std::int64_t kBytesOfNumber = 8;
  std::int64_t bytes = kBytesOfEntry;
  for (const Datum& value : row) {
    bytes += value.type() == Datum::Type::text ? std::ssize(value.as_text()) : kBytesOfNumber;
  }
  return bytes;
}

}  // namespace

void check_buffered(const Query& query, std::size_t rows) {
  constexpr std::size_t kMaxBufferedRows = 5'000'000;
  if (rows > kMaxBufferedRows) {
    refuse(
        query.where.file, query.where.line,
        fmt::format("this query sorts or groups over {} rows; give it an index or a narrower WHERE", kMaxBufferedRows));
  }
}

bool RowOrder::operator()(const std::vector<Datum>& a, const std::vector<Datum>& b) const {
  return std::ranges::lexicographical_compare(a, b, [](const Datum& x, const Datum& y) { return compare(x, y) < 0; });
}

Task<std::vector<Datum>> values_of(Frame& frame, const std::vector<Expr>& exprs) {
  std::vector<Datum> values;
  values.reserve(exprs.size());
  for (const Expr& expr : exprs) {
    co_await settle(frame, expr);
    values.push_back(evaluate(expr, frame));
  }
  co_return values;
}

RowBuffer::Saved RowBuffer::save() {
  Saved row;
  for (std::size_t i = 0; i < query_.from.size(); ++i) {
    for (const ColumnLoad& load : query_.from[i].loads) {
      row.slots.push_back(frame_.slots[load.slot]);
    }
    row.tids.insert(row.tids.end(), query_.locks_rows ? 1 : 0, {join_.tid(i), join_.member(i)});
  }
  for (const Aggregate& aggregate : query_.aggregates) {
    row.slots.push_back(frame_.slots[aggregate.slot]);
  }
  return row;
}

void RowBuffer::restore(const Saved& row) {
  auto value = row.slots.begin();
  for (std::size_t i = 0; i < query_.from.size(); ++i) {
    for (const ColumnLoad& load : query_.from[i].loads) {
      frame_.slots[load.slot] = *value++;
    }
    join_.tid(i) = query_.locks_rows ? row.tids[i].first : std::nullopt;
    join_.member(i) = query_.locks_rows ? row.tids[i].second : nullptr;
  }
  for (const Aggregate& aggregate : query_.aggregates) {
    frame_.slots[aggregate.slot] = *value++;
  }
}

Task<> RowBuffer::keep_current() {
  check_buffered(query_, rows_.size() + 1);
  Saved row = save();
  for (const SortKey& key : query_.order_by) {
    co_await settle(frame_, key.value);
    row.sort_keys.push_back(evaluate(key.value, frame_));
  }
  rows_.push_back(std::move(row));
}

Task<> RowBuffer::group() {
  struct Group {
    Saved first_row;
    std::vector<Accumulator> accumulators;
  };
  std::map<std::vector<Datum>, Group, RowOrder> groups;
  const auto group_for = [&](std::vector<Datum> key) {
    const auto [entry, is_new] = groups.try_emplace(std::move(key));
    if (is_new) {
      check_buffered(query_, groups.size());
      entry->second = {save(), std::vector<Accumulator>(query_.aggregates.size())};
    }
    return &entry->second;
  };
  Group* current = query_.group_by.empty() ? group_for({}) : nullptr;
  for (bool found = co_await join_.next(); found; found = co_await join_.next()) {
    if (!query_.group_by.empty()) {
      std::vector<Datum> key = co_await values_of(frame_, query_.group_by);
      current = group_for(std::move(key));
    }
    for (std::size_t i = 0; i < query_.aggregates.size(); ++i) {
      co_await settle(frame_, query_.aggregates[i].argument);
      current->accumulators[i].add(query_.aggregates[i], evaluate(query_.aggregates[i].argument, frame_));
      check_buffered(query_, current->accumulators[i].values_kept());
    }
    if (query_.first_row_decides && !current->accumulators[0].empty()) {
      break;
    }
  }
  for (const auto& entry : groups) {
    restore(entry.second.first_row);
    for (std::size_t i = 0; i < query_.aggregates.size(); ++i) {
      frame_.slots[query_.aggregates[i].slot] = entry.second.accumulators[i].result(query_.aggregates[i].kind);
    }
    bool is_kept = true;
    if (query_.having) {
      is_kept = co_await holds(frame_, *query_.having);
    }
    if (is_kept) {
      co_await keep_current();
    }
  }
}

Task<> RowBuffer::fill() {
  if (query_.grouped) {
    co_await group();
  } else {
    for (bool found = co_await join_.next(); found; found = co_await join_.next()) {
      co_await keep_current();
    }
  }
  frame_.backend.charge(Cost::row, std::ssize(rows_));
  if (!query_.limit && !rows_.empty()) {  // With a LIMIT, a real sort keeps only the rows that it returns.
    std::int64_t& most = frame_.backend.blame->most_sorted_bytes;
    most = std::max(most, std::ssize(rows_) * bytes_in_real_sort(rows_.front().slots));
  }
  std::ranges::stable_sort(
      rows_, [&](const Saved& a, const Saved& b) { return sorts_before(query_.order_by, a.sort_keys, b.sort_keys); });
}

bool RowBuffer::next() {
  if (position_ == rows_.size()) {
    return false;
  }
  restore(rows_[position_++]);
  return true;
}

}  // namespace xactsim::pgsql

#include <algorithm>
#include <cmath>

#include "xactsim/sql/query/join.hpp"

namespace xactsim::pgsql {
namespace {

/// A value as the index holds it; null if no entry can equal it.
Datum as_key(const Datum& value, ValueType type) {
  if (type == ValueType::kInteger && value.type() == Datum::Type::real &&
      std::trunc(value.as_real()) != value.as_real()) {
    return {};
  }
  return convert(value, type);
}

/// False if no row can be within it.
bool set_bound(const KeyBound& bound, const Datum& value, ValueType type, bool is_lower,
               std::optional<postgres::KeyRange::Bound>& result) {
  if (value.is_null()) {
    return false;
  }
  if (const Datum key = as_key(value, type); !key.is_null()) {
    result = {key, bound.inclusive};
  } else {
    result = {convert(Datum::real(is_lower ? std::ceil(value.as_real()) : std::floor(value.as_real())), type), true};
  }
  return true;
}

/// A `ctid` as an integer that sorts as it does, and back.
Datum tid_as_key(const Datum& text) {
  std::vector<Datum> parts;
  std::string numbers = to_text(text);
  std::erase_if(numbers, [](char c) { return c == '(' || c == ')'; });
  append_elements(Datum::text(numbers), parts);
  if (parts.size() != 2 || !parts[0].is_integer() || !parts[1].is_integer()) {
    throw postgres::SqlError{"22P02", "invalid input syntax for type tid: \"" + to_text(text) + "\""};
  }
  return Datum::integer(std::int64_t{static_cast<postgres::BlockNumber>(parts[0].as_integer())} << 16 |
                        static_cast<postgres::OffsetNumber>(parts[1].as_integer() - 1));
}

postgres::Tid key_as_tid(const Datum& key) {
  return {static_cast<postgres::BlockNumber>(key.as_integer() >> 16),
          static_cast<postgres::OffsetNumber>(key.as_integer())};
}

/// Drops nulls and repeats, and puts the first last.
void arrange_members(std::vector<Datum>& members) {
  std::erase_if(members, [](const Datum& member) { return member.is_null(); });
  std::ranges::sort(members, [](const Datum& a, const Datum& b) { return compare(a, b) > 0; });
  members.erase(std::unique(members.begin(), members.end()), members.end());
}

/// The index that assumed rows are read through: a unique one if there is one.
std::optional<std::size_t> sampling_index(const Table& table) {
  std::optional<std::size_t> best;
  for (std::size_t i = 0; i < table.indexes.size(); ++i) {
    if (table.indexes[i].searchable &&
        (!best || (table.storage.indexes[i].unique && !table.storage.indexes[*best].unique))) {
      best = i;
    }
  }
  return best;
}

}  // namespace

void TableReader::open(Frame& frame, const Source& source) {
  table = &open_table(frame, *source.table);
  alternatives_ = source.path.alternatives;
  seen_.reset();
  if (alternatives_.empty()) {
    open_path(frame, source, source.path);
  } else {
    seen_.emplace();
    open_path(frame, source, alternatives_.front());
    alternatives_ = alternatives_.subspan(1);
  }
}

void TableReader::open_path(Frame& frame, const Source& source, const AccessPath& path) {
  scan.reset();
  members_.clear();
  fallback_.reset();
  rows_left = -1;
  rows_to_skip_ = 0;
  if (path.index) {
    open_index(frame, source, path);
  } else if (path.by_tid) {
    index_ = -1;
    list_members(*path.members, frame, members_);
    for (Datum& member : members_) {
      if (is_vague(member)) {
        warn_once(frame, &path, "a ctid here is a value that the model does not compute; assumed to match no row");
      }
      member = member.is_null() || is_vague(member) ? Datum{} : tid_as_key(member);
    }
    arrange_members(members_);
  } else if (!path.assumed_rows) {
    scan.emplace(frame.backend, *table, *frame.snapshot);
  } else {
    for (const Expr& expr : path.assumed_from) {
      const Datum value = evaluate(expr, frame);
      fallback_ = value.is_unknown() ? fallback_ : hash_value(value, fallback_.value_or(0));
    }
    start_sample(frame, source, *path.assumed_rows);
  }
}

void TableReader::open_index(Frame& frame, const Source& source, const AccessPath& path) {
  index_ = static_cast<int>(*path.index);
  const std::vector<int>& columns = source.table->storage.indexes[*path.index].columns;
  const auto type_at = [&](std::size_t i) { return source.table->columns[columns[i]].type.value; };
  postgres::KeyRange range{.backward = path.backward};
  bool is_unknown = false;
  bool is_possible = true;
  for (const Expr& expr : path.equal) {
    const Datum& key = range.equal.emplace_back(as_key(evaluate(expr, frame), type_at(range.equal.size())));
    is_unknown = is_unknown || key.is_unknown();
    is_possible = is_possible && !key.is_null();
    if (path.assumed_rows && !is_stand_in(key)) {
      fallback_ = hash_value(key, fallback_.value_or(0));
    }
  }
  for (const bool is_lower : {true, false}) {
    if (const std::optional<KeyBound>& bound = is_lower ? path.lower : path.upper) {
      const Datum value = evaluate(bound->value, frame);
      is_unknown = is_unknown || is_vague(value);
      is_possible = set_bound(*bound, value, type_at(path.equal.size()), is_lower, is_lower ? range.low : range.high) &&
                    is_possible;
    }
  }
  if (path.members) {
    list_members(*path.members, frame, members_);
    for (Datum& member : members_) {
      member = as_key(member, type_at(path.equal.size()));
      is_unknown = is_unknown || member.is_unknown();
      fallback_ = path.assumed_rows && !is_stand_in(member) ? hash_value(member, fallback_.value_or(0)) : fallback_;
    }
    arrange_members(members_);
    prefix_ = range.equal;
  }
  if (!is_possible) {
    members_.clear();
    fallback_.reset();
  } else if (is_unknown) {
    warn_once(frame, &path, "a key here is a value that the model does not compute; assumed to match 1 row, at random");
    members_.clear();
    fallback_.reset();
    start_sample(frame, source, 1);
  } else if (!path.members) {
    scan.emplace(frame.backend, *table, *frame.snapshot, index_, std::move(range));
  }
}

bool TableReader::start_next_scan(Frame& frame, const Source& source) {
  if (members_.empty()) {
    scan.reset();
  }
  if (!members_.empty() && index_ < 0) {
    scan.emplace(frame.backend, *table, *frame.snapshot, key_as_tid(members_.back()));
    members_.pop_back();
  } else if (!members_.empty()) {
    postgres::KeyRange range{.equal = prefix_};
    range.equal.push_back(std::move(members_.back()));
    members_.pop_back();
    range.has_sequel = !members_.empty();
    if (scan) {
      scan->restart(std::move(range));
    } else {
      scan.emplace(frame.backend, *table, *frame.snapshot, index_, std::move(range));
    }
  } else if (fallback_) {
    warn_once(frame, &source,
              "the model does not know this key's values in the initial rows; assumed to match 1 of them");
    start_sample(frame, source, 1);
  } else if (!alternatives_.empty()) {
    open_path(frame, source, alternatives_.front());
    alternatives_ = alternatives_.subspan(1);
    return true;
  }
  return scan.has_value();
}

bool TableReader::takes_row() {
  fallback_.reset();
  if (rows_to_skip_ > 0) {
    --rows_to_skip_;
    return false;
  }
  rows_left -= rows_left > 0 ? 1 : 0;
  return !seen_ || seen_->insert(scan->tid()).second;
}

void TableReader::start_sample(Frame& frame, const Source& source, std::int64_t rows) {
  if ((fallback_.value_or(share.draw) >> 32) % share.count != share.place) {
    fallback_.reset();
    return;
  }
  const postgres::TableDef& storage = source.table->storage;
  const auto starts = static_cast<std::uint64_t>(std::max<std::int64_t>(storage.row_count() - rows + 1, 1));
  const auto first = static_cast<std::int64_t>((fallback_ ? *fallback_ : frame.executor.random()) % starts);
  fallback_.reset();
  rows_left = rows;
  const std::optional<std::size_t> index = sampling_index(*source.table);
  if (!index) {
    rows_to_skip_ = first;
    scan.emplace(frame.backend, *table, *frame.snapshot);
    return;
  }
  postgres::KeyRange range;
  if (Datum key = initial_value(storage.rows, storage.indexes[*index].columns[0], first); first > 0 && !key.is_null()) {
    range.low = {std::move(key)};
  }
  scan.emplace(frame.backend, *table, *frame.snapshot, static_cast<int>(*index), std::move(range));
}

}  // namespace xactsim::pgsql

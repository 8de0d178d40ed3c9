#include "xactsim/postgres/heap/catalog.hpp"

#include <algorithm>

namespace xactsim::postgres {

Datum value_in_row(const ColumnSource& source, std::int64_t n) {
  if (const auto* series = std::get_if<Series>(&source)) {
    return Datum::integer(series->at(n));
  }
  const auto* value = std::get_if<Datum>(&source);
  return value != nullptr ? *value : std::get<std::function<Datum(std::int64_t)>>(source)(n);
}

std::int64_t TableDef::row_count() const {
  std::int64_t count = 0;
  for (const RowRun& run : rows) {
    count += run.vacuumed ? 0 : run.count;
  }
  return count;
}

bool TableDef::is_computed(const IndexDef& index) const {
  // Every lookup visits every run, so many short runs are better stored.
  constexpr std::size_t kMaxRuns = 16;
  if (index.columns.empty() || (rows.size() > kMaxRuns && row_count() <= kMaxRowsOfStoredIndex)) {
    return false;
  }
  return std::all_of(rows.begin(), rows.end(), [&](const RowRun& run) {
    if (run.vacuumed || run.count == 0) {
      return true;
    }
    const auto* series = std::get_if<Series>(&run.columns[index.columns.front()]);
    return series != nullptr && (index.columns.size() == 1 || (series->block == 1 && series->period == 0));
  });
}

}  // namespace xactsim::postgres

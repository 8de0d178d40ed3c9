// The rows of a view, as psql, COPY or a spreadsheet saved them.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/app/import/counters/stats_source.hpp"

namespace xactsim::app::counters {

/// The names that one column goes by, in lower case.
using ColumnNames = std::initializer_list<std::string_view>;

/// Those of a column that says when a row was sampled.
inline const ColumnNames kTimeColumn{"ts",          "ash_time",     "sample_time",      "sampled_at",      "sample_ts",
                                     "captured_at", "collected_at", "snapshot_time",    "clock_timestamp", "now",
                                     "time",        "timestamp",    "current_timestamp"};

class ViewRows {
 public:
  /// The header is the first of the early lines that has all the `required` columns. `file` must outlive this.
  ViewRows(const StatsFile& file, std::initializer_list<ColumnNames> required);

  bool has_header() const { return !header_.empty(); }
  bool has(ColumnNames column) const { return place_of(column).has_value(); }

  /// Calls `visit` at each row. It passes over empty rows, repeats of the header, and psql's rules and footers.
  void for_each(const std::function<void()>& visit);

  // Cells of the current row. A column that is not there, or a null, is empty.
  std::string_view text(ColumnNames column) const;
  std::optional<double> number(ColumnNames column) const;
  /// Seconds since 1970, from such a number or from an ISO timestamp.
  std::optional<double> time(ColumnNames column) const;
  [[noreturn]] void fail(const std::string& message) const;

 private:
  std::optional<std::size_t> place_of(ColumnNames column) const;

  const StatsFile& file_;
  std::vector<std::string> header_;
  char separator_ = ',';
  std::size_t body_at_ = 0;
  int header_line_ = 0;
  std::vector<std::string> row_;
  int line_ = 0;
};

}  // namespace xactsim::app::counters

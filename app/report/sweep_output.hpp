#pragma once

#include <iosfwd>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "xactsim/app/text/json.hpp"
#include "xactsim/app/text/table.hpp"

namespace xactsim::app {

/// Prints a sweep's results as text, jsonl or csv. JSONL goes out at once; of the tables, only cells are kept.
class SweepOutput {
 public:
  SweepOutput(std::string format, std::ostream& out) : format_{std::move(format)}, out_{out} {}

  void add(const Json& result);
  void finish();

  std::size_t size() const { return csv_cells_.rows.size(); }
  /// A row for each point; a column for each key and for each number's path in a result.
  std::string csv() const;
  /// Each once.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  /// Rows by name of column. Most have the same names, which are kept once.
  struct Cells {
    std::string absent;
    Row header{};  ///< Every name that any row has.
    std::set<Row> layouts{};
    std::vector<std::pair<const Row*, Row>> rows{};

    void add(const Json& object);
    std::vector<Row> table() const;
  };

  std::string format_;
  std::ostream& out_;
  Cells csv_cells_{""};
  Cells text_cells_{"-"};
  std::vector<std::string> warnings_;
  bool has_given_doubt_ = false;
  bool has_unsteady_ = false;
};

}  // namespace xactsim::app

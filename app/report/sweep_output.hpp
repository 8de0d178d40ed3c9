#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

/// Prints a sweep's results as text, jsonl or csv. JSONL goes out at once; of the tables, only cells are kept.
class SweepOutput {
 public:
  SweepOutput(std::string format, std::ostream& out) : format_{std::move(format)}, out_{out} {}

  void add(const Json& result);
  void finish();

  std::size_t size() const { return csv_rows_.size(); }
  /// A row for each point; a column for each key and for each number's path in a result.
  std::string csv() const;
  /// Each once.
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  std::string format_;
  std::ostream& out_;
  std::vector<Json> csv_rows_;
  std::vector<Json> text_rows_;
  std::vector<std::string> warnings_;
  bool has_given_doubt_ = false;
};

}  // namespace xactsim::app

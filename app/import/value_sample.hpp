// What the values in one place of a statement were like, and pgbench's way of drawing more like them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "xactsim/app/import/statement.hpp"

namespace xactsim::app::logs {

/// Rounds to two significant digits, which is all that a number from a log may keep.
double blurred(double number);

/// Integers from `low` to `high`: a `zipfian_percent` of them Zipfian from `low` up, the rest uniform.
struct Distribution {
  std::int64_t low = 1;
  std::int64_t high = 1;
  int zipfian_percent = 0;
  double skew = 0;

  std::string expression() const;
};

class ValueSample {
 public:
  /// `room` is how many more values all samples together may keep.
  void add(const LoggedValue& value, std::size_t& room);

  LoggedValue::Kind kind() const { return kind_; }
  bool varies() const { return varies_; }
  /// Whether rows could be found by these values: numbers, identifiers, or parameters that were not logged.
  bool can_be_key() const;

  /// Text and very large numbers are renumbered from 1, keeping how often two draws agree.
  Distribution distribution() const;

  /// An SQL literal of the same kind that tells nothing of the values.
  std::string stand_in() const;

 private:
  LoggedValue::Kind kind_ = LoggedValue::Kind::kNull;
  bool varies_ = false;
  std::uint64_t count_ = 0;
  std::uint64_t first_hash_ = 0;
  double min_ = 0;
  double max_ = 0;
  double sum_ = 0;
  std::vector<std::uint64_t> reservoir_;
};

}  // namespace xactsim::app::logs

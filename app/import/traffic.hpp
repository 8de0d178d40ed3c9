// Groups a log's statements into transactions, and those into shapes, in bounded memory.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "xactsim/app/import/log_reader.hpp"
#include "xactsim/app/import/value_sample.hpp"

namespace xactsim::app::logs {

/// A transaction that stays open this long is a shape of its own, since it holds xmin back.
inline constexpr double kLongTransactionSeconds = 1;

/// Statements that differ only in their values.
struct Pattern {
  std::string text;
  std::vector<ValueSample> slots;
};

/// Transactions that run the same patterns in the same order.
struct Shape {
  std::vector<std::uint32_t> patterns;
  /// For each slot of each statement, in order, the first slot that always had the same value.
  std::vector<std::uint32_t> same_as;
  std::vector<double> pause_before_s;  ///< For each statement, summed over the transactions.
  std::int64_t count = 0;
  std::int64_t savepoints = 0;
  bool is_long = false;
  double open_s = 0;  ///< Summed.
  double first_start_s = 0;
  double last_end_s = 0;
};

struct Traffic {
  LogSummary log;
  std::vector<Pattern> patterns;
  std::vector<Shape> shapes;
  std::map<std::string, std::int64_t> statements_by_protocol;
  std::int64_t statements_left_out = 0;
  std::int64_t transactions_past_limits = 0;
  std::int64_t peak_sessions = 0;
  bool has_sessions = false;
  bool has_times = false;
  bool has_durations = false;
  bool only_slow_statements = true;  ///< As far as can be told, log_min_duration_statement was above 0.
  double span_s = 0;
  double mean_think_s = 0;  ///< Between a session's transactions.
};

/// Throws sim::InputError if the file cannot be read.
Traffic read_traffic(const std::vector<std::string>& paths);

}  // namespace xactsim::app::logs

// What happened in a stretch of time, in a form that can be added up and scaled.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "xactsim/postgres/table_stats.hpp"
#include "xactsim/tally/figures.hpp"
#include "xactsim/tally/histogram.hpp"

namespace xactsim::tally {

/// Counts are doubles because a sampled window stands for a fractional number of windows.
struct ScriptTally {
  double transactions = 0;
  double failed = 0;
  Histogram unhindered;  ///< The latencies of those that began on time, waited for no row and took one try.
  Histogram hindered;

  [[nodiscard]] Histogram latency() const;
  [[nodiscard]] Throughput throughput(sim::Duration length) const;
};

struct GroupTally {
  explicit GroupTally(std::size_t script_count) : scripts(script_count) {}

  void add_counts(const GroupTally& other, double weight = 1);
  void add_times(const GroupTally& other, double weight = 1);
  [[nodiscard]] ScriptTally all_scripts() const;
  /// Transactions that ended, well or badly.
  [[nodiscard]] double ended() const;

  std::vector<ScriptTally> scripts;
  std::map<std::string, double> failures;
  double retried = 0;
  double retries = 0;
  double caught = 0;
  double skipped = 0;
  double late = 0;
  double slept_s = 0;  ///< In the transactions that ended.
  double row_wait_s = 0;
  double own_s = 0;         ///< The rest of their time.
  double statements = 0;    ///< Those that they sent.
  double busy_s = 0;        ///< Time within transactions, summed over connections.
  sim::Duration longest{};  ///< Of the transactions that ended, less the sleeps in their scripts.
  Histogram schedule_lag;
  Histogram pool_wait;
  std::vector<postgres::RowCounts> rows;  ///< By table. It is not added up.
};

/// Testing a row version costs the host about as much as this many events.
inline constexpr double kEventsPerVersion = 0.25;

struct Span {
  sim::Duration length{};
  std::vector<GroupTally> groups;
  std::vector<ServerResult> servers;
  std::int64_t xid_range = 0;       ///< At its end.
  double steps = 0;                 ///< Events and statements: what simulating it cost.
  postgres::UpkeepStatus upkeep{};  ///< At its end.

  /// Appends the span that follows. Either may be empty.
  Span& operator+=(const Span& next);
};

}  // namespace xactsim::tally

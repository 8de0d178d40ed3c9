// How far a sampled run's figures may be from those of a run in full detail.
#pragma once

#include <optional>
#include <vector>

#include "xactsim/sampling/load.hpp"
#include "xactsim/tally/tally.hpp"

namespace xactsim::sampling {

using tally::GroupTally;
using tally::Histogram;
using tally::Interval;
using tally::LatencyMs;
using tally::SampledIntervals;
using tally::ServerIntervals;
using tally::Span;

/// Of one figure. It comes from how far each step is off the line through the two before, so a trend is not chance.
class Scatter {
 public:
  /// Takes the figure of each sampled step in order, and returns its variance.
  double next(double value);
  /// The load has changed, so the next step is not expected to be like the last.
  void note_change() { last_ = last_step_ = std::nullopt; }

 private:
  std::optional<double> last_;
  std::optional<double> last_step_;
};

/// For a distribution of times.
class TimesError {
 public:
  /// These were measured in full detail.
  void add_seen(const Histogram& seen) { seen_ += seen.count(); }
  void add_estimate(const Histogram& estimated);
  void note_change() { mean_.note_change(); }
  [[nodiscard]] std::optional<SampledIntervals::Times> intervals(const Histogram& total) const;

 private:
  Scatter mean_;
  double sum_variance_ = 0;
  double seen_ = 0;
};

/// For one group.
class GroupError {
 public:
  /// Takes each stretch of full detail.
  void add_detail(const GroupTally& seen);
  /// Takes each sampled step in order, with its window. It ends at `end`, from the start of the measured time.
  void add_estimate(const GroupTally& estimated, sim::Duration length, double window_tps, sim::Duration end,
                    const Load& load);
  void note_change();

  /// How far the windows' chance can have moved its count of transactions.
  [[nodiscard]] double count_margin() const;
  /// How far a backlog can have moved its latencies.
  [[nodiscard]] double backlog_margin_ms() const;
  [[nodiscard]] SampledIntervals intervals(const GroupTally& total, sim::Duration measured) const;
  /// For each step of the timeline, in which this is group number `group`.
  [[nodiscard]] std::vector<SampledIntervals::Range> tps_by_step(const std::vector<Interval>& timeline,
                                                                 std::size_t group) const;

 private:
  struct Window {
    double end_s;
    double estimated_s;
    double tps_variance;
  };

  void for_each_times(const GroupTally& tally, void (TimesError::*take)(const Histogram&));

  Scatter tps_;
  std::vector<Window> windows_;
  double at_limit_s_ = 0;
  TimesError latency_;
  TimesError schedule_lag_;
  TimesError pool_wait_;
  std::vector<TimesError> scripts_;
};

/// For each of a server's counters.
class ServerError {
 public:
  /// Takes each sampled step in order, in which `ran` was made into `estimated`.
  void add_estimate(const postgres::ServerStats& ran, const postgres::ServerStats& estimated, sim::Duration length);
  void note_change();
  [[nodiscard]] ServerIntervals intervals(const postgres::ServerStats& total, bool skipped_writes) const;

 private:
  struct Counter {
    Scatter rate;
    double variance = 0;
    bool is_estimated = false;
  };
  std::vector<Counter> counters_;
};

}  // namespace xactsim::sampling

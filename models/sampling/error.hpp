// How far a sampled run's figures may be from those of full detail by chance.
#pragma once

#include <optional>
#include <vector>

#include "xactsim/tally/tally.hpp"

namespace xactsim::sampling {

using tally::GroupTally;
using tally::Histogram;
using tally::Interval;
using tally::LatencyMs;
using tally::SampledIntervals;
using tally::ServerIntervals;
using tally::Span;

/// Of one figure. It comes from how far each window is off the line through the two before, so a trend is not chance.
class WindowScatter {
 public:
  /// Takes the figure of each stretch of full detail in order, and returns its variance.
  double next(double value);
  /// The load has changed, so the next stretch is not expected to be like the last.
  void note_change() { last_ = last_step_ = std::nullopt; }

 private:
  std::optional<double> last_;
  std::optional<double> last_step_;
};

/// For a distribution of times.
class TimesError {
 public:
  /// `seen` was measured, and stands for `estimated` more times.
  void add(const Histogram& seen, double estimated);
  void note_change();
  [[nodiscard]] std::optional<SampledIntervals::Times> intervals(const Histogram& total) const;

 private:
  WindowScatter mean_;
  WindowScatter square_;
  double sum_variance_ = 0;
  double squares_variance_ = 0;
  double squared_weights_ = 0;  ///< Summed over the measured times.
};

/// For one group.
class GroupError {
 public:
  /// What a stretch of full detail tells of the time around it.
  struct Reach {
    sim::Duration time{};
    bool gives_pace = false;
    bool keeps_rate = false;   ///< Then the count in that time is as uncertain as its Poisson schedule.
    bool is_at_limit = false;  ///< Of its rate, so that an error in its pace piles up as backlog.
  };

  /// Takes each stretch of full detail in order. It ends at `end`, from the start of the measured time.
  void add(const GroupTally& seen, sim::Duration length, sim::Duration end, Reach reach);
  void note_change();

  /// How far chance can have moved its count of transactions.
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

  WindowScatter tps_;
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
  /// Takes each stretch of full detail in order.
  void add(const postgres::ServerStats& seen, sim::Duration length);
  /// The last was a window, from which `ran` was made into `estimated`, for `time` around it.
  void add_estimate(const postgres::ServerStats& ran, const postgres::ServerStats& estimated, sim::Duration time);
  void note_change();

  [[nodiscard]] ServerIntervals intervals(const postgres::ServerStats& total) const;

 private:
  struct Counter {
    WindowScatter rate;
    double rate_variance = 0;
    double variance = 0;
    bool is_estimated = false;  ///< If not, it was counted between the windows too.
  };
  std::vector<Counter> counters_;
};

}  // namespace xactsim::sampling

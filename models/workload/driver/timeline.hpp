// Cuts the measured time into intervals.
#pragma once

#include <optional>
#include <vector>

#include "xactsim/workload/clients/tallies.hpp"
#include "xactsim/workload/experiment.hpp"

namespace xactsim::workload {

inline constexpr std::int64_t kMaxIntervals = 20'000;

/// Where the length of the run is not known beforehand, the step doubles whenever there are too many intervals.
class Timeline {
 public:
  /// Throws sim::InputError if there would be too many intervals.
  Timeline(const Experiment& experiment, std::optional<sim::Duration> duration);

  /// When the present interval ends, or else the present tenth of the duration, from the start of the measured time.
  [[nodiscard]] sim::Duration next_edge() const;

  /// Takes the spans in order. None may cross an edge.
  void add(const Span& span);

  [[nodiscard]] const Span& total() const { return total_; }
  std::vector<Interval> finish();

 private:
  void close_interval();
  /// For the span that has just ended.
  Interval announce(const Span& span);

  Monitor* monitor_;  ///< Null if intervals may yet be merged.
  std::optional<sim::Duration> duration_;
  sim::Duration step_;
  std::size_t most_spans_;
  Span total_;
  Span present_;
  std::vector<Span> spans_;  ///< Closed, but kept whole in case the step doubles.
  std::vector<Interval> intervals_;
};

}  // namespace xactsim::workload

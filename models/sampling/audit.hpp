// Works out a sampled run's intervals, and whether they are as narrow as sampling promises.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "xactsim/sampling/error.hpp"

namespace xactsim::sampling {

class Audit {
 public:
  explicit Audit(std::size_t groups) : groups_(groups) {}

  /// Takes each stretch of full detail.
  void add_detail(const Span& seen);
  /// Takes each sampled step in order, with its end in the measured time. Its `window` made `ran` into `estimated`.
  void add_estimate(const Span& ran, const Span& window, const Span& estimated, sim::Duration end,
                    std::span<const Load> loads);
  /// Says that the load has changed.
  void note_change();

  /// Whether chance may have moved some group's count too far.
  [[nodiscard]] bool needs_more_windows(const Span& total) const;
  /// How far a backlog may have moved the group's latencies, if that is too far, and otherwise 0.
  [[nodiscard]] double excess_latency_margin_ms(std::size_t group, const Span& total) const;
  void add_intervals(tally::SamplingReport& report, const Span& total, const std::vector<Interval>& timeline,
                     bool skipped_writes) const;

 private:
  std::vector<GroupError> groups_;
  std::array<ServerError, 2> servers_;
};

}  // namespace xactsim::sampling

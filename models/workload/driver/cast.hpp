// The part that each group plays in a run, and whether the parts fit together.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <vector>

#include "xactsim/workload/experiment.hpp"

namespace xactsim::workload {

/// Of simulated time in all. It keeps every sum of times within the clock's range.
inline constexpr std::chrono::hours kLongestRun{24 * 30};

struct Part {
  std::optional<std::size_t> after;
  bool set_up = false;    ///< Time zero waits until it is ready.
  bool ends_run = false;  ///< A run with no duration waits until it is done.
};

/// One for each group. Throws sim::InputError for a cycle, a name that no group has, or a run with no end.
std::vector<Part> cast_parts(const Experiment& experiment);

/// Whether the run ends when its groups have done their transactions.
bool counts_transactions(const Experiment& experiment);
/// Whether it finds its own warm-up and length, which takes a group that would go on for ever.
bool seeks_duration(const Experiment& experiment);

/// From time zero until it may begin to measure.
sim::Duration least_warmup(const Experiment& experiment);

sim::Duration greatest_age(const Experiment& experiment);
bool may_sample_measured_time(const Experiment& experiment);

}  // namespace xactsim::workload

// Runs a sweep's points on many threads, and hands their results over in order.
#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <optional>

#include "xactsim/app/study/measure.hpp"
#include "xactsim/app/study/sweep_plan.hpp"

namespace xactsim::app {

struct SweepOptions {
  Repeats repeats;
  Shard shard;
  int jobs = 1;
  std::optional<std::filesystem::path> folder;  ///< Takes each point, and gives back those that it already has.
  bool show_progress = false;
};

/// Reports each failing point on `log` and goes on. Returns how many failed.
/// Throws sim::InputError if no point is valid, or if the folder cannot be used.
std::size_t run_sweep(const Scenario& base, const SweepPlan& plan, const SweepOptions& options, std::ostream& log,
                      const std::function<void(const Json&)>& on_result);

}  // namespace xactsim::app

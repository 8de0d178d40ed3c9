// Finds where a curve breaks, given a way to measure it at any value. It knows nothing of scenarios.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "xactsim/app/answers/trial.hpp"

namespace xactsim::app {

struct CliffSearch {
  std::vector<double> grid;  ///< Ascending: where to look first.
  double unit = 1;           ///< Values in between are multiples of it.
  Metric metric = Metric::kTps;
  /// Repeat 0 is the curve that is searched, and each later one has another seed.
  std::function<std::vector<Score>(const std::vector<double>& values, std::uint64_t repeat)> measure;
};

struct Cliff {
  double last_good = 0;
  double first_bad = 0;  ///< Below last_good if less is worse, as with buffers.
  bool sudden = false;   ///< A step between neighbouring values, and not a slope that has gone far enough.
};

struct CliffAnswer {
  std::optional<Cliff> cliff;
  std::map<double, Score> points;      ///< All that were measured on the first seed.
  std::vector<double> chance_steps{};  ///< The first bad value of each step in `points` that other seeds lack.
};

/// A step of 15% in TPS, or of a half in p99, between neighbouring values is a cliff if two more seeds have it
/// too. Without one, the curve breaks where TPS has halved or p99 has grown fivefold. TPS that falls only because
/// less is asked does not count.
CliffAnswer find_cliff(const CliffSearch& search);

}  // namespace xactsim::app

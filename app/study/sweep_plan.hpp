// The points of a sweep.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "xactsim/app/scenario/scenario.hpp"

namespace xactsim::app {

/// Every combination of the axes' values, the first axis varying slowest.
class SweepPlan {
 public:
  /// Throws sim::InputError past the limit of points.
  explicit SweepPlan(std::vector<Axis> axes);

  const std::vector<Axis>& axes() const { return axes_; }
  std::size_t size() const { return size_; }
  std::vector<Override> overrides_at(std::size_t index) const;
  /// KEY as typed -> value.
  Json point_at(std::size_t index) const;
  /// Such as "nsubx=8 strategy.subtrans=csn".
  std::string label_at(std::size_t index) const;

 private:
  std::vector<Axis> axes_;
  std::size_t size_ = 1;
};

/// Every `count`th point. Neighbouring points cost about the same, so this spreads the work evenly.
struct Shard {
  std::size_t first = 0;
  std::size_t count = 1;

  /// Reads I/N. 0/N is the same as N/N, so that job numbers may start from either 0 or 1.
  static Shard parse(const std::string& text);
  bool owns(std::size_t index) const { return index % count == first; }
};

}  // namespace xactsim::app

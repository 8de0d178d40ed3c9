// Percentiles of any number of times, in a few kilobytes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "xactsim/sim/time.hpp"
#include "xactsim/tally/figures.hpp"

namespace xactsim::tally {

/// Mean, deviation and maximum are exact.
class Histogram {
 public:
  /// Of a percentile, as a share of it.
  static constexpr double kPrecision = 0.004;

  void add(sim::Duration time);

  /// Adds each of the other's times as if it had occurred `weight` times.
  void merge(const Histogram& other, double weight = 1);

  [[nodiscard]] double count() const { return count_; }

  [[nodiscard]] double sum_ms() const { return sum_ms_; }
  /// Empty if nothing was added.
  [[nodiscard]] std::optional<LatencyMs> summary() const;
  /// Something must have been added.
  [[nodiscard]] double percentile_ms(double fraction) const;

 private:
  double& bucket(std::size_t index);

  std::size_t first_ = 0;  ///< The index of buckets_[0]: only the range in use is kept.
  std::vector<double> buckets_;
  double count_ = 0;
  double sum_ms_ = 0;
  double squares_ms_ = 0;
  sim::Duration least_ = sim::Duration::max();
  sim::Duration most_{};
};

}  // namespace xactsim::tally

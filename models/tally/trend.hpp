// What the means of consecutive batches of a run say of its drift and its noise.
#pragma once

#include <cstddef>
#include <span>

namespace xactsim::tally {

/// Few and long, so that neighbours are nearly independent (Schmeiser, 1982).
inline constexpr std::size_t kBatches = 10;

struct Trend {
  double first_half = 0;
  double second_half = 0;
  double margin = 0;        ///< Half the 95% interval of the mean, from the scatter that a drift does not explain.
  bool is_certain = false;  ///< Chance does not explain the slope, or a step between an early and a late part.
  bool goes_on = false;     ///< Nor does it explain the slope once the first batches are left out.

  [[nodiscard]] double mean() const { return (first_half + second_half) / 2; }
  /// From the first half to the second, as a share of the mean.
  [[nodiscard]] double shift() const;
};

/// Fewer than six batches show no trend.
Trend trend_of(std::span<const double> batches);

}  // namespace xactsim::tally

#pragma once

#include <span>

namespace xactsim::cli {

/// A mean with its 95% confidence interval, from Student's t.
struct Estimate {
  double mean = 0;
  double half_width = 0;  ///< 0 for fewer than two samples.
};

Estimate estimate_mean(std::span<const double> samples);

}  // namespace xactsim::cli

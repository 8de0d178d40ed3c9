#pragma once

#include <span>
#include <vector>

namespace xactsim::app {

/// A mean with its 95% confidence interval, from Student's t.
struct Estimate {
  double mean = 0;
  double half_width = 0;  ///< 0 for fewer than two samples.
};

Estimate estimate_mean(std::span<const double> samples);

/// Of at least one value.
double median(std::vector<double> values);

}  // namespace xactsim::app

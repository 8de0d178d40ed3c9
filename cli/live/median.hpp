#pragma once

#include <algorithm>
#include <vector>

namespace xactsim::cli::live {

/// Of at least one value.
inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace xactsim::cli::live

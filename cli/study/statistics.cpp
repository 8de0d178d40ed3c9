#include "xactsim/cli/study/statistics.hpp"

#include <array>
#include <cmath>
#include <numeric>

namespace xactsim::cli {
namespace {

/// The 97.5th percentile of Student's t: exact for few degrees of freedom, then Fisher's expansion
/// around the normal distribution's, which is within 0.1%.
double student_t_975(std::size_t freedom) {
  constexpr std::array kExact{12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.3060};
  if (freedom <= kExact.size()) {
    return kExact[freedom - 1];
  }
  const auto n = static_cast<double>(freedom);
  return 1.959964 + 2.372271 / n + 2.822499 / (n * n) + 2.555850 / (n * n * n);
}

}  // namespace

Estimate estimate_mean(std::span<const double> samples) {
  if (samples.size() < 2) {
    return {samples.empty() ? 0 : samples.front(), 0};
  }
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples) {
    squares += (sample - mean) * (sample - mean);
  }
  return {mean, student_t_975(samples.size() - 1) * std::sqrt(squares / (count - 1) / count)};
}

}  // namespace xactsim::cli

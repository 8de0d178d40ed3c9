#include "xactsim/tally/trend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace xactsim::tally {
namespace {

constexpr std::size_t kFewestBatches = 6;
// In standard errors. Ten independent batches pass either by chance once in about 200 runs.
constexpr double kCertainSlope = 4;
constexpr double kCertainStep = 5.5;
/// Student's t for ten batches.
constexpr double kDeviations = 2.26;

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double squares_of(std::span<const double> values) {
  const double mean = mean_of(values);
  return std::transform_reduce(values.begin(), values.end(), 0.0, std::plus{},
                               [mean](double value) { return (value - mean) * (value - mean); });
}

/// The part of squares_of() that a straight line explains.
double squares_of_line(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  double products = 0;
  for (std::size_t index = 0; index < values.size(); ++index) {
    products += (static_cast<double>(index) - (count - 1) / 2) * values[index];
  }
  return products * products / (count * (count * count - 1) / 12);
}

/// The same for the best step. As in White's MSER (1997), it is sought where the batches would be cut off.
double squares_of_step(std::span<const double> values) {
  double least = squares_of(values);
  for (std::size_t cut = 1; cut < values.size(); ++cut) {
    least = std::min(least, squares_of(values.first(cut)) + squares_of(values.subspan(cut)));
  }
  return squares_of(values) - least;
}

bool stands_out(std::span<const double> values, double explained, double errors) {
  const double rest = std::max(squares_of(values) - explained, 0.0) / static_cast<double>(values.size() - 2);
  return explained > errors * errors * rest;
}

}  // namespace

double Trend::shift() const { return mean() > 0 ? (second_half - first_half) / mean() : 0; }

Trend trend_of(std::span<const double> batches) {
  if (batches.size() < kFewestBatches) {
    return {};
  }
  const auto count = static_cast<double>(batches.size());
  const std::span<const double> later = batches.subspan(batches.size() * 3 / 10);
  const bool has_slope = stands_out(batches, squares_of_line(batches), kCertainSlope);
  const double scatter = std::max(squares_of(batches) - (has_slope ? squares_of_line(batches) : 0), 0.0);
  Trend trend{.first_half = mean_of(batches.first(batches.size() / 2)),
              .second_half = mean_of(batches.last(batches.size() / 2)),
              .margin = kDeviations * std::sqrt(scatter / (count - 1) / count),
              .is_certain = has_slope || stands_out(batches, squares_of_step(batches), kCertainStep)};
  trend.goes_on = trend.is_certain && stands_out(later, squares_of_line(later), kCertainSlope / 2) &&
                  (later.back() - later.front()) * trend.shift() > 0;
  return trend;
}

}  // namespace xactsim::tally

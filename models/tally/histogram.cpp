#include "xactsim/tally/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace xactsim::tally {
namespace {

// A double's exponent and first seven bits of mantissa, read as an integer, number 128 buckets for each doubling.
constexpr int kDroppedBits = 52 - 7;

double in_ms(sim::Duration time) { return static_cast<double>(time.count()) / 1e9; }

std::size_t bucket_of(sim::Duration time) {
  constexpr double kLeastMs = 1e-6;
  return std::bit_cast<std::uint64_t>(std::max(in_ms(time), kLeastMs)) >> kDroppedBits;
}

double middle_of_bucket(std::size_t index) {
  return std::bit_cast<double>((std::uint64_t{index} * 2 + 1) << (kDroppedBits - 1));
}

}  // namespace

double& Histogram::bucket(std::size_t index) {
  if (buckets_.empty()) {
    first_ = index;
  } else if (index < first_) {
    buckets_.insert(buckets_.begin(), first_ - index, 0.0);
    first_ = index;
  }
  if (index - first_ >= buckets_.size()) {
    buckets_.resize(index - first_ + 1);
  }
  return buckets_[index - first_];
}

void Histogram::add(sim::Duration time) {
  const double ms = in_ms(time);
  bucket(bucket_of(time)) += 1;
  count_ += 1;
  sum_ms_ += ms;
  squares_ms_ += ms * ms;
  least_ = std::min(least_, time);
  most_ = std::max(most_, time);
}

void Histogram::merge(const Histogram& other, double weight) {
  if (weight == 0) {
    return;
  }
  for (std::size_t index = 0; index < other.buckets_.size(); ++index) {
    bucket(other.first_ + index) += other.buckets_[index] * weight;
  }
  count_ += other.count_ * weight;
  sum_ms_ += other.sum_ms_ * weight;
  squares_ms_ += other.squares_ms_ * weight;
  least_ = std::min(least_, other.least_);
  most_ = std::max(most_, other.most_);
}

double Histogram::percentile_ms(double fraction) const {
  double seen = 0;
  std::size_t index = 0;
  while (index + 1 < buckets_.size() && (seen += buckets_[index]) < fraction * count_) {
    ++index;
  }
  return std::clamp(middle_of_bucket(first_ + index), in_ms(least_), in_ms(most_));
}

std::optional<LatencyMs> Histogram::summary() const {
  if (count_ == 0) {
    return std::nullopt;
  }
  const double mean = std::clamp(sum_ms_ / count_, in_ms(least_), in_ms(most_));
  return LatencyMs{.mean = mean,
                   .stddev = std::sqrt(std::max(squares_ms_ / count_ - mean * mean, 0.0)),
                   .p50 = percentile_ms(0.5),
                   .p95 = percentile_ms(0.95),
                   .p99 = percentile_ms(0.99),
                   .max = in_ms(most_)};
}

}  // namespace xactsim::tally

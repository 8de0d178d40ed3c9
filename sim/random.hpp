#pragma once

#include <cstdint>

#include "xactsim/sim/time.hpp"

namespace xactsim::sim {

/// One of many independent streams that follow from a seed; the same on every platform.
/// The engine is SplitMix64 (Steele, Lea and Flood, 2014), whose 8 bytes of state suit a stream for each client.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_{mix(mix(seed + kGamma) + stream)} {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() { return mix(state_ += kGamma); }

  /// In [0, 1).
  double uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }
  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high);
  double normal();
  /// 0 if `mean` is not positive.
  std::int64_t poisson(double mean);
  Duration exponential(Duration mean);

 private:
  static constexpr std::uint64_t kGamma = 0x9e3779b97f4a7c15;
  static constexpr std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace xactsim::sim

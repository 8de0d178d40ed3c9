#include "xactsim/workload/pgbench/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "xactsim/workload/pgbench/value.hpp"

namespace xactsim::workload::pgbench {
namespace {

std::int64_t values_between(std::int64_t low, std::int64_t high) {
  if (low > high) {
    throw ExpressionError{fmt::format("empty range given to random: {} is above {}", low, high)};
  }
  std::int64_t count = 0;
  if (__builtin_sub_overflow(high, low, &count) || __builtin_add_overflow(count, 1, &count)) {
    throw ExpressionError{"random range is too large"};
  }
  return count;
}

/// The value that lies `fraction`, in [0, 1), of the way through `count` values from `low`.
std::int64_t value_at(std::int64_t low, std::int64_t count, double fraction) {
  const auto offset = static_cast<std::uint64_t>(static_cast<double>(count) * fraction);
  return low + static_cast<std::int64_t>(std::min(offset, static_cast<std::uint64_t>(count - 1)));
}

}  // namespace

std::int64_t random_uniform(sim::Random& random, std::int64_t low, std::int64_t high) {
  return low + random.between(0, values_between(low, high) - 1);
}

std::int64_t random_exponential(sim::Random& random, std::int64_t low, std::int64_t high, double parameter) {
  const std::int64_t count = values_between(low, high);
  if (std::isnan(parameter) || parameter <= 0) {
    throw ExpressionError{fmt::format("random_exponential's parameter must be above 0, not {}", parameter)};
  }
  // The inverse of the distribution function, (1 - exp(-px)) / (1 - exp(-p)).
  return value_at(low, count, -std::log1p(random.uniform() * std::expm1(-parameter)) / parameter);
}

std::int64_t random_gaussian(sim::Random& random, std::int64_t low, std::int64_t high, double parameter) {
  const std::int64_t count = values_between(low, high);
  if (std::isnan(parameter) || parameter < 2) {
    throw ExpressionError{fmt::format("random_gaussian's parameter must be at least 2, not {}", parameter)};
  }
  while (true) {
    const double deviations = random.normal();
    if (std::abs(deviations) < parameter) {
      return value_at(low, count, 0.5 + deviations / parameter / 2);
    }
  }
}

// Rejection-inversion (Hörmann and Derflinger, 1996): invert the area under x^-skew, and keep a draw that falls
// within its rank's own weight. It takes about one try however near the skew is to 1.
std::int64_t random_zipfian(sim::Random& random, std::int64_t low, std::int64_t high, double skew) {
  const std::int64_t count = values_between(low, high);
  if (std::isnan(skew) || skew < 1.001 || skew > 1000) {
    throw ExpressionError{fmt::format("random_zipfian's parameter must be from 1.001 to 1000, not {}", skew)};
  }
  const double power = 1 - skew;
  const auto area_to = [power](double x) { return std::expm1(power * std::log(x)) / power; };
  const double first = area_to(1.5) - 1;
  const double last = area_to(static_cast<double>(count) + 0.5);
  while (true) {
    const double area = first + random.uniform() * (last - first);
    const double x = std::exp(std::log1p(std::max(power * area, -1.0)) / power);
    const double rank = std::clamp(std::round(x), 1.0, static_cast<double>(count));
    if (rank <= x || area >= area_to(rank + 0.5) - std::pow(rank, -skew)) {
      return low + static_cast<std::int64_t>(std::min<std::uint64_t>(static_cast<std::uint64_t>(rank), count) - 1);
    }
  }
}

// Austin Appleby's MurmurHash64A of one 8-byte block.
std::int64_t hash_murmur2(std::int64_t value, std::int64_t seed) {
  constexpr std::uint64_t kMultiplier = 0xc6a4a7935bd1e995;
  const auto fold = [](std::uint64_t bits) { return bits ^ (bits >> 47); };
  const std::uint64_t block = fold(static_cast<std::uint64_t>(value) * kMultiplier) * kMultiplier;
  const std::uint64_t state = (static_cast<std::uint64_t>(seed) ^ (8 * kMultiplier) ^ block) * kMultiplier;
  return static_cast<std::int64_t>(fold(fold(state) * kMultiplier));
}

// Fowler, Noll and Vo's FNV-1a over the value's bytes, lowest first.
std::int64_t hash_fnv1a(std::int64_t value, std::int64_t seed) {
  std::uint64_t state = 0xcbf29ce484222325 ^ static_cast<std::uint64_t>(seed);
  for (int shift = 0; shift < 64; shift += 8) {
    state = (state ^ ((static_cast<std::uint64_t>(value) >> shift) & 0xff)) * 0x100000001b3;
  }
  return static_cast<std::int64_t>(state);
}

// A Feistel network permutes the next power of four; applying it until the value is back in range permutes the range.
std::int64_t permute(std::int64_t value, std::int64_t size, std::int64_t seed) {
  if (size <= 0) {
    throw ExpressionError{fmt::format("permute's size must be above 0, not {}", size)};
  }
  const auto limit = static_cast<std::uint64_t>(size);
  const int half = static_cast<int>(std::bit_width(limit - 1) + 1) / 2;
  const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
  std::uint64_t bits = static_cast<std::uint64_t>(value) % limit;
  do {
    for (std::uint64_t round = 0; round < 4; ++round) {
      const std::uint64_t right = bits & mask;
      const auto noise = static_cast<std::uint64_t>(hash_murmur2(static_cast<std::int64_t>(right * 4 + round), seed));
      bits = (right << half) | ((bits >> half) ^ (noise & mask));
    }
  } while (bits >= limit);
  return static_cast<std::int64_t>(bits);
}

}  // namespace xactsim::workload::pgbench

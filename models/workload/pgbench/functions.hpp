// pgbench's random, hash and permutation functions. Bounds are inclusive; bad arguments throw ExpressionError.
#pragma once

#include <cstdint>

#include "xactsim/sim/random.hpp"

namespace xactsim::workload::pgbench {

std::int64_t random_uniform(sim::Random& random, std::int64_t low, std::int64_t high);

/// The density falls as exp(-parameter * x), with x from 0 at `low` to 1 at `high`.
std::int64_t random_exponential(sim::Random& random, std::int64_t low, std::int64_t high, double parameter);

/// A normal distribution cut at `parameter` deviations each side, and stretched over the range.
std::int64_t random_gaussian(sim::Random& random, std::int64_t low, std::int64_t high, double parameter);

/// The k-th value from `low` has weight k^-skew.
std::int64_t random_zipfian(sim::Random& random, std::int64_t low, std::int64_t high, double skew);

/// Both give the values that pgbench's give.
std::int64_t hash_murmur2(std::int64_t value, std::int64_t seed);
std::int64_t hash_fnv1a(std::int64_t value, std::int64_t seed);

/// A permutation of [0, size) chosen by `seed`, though not the one that pgbench would choose.
std::int64_t permute(std::int64_t value, std::int64_t size, std::int64_t seed);

}  // namespace xactsim::workload::pgbench

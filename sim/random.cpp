#include "xactsim/sim/random.hpp"

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <boost/random/uniform_int_distribution.hpp>

namespace xactsim::sim {

// Boost's distributions give the same values under every standard library; the standard ones do not.

std::int64_t Random::between(std::int64_t low, std::int64_t high) {
  return boost::random::uniform_int_distribution<std::int64_t>{low, high}(*this);
}

double Random::normal() { return boost::random::normal_distribution<double>{}(*this); }

std::int64_t Random::poisson(double mean) {
  return mean > 0 ? boost::random::poisson_distribution<std::int64_t>{mean}(*this) : 0;
}

Duration Random::exponential(Duration mean) {
  const double draw = boost::random::exponential_distribution<double>{}(*this);
  return Duration{static_cast<std::int64_t>(draw * static_cast<double>(mean.count()))};
}

}  // namespace xactsim::sim

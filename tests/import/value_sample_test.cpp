#include "xactsim/app/import/logs/value_sample.hpp"

#include <doctest/doctest.h>

#include <functional>

#include "xactsim/sim/random.hpp"

namespace {

using xactsim::app::logs::Distribution;

Distribution distribution_of(const std::function<std::string(xactsim::sim::Random&)>& draw) {
  xactsim::sim::Random random{1};
  xactsim::app::logs::ValueSample sample;
  std::size_t room = 10'000;
  for (int count = 0; count < 20'000; ++count) {
    sample.add(xactsim::app::logs::LoggedValue::of(draw(random)), room);
  }
  return sample.distribution();
}

}  // namespace

TEST_CASE("uniform keys come back uniform, over a range rounded outwards") {
  CHECK(distribution_of([](auto& random) { return std::to_string(random.between(1, 4321)); }).expression() ==
        "random(1, 4400)");
}

TEST_CASE("text keys are renumbered from 1 to about as many as there are") {
  const Distribution keys =
      distribution_of([](auto& random) { return "user" + std::to_string(random.between(1, 5000)); });
  CHECK(keys.low == 1);
  CHECK(static_cast<double>(keys.high) == doctest::Approx(5000).epsilon(0.15));
  CHECK(keys.zipfian_percent == 0);
}

TEST_CASE("a skew milder than pgbench's least becomes a blend with uniform keys") {
  // One key takes 5% of the draws, so two agree 0.25% of the time. At 1.001 they do 1.1% of the time: sqrt(0.25 / 1.1).
  const Distribution keys = distribution_of(
      [](auto& random) { return std::to_string(random.uniform() < 0.05 ? 1 : random.between(1, 100'000)); });
  CHECK(keys.skew == doctest::Approx(1.001));
  CHECK(keys.zipfian_percent == doctest::Approx(47).epsilon(0.2));
}

TEST_CASE("many equally warm keys do not become one very hot key") {
  const Distribution keys = distribution_of(
      [](auto& random) { return std::to_string(random.between(1, random.uniform() < 0.75 ? 100 : 10'000)); });
  CHECK(keys.zipfian_percent == 0);
  CHECK(keys.hot_percent == doctest::Approx(75).epsilon(0.1));
  CHECK(static_cast<double>(keys.hot_keys) == doctest::Approx(100).epsilon(0.15));
}

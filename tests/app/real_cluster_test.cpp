#include "xactsim/app/live/real_cluster.hpp"

#include <doctest/doctest.h>

namespace xactsim::app::live {
namespace {

TEST_CASE("a real run's warm-up is left out, unless the run had nothing else") {
  const RealGroup group{.transactions = 700, .tps = 700 / 3.5, .tps_by_second = {50, 150, 300}};
  CHECK(group.tps_after(0) == doctest::Approx(200));
  CHECK(group.tps_after(1) == doctest::Approx(650 / 2.5));
  CHECK(group.tps_after(2) == doctest::Approx(500 / 1.5));
  CHECK(group.tps_after(4) == doctest::Approx(200));
}

}  // namespace
}  // namespace xactsim::app::live

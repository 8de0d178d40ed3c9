#include "xactsim/app/live/line_probe.hpp"

#include <doctest/doctest.h>

namespace xactsim::app::live {
namespace {

TEST_CASE("calibration finds the costs of a simulated machine again") {
  constexpr double kAtomicNs = 3;
  std::vector<LockCycle> cycles;
  for (const double alone_ns : {20, 35, 100, 300}) {
    cycles.push_back({alone_ns, simulated_cycle_ns(alone_ns, 2, kAtomicNs, {100, 30})});
  }
  const LineCosts found = line_costs_for(cycles, 2, kAtomicNs);
  CHECK(found.request_ns == doctest::Approx(100).epsilon(0.15));
  CHECK(found.transfer_ns == doctest::Approx(30).epsilon(0.15));
}

}  // namespace
}  // namespace xactsim::app::live

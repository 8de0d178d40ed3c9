// Measures this machine, with no contended run of a server.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "xactsim/app/live/hardware_probes.hpp"
#include "xactsim/app/scenario/scenario.hpp"

namespace xactsim::app::live {

struct CalibrationOptions {
  std::string bindir;  ///< As Sandbox takes it.
  std::int64_t rounds = 7;
  std::function<void(std::int64_t round)> on_round;  ///< Called as each begins, counting from 1.
};

struct MeasuredMachine {
  Topology topology;
  std::vector<CostInForce> costs;  ///< All of them; those that this machine cannot show are the default profile's.
};

/// Throws sim::InputError if no server can be started.
MeasuredMachine calibrate_machine(const strategies::Registry& registry, const CalibrationOptions& options = {});

}  // namespace xactsim::app::live

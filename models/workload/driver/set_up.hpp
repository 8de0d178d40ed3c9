// All that happens before time zero.
#pragma once

#include <vector>

#include "xactsim/workload/driver/cast.hpp"
#include "xactsim/workload/driver/sampler.hpp"

namespace xactsim::workload {

/// The most transactions that really run to give a group its `age`, where they can't be skipped.
inline constexpr double kMostTransactionsToAge = 5e6;

struct SetUpOutcome {
  std::vector<std::string> warnings{};
  std::optional<sampling::Constraints> restart{};  ///< If there is one, time zero was not reached.
};

/// Runs the set-up groups until all are ready and of age, and the standby has caught up.
/// Throws sim::InputError if that will not happen.
SetUpOutcome run_to_time_zero(Testbed& testbed, const std::vector<Part>& parts,
                              const sampling::Constraints& constraints);

}  // namespace xactsim::workload

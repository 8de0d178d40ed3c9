// All that happens before time zero.
#pragma once

#include <vector>

#include "xactsim/workload/driver/cast.hpp"
#include "xactsim/workload/driver/testbed.hpp"

namespace xactsim::workload {

/// The most transactions that are fast-forwarded to give a group its `age`. None can be pruned meanwhile,
/// so each keeps some hundreds of bytes.
inline constexpr double kMostTransactionsToAge = 5e6;

/// Runs the set-up groups until all are ready and of age, and the standby has caught up. Returns warnings.
/// Throws sim::InputError if that will not happen.
std::vector<std::string> run_to_time_zero(Testbed& testbed, const std::vector<Part>& parts);

}  // namespace xactsim::workload

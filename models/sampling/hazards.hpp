// Decides from the scripts which groups can meet an event that windows may miss. Those must run all the time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "xactsim/sampling/group.hpp"
#include "xactsim/sampling/obstacle.hpp"

namespace xactsim::sampling {

/// A script or branch that has run this often in full detail has shown what it does.
inline constexpr std::int64_t kLeastPasses = 30;

/// For each group, why it may not be parked. One that is not running has no hazard, and causes none.
std::vector<std::optional<Obstacle>> hazards_of(std::span<const Group> groups);

}  // namespace xactsim::sampling

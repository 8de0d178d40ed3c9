// What sleeping and waking cost.
#pragma once

#include <map>
#include <span>

#include "xactsim/machine/costs.hpp"

namespace xactsim::app::live {

/// `cores` has one processor of each.
std::map<machine::Cost, double> probe_sleeps(std::span<const int> cores);

}  // namespace xactsim::app::live

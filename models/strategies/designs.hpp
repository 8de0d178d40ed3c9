#pragma once

#include "xactsim/strategies/registry.hpp"

namespace xactsim::strategies {

Design always_set_design();
Design minimized_design();
Design hash_based_design();
Design csn_design();

}  // namespace xactsim::strategies

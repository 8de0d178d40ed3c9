// Reads off a group's scripts what sampling must know before it may skip the group.
#pragma once

#include "xactsim/sampling/group.hpp"
#include "xactsim/workload/clients/group_plan.hpp"

namespace xactsim::workload {

sampling::Conduct conduct_of(const GroupPlan& plan, const postgres::ClusterConfig& cluster);

}  // namespace xactsim::workload

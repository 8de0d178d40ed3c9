// What a result says of how it was sampled.
#pragma once

#include "xactsim/app/text/json.hpp"
#include "xactsim/postgres/config.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

/// Null if all of the run was in full detail.
Json sampling_json(const workload::Result& result, const postgres::ClusterConfig& cluster);

}  // namespace xactsim::app

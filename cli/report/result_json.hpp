#pragma once

#include "xactsim/cli/scenario/scenario.hpp"
#include "xactsim/workload/clients/result.hpp"

namespace xactsim::cli {

/// The result as docs/results.md describes it. Text, CSV and plots are all made from this.
Json result_json(const Scenario& scenario, const workload::Result& result);

}  // namespace xactsim::cli

#pragma once

#include <string>
#include <vector>

#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

/// A clause for each mechanism or setting that the model lacks and that could change this run's answer. Those that one
/// statement asks for, such as TOAST, are in Result::doubts.
std::vector<std::string> omissions_that_matter(const Scenario& scenario, const workload::Result& result);

}  // namespace xactsim::app

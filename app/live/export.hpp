#pragma once

#include <map>
#include <string>

#include "xactsim/app/live/real_plan.hpp"

namespace xactsim::app::live {

/// The files, by name, with which anyone can carry out a plan: run.sh and all that it needs.
std::map<std::string, std::string> exported_files(const RealPlan& plan);

}  // namespace xactsim::app::live

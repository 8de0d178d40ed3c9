#pragma once

#include <map>
#include <string>

#include "xactsim/cli/live/plan.hpp"

namespace xactsim::cli::live {

/// The files, by name, with which anyone can carry out a plan: run.sh and all that it needs.
std::map<std::string, std::string> exported_files(const Plan& plan);

}  // namespace xactsim::cli::live

#pragma once

#include "xactsim/cli/commands/command.hpp"

namespace xactsim::cli::live {

/// Measures this machine, with no contended run, and writes its profile.
ExitStatus calibrate(const Arguments& arguments, Context& context);

}  // namespace xactsim::cli::live

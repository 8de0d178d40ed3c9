#pragma once

#include <vector>

#include "xactsim/cli/commands/command.hpp"

namespace xactsim::cli {

/// The commands that run a real server or read what one wrote: collect, import, export, verify and calibrate.
std::vector<Command> live_commands();

}  // namespace xactsim::cli

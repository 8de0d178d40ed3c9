#pragma once

#include <vector>

#include "xactsim/cli/commands/command.hpp"

namespace xactsim::cli {

std::vector<Command> check_commands();

}  // namespace xactsim::cli

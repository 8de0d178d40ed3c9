// The commands that answer a question by running a scenario more than once, or by reading results.
#pragma once

#include <vector>

#include "xactsim/cli/commands/command.hpp"

namespace xactsim::cli {

Command cliff_command();
Command advise_command();
Command compare_command();

inline std::vector<Command> answer_commands() { return {cliff_command(), advise_command(), compare_command()}; }

}  // namespace xactsim::cli

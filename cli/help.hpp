// Everything that describes the commands, made from their one table.
#pragma once

#include "xactsim/cli/command.hpp"

namespace xactsim::cli {

/// Whether the option's value is one of a list, as in "text|json".
bool has_choices(const Option& option);

std::string usage_line(const Command& command);
std::string program_help(const std::vector<Command>& commands);
std::string command_help(const Command& command);
/// In roff, for man(1).
std::string manual_page(const std::vector<Command>& commands);
std::string bash_completion(const std::vector<Command>& commands);

}  // namespace xactsim::cli

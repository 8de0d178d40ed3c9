#pragma once

#include "xactsim/cli/command.hpp"

namespace xactsim::cli {

/// Reads the words after the command's name; --help is always known. Throws sim::InputError.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

}  // namespace xactsim::cli

// What `plot` and `report` share.
#pragma once

#include <string>
#include <vector>

#include "xactsim/cli/command.hpp"

namespace xactsim::cli {

std::vector<Option> drawing_options(std::string output_help);

/// `kind` is the command's name. The first of `extensions` is the default.
ExitStatus draw_results(const std::string& kind, const std::vector<std::string>& extensions, const Arguments& arguments,
                        Context& context);

}  // namespace xactsim::cli

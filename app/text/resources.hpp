// Files of the source tree that are compiled into the program, so that it works from anywhere.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace xactsim::app {

struct Resource {
  std::string_view path;  ///< From the top of the tree, such as scenarios/machines/default.json
  std::string_view text;
};

std::optional<std::string_view> find_resource(std::string_view path);

/// In the order of their paths.
std::vector<Resource> resources_under(std::string_view folder);

std::string_view program_version();

}  // namespace xactsim::app

// The compiled-in files, under the paths that they had in 0.1.0.
#pragma once

#include <algorithm>
#include <deque>
#include <string>

#include "xactsim/app/text/resources.hpp"

namespace xactsim::cli {

inline std::vector<app::Resource> resources_under(std::string_view folder) {
  static std::deque<std::string> old_paths;
  static const std::vector<app::Resource> all = [] {
    std::vector<app::Resource> resources = app::resources_under("");
    for (app::Resource& resource : resources) {
      for (const auto& [now, then] :
           {std::pair<std::string_view, std::string>{"app/scenario/", "cli/commands/"}, {"app/", "cli/"}}) {
        if (resource.path.starts_with(now)) {
          resource.path = old_paths.emplace_back(then + std::string{resource.path.substr(now.size())});
        }
      }
    }
    std::ranges::sort(resources, {}, &app::Resource::path);
    return resources;
  }();
  std::vector<app::Resource> found = all;
  std::erase_if(found, [folder](const app::Resource& resource) { return !resource.path.starts_with(folder); });
  return found;
}

inline std::optional<std::string_view> find_resource(std::string_view path) {
  const std::vector<app::Resource> found = resources_under(path);
  return !found.empty() && found.front().path == path ? std::optional{found.front().text} : std::nullopt;
}

}  // namespace xactsim::cli

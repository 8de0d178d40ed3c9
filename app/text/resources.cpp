#include "xactsim/app/text/resources.hpp"

#include <initializer_list>

namespace xactsim::app {
namespace {

const std::initializer_list<Resource> kResources = {
#include "resources.inc"
};

}  // namespace

std::optional<std::string_view> find_resource(std::string_view path) {
  for (const Resource& resource : kResources) {
    if (resource.path == path) {
      return resource.text;
    }
  }
  return std::nullopt;
}

std::vector<Resource> resources_under(std::string_view folder) {
  std::vector<Resource> found;
  for (const Resource& resource : kResources) {
    if (resource.path.starts_with(folder)) {
      found.push_back(resource);
    }
  }
  return found;
}

std::string_view program_version() {
  return
#include "version.inc"
      ;
}

}  // namespace xactsim::app

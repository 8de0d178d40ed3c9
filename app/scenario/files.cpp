#include "xactsim/app/scenario/files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/app/text/resources.hpp"
#include "xactsim/app/text/text_file.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

std::string similar_file_hint(const std::filesystem::path& missing) {
  std::vector<std::string> names;
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::directory_iterator{missing.has_parent_path() ? missing.parent_path() : ".", unreadable}) {
    names.push_back(entry.path().filename().string());
  }
  std::ranges::sort(names);
  const std::optional<std::string> nearest = nearest_name(missing.filename().string(), names);
  return nearest ? fmt::format("; did you mean \"{}\"?", *nearest) : "";
}

}  // namespace

const std::string& ScenarioFiles::read(const std::string& name, const Json& mention) const {
  if (const auto given = place_.given.find(name); given != place_.given.end()) {
    return given->second;
  }
  const std::scoped_lock lock{mutex_};
  auto cached = cache_.find(name);
  if (cached == cache_.end()) {
    cached = cache_.emplace(name, fetch(name, mention)).first;
  }
  return cached->second;
}

std::optional<std::filesystem::path> ScenarioFiles::locate(const std::string& name, const Json& mention) const {
  std::vector<std::filesystem::path> candidates;
  if (!place_.built_in) {
    std::string with_slashes = name;
    std::ranges::replace(with_slashes, '\\', '/');
    candidates = {place_.folder / name, place_.folder / with_slashes};
  }
  if (mention.origin().where.line == 0 && !name.empty()) {
    candidates.emplace_back(name);
  }
  std::error_code unreadable;
  const auto found = std::ranges::find_if(candidates, [&](const auto& path) { return exists(path, unreadable); });
  return found == candidates.end() ? std::nullopt : std::optional{*found};
}

std::vector<std::filesystem::path> ScenarioFiles::paths_read() const {
  const std::scoped_lock lock{mutex_};
  return paths_read_;
}

std::string ScenarioFiles::fetch(const std::string& name, const Json& mention) const {
  if (name.empty()) {
    mention.fail("the file name is empty");
  }
  if (const auto path = locate(name, mention)) {
    return read_text_file(paths_read_.emplace_back(*path));
  }
  if (!place_.built_in) {
    const std::filesystem::path path = place_.folder / name;
    mention.fail(fmt::format("no such file: {}{}{}", path.string(),
                             place_.folder.empty() ? "" : " (paths are relative to the scenario's file)",
                             similar_file_hint(path)));
  }
  const auto resource = find_resource((place_.folder / name).lexically_normal().string());
  if (!resource) {
    mention.fail(fmt::format("no such file: {}{}", name, similar_file_hint(name)));
  }
  return std::string{*resource};
}

std::vector<std::string> builtin_scenarios() {
  std::vector<std::string> names;
  for (const Resource& resource : resources_under("scenarios/")) {
    const std::filesystem::path path{resource.path};
    if (path.filename() == "scenario.json") {
      names.push_back(path.parent_path().filename().string());
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace xactsim::app

#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

/// Finds the files that a scenario names. Each is read once, so every point of a sweep sees the same text.
class ScenarioFiles {
 public:
  struct Place {
    std::filesystem::path folder;
    bool built_in = false;                     ///< `folder` is among the program's resources, not on disk.
    std::map<std::string, std::string> given;  ///< These come before any file of the same name.
    Json profile{};                    ///< In a result, see stored_profile(). It comes before the profile of that name.
    std::filesystem::path scenario{};  ///< Its own file, if it has one.
  };

  explicit ScenarioFiles(Place place) : place_{std::move(place)} {}

  const Place& place() const { return place_; }

  /// The text of `name`. If there is no such file, the error points at `mention`.
  const std::string& read(const std::string& name, const Json& mention) const;

  /// Where on disk `name` is, if it is there. A name typed on the command line may also be in the working directory.
  std::optional<std::filesystem::path> locate(const std::string& name, const Json& mention) const;

  /// The scenario's own file, and those that have been read from disk for it.
  std::vector<std::filesystem::path> paths_read() const;

 private:
  std::string fetch(const std::string& name, const Json& mention) const;

  Place place_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::string> cache_;
  mutable std::vector<std::filesystem::path> paths_read_{place_.scenario};
};

/// The names of the built-in scenarios.
std::vector<std::string> builtin_scenarios();

}  // namespace xactsim::app

// Keeps a command from replacing a file by surprise. Ask before simulating, so that a refusal wastes nothing.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "xactsim/cli/command.hpp"

namespace xactsim::cli {

/// The kinds of file that xactsim names itself, and can tell from anyone else's.
enum class OwnFile : std::uint8_t { result, manifest, table, plot, report, json_schema };

/// Its checks throw sim::InputError, unless --force was given.
class Outputs {
 public:
  explicit Outputs(const Arguments& arguments, std::vector<std::filesystem::path> inputs = {})
      : is_forced_{arguments.has("force")}, inputs_{std::move(inputs)} {}

  /// For a file that the user named. It must be no input.
  void check_named(const std::filesystem::path& path) const;
  /// For one that xactsim names. If it is there, xactsim must also have written it.
  void check_own(const std::filesystem::path& path, OwnFile kind) const;
  /// For one that may have been edited, or that bears no mark. It must not be there.
  void check_new(const std::filesystem::path& path) const;
  /// With --force, it also removes a sweep.json that is no sweep's.
  void prepare_sweep_folder(const std::filesystem::path& folder, bool writes_table) const;

  /// Writes nothing if that would change a file that is there.
  void write_new(const std::filesystem::path& folder, const std::map<std::string, std::string>& files) const;

 private:
  void refuse(const std::filesystem::path& path, std::string_view reason) const;

  bool is_forced_;
  std::vector<std::filesystem::path> inputs_;
};

}  // namespace xactsim::cli

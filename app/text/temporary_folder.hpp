#pragma once

#include <filesystem>

namespace xactsim::app {

/// A new folder that only its owner can enter. It goes, with all that it holds, when this does.
class TemporaryFolder {
 public:
  /// Throws sim::InputError.
  explicit TemporaryFolder(const std::filesystem::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace xactsim::app

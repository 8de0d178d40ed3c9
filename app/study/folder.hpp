// Results on disk.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/app/study/sweep_plan.hpp"

namespace xactsim::app {

/// sweep.json says which sweep the folder is for, and points/ has one file for each finished point.
/// Every file appears whole or not at all, so any number of processes may share a folder or be killed.
class SweepFolder {
 public:
  static constexpr const char* kManifestFile = "sweep.json";
  static constexpr const char* kTableFile = "results.csv";

  /// `fingerprint` stands for everything else that the results depend on.
  static Json manifest_for(const std::string& scenario, const SweepPlan& plan, const std::string& fingerprint);

  /// Starts a folder, or resumes it. Throws sim::InputError if it holds other results.
  static SweepFolder create(const std::filesystem::path& path, const Json& manifest);
  static SweepFolder open(const std::filesystem::path& path);
  static bool is_at(const std::filesystem::path& path);

  const Json& manifest() const { return manifest_; }
  const SweepPlan& plan() const { return plan_; }

  /// Throws sim::InputError unless `manifest` is that of the same sweep.
  void require_same(const Json& manifest) const;

  /// Empty if the point has not been run, or its file is damaged or is another sweep's.
  std::optional<Json> load(std::size_t index) const;
  void store(std::size_t index, const Json& result) const;
  /// A table of fewer than all the points does not replace a longer one.
  void store_table(const std::string& csv, std::size_t points) const;

 private:
  SweepFolder(std::filesystem::path path, Json manifest);
  std::filesystem::path point_file(std::size_t index) const;

  std::filesystem::path path_;
  Json manifest_;
  SweepPlan plan_;
};

/// Where `run --out folder` keeps its result. Throws sim::InputError if the folder holds a sweep.
std::filesystem::path run_result_file(const std::filesystem::path& folder);

/// Takes the results in a run's or a sweep's folder, a JSON file or a JSONL file, one at a time; there is at least one.
/// Points that a sweep's folder lacks are left out and, if there is a `warnings`, noted there.
void for_each_result(const std::filesystem::path& path, const std::function<void(Json)>& take,
                     std::vector<std::string>* warnings = nullptr);

}  // namespace xactsim::app

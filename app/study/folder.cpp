#include "xactsim/app/study/folder.hpp"

#include <fmt/core.h>

#include "xactsim/app/scenario/keys.hpp"
#include "xactsim/app/text/resources.hpp"
#include "xactsim/app/text/text_file.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifestFile = "sweep.json";
constexpr const char* kRunFile = "result.json";
constexpr std::size_t kMaxResultBytes = std::size_t{512} << 20U;

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

Json read_json(const fs::path& path) { return Json::parse(read_text_file(path, kMaxResultBytes), path.string()); }

Json checked_result(Json result) {
  check_format(result);
  if (!result["groups"].is_object() || !result["scenario"].is_object()) {
    result.fail("this is not a result; make one with `xactsim run SCENARIO --out DIR` or `xactsim sweep`");
  }
  return result;
}

std::vector<Axis> axes_in(const Json& manifest) {
  std::vector<Axis> axes;
  for (const auto& [key, values] : manifest["axes"].members()) {
    if (values.items().empty()) {
      values.fail("the list is empty");
    }
    axes.push_back({key, values.items()});
  }
  return axes;
}

std::vector<Json> read_result_file(const fs::path& path) {
  const std::string text = read_text_file(path, kMaxResultBytes);
  const std::string_view first_line = trimmed(trimmed(text).substr(0, trimmed(text).find('\n')));
  if (!first_line.starts_with('{') || !first_line.ends_with('}')) {
    return {checked_result(Json::parse(text, path.string()))};
  }
  std::vector<Json> results;
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    if (!trimmed(line).empty()) {
      results.push_back(checked_result(Json::parse(line, path.string(), number)));
    }
  }
  return results;
}

}  // namespace

SweepFolder::SweepFolder(fs::path path, Json manifest)
    : path_{std::move(path)}, manifest_{std::move(manifest)}, plan_{axes_in(manifest_)} {}

Json SweepFolder::manifest_for(const std::string& scenario, const SweepPlan& plan, const std::string& fingerprint) {
  Json axes = Json::object();
  for (const Axis& axis : plan.axes()) {
    axes.set(axis.key, Json::array(axis.values));
  }
  return Json::object({{"format", kFormat},
                       {"xactsim_version", program_version()},
                       {"scenario", scenario},
                       {"fingerprint", fingerprint},
                       {"axes", axes}});
}

bool SweepFolder::is_at(const fs::path& path) {
  // A user's scenario may be called sweep.json too.
  return is_there(path / kManifestFile) && !read_json(path / kManifestFile)["fingerprint"].is_null();
}

SweepFolder SweepFolder::create(const fs::path& path, const Json& manifest) {
  if (is_at(path)) {
    SweepFolder folder = open(path);
    folder.require_same(manifest);
    return folder;
  }
  for (const char* name : {kRunFile, "points", kManifestFile}) {
    // Another shard may have started the folder since the test above.
    if (is_there(path / name) && !is_at(path)) {
      throw sim::InputError{{path.string(), 0}, fmt::format("already holds \"{}\"; choose another --out", name)};
    }
  }
  write_file(path / kManifestFile, manifest.pretty() + "\n");
  return {path, manifest};
}

SweepFolder SweepFolder::open(const fs::path& path) {
  if (!is_at(path)) {
    throw sim::InputError{{path.string(), 0}, "no sweep here; make one with `xactsim sweep SCENARIO --out DIR`"};
  }
  Json manifest = read_json(path / kManifestFile);
  check_format(manifest);
  return {path, std::move(manifest)};
}

void SweepFolder::require_same(const Json& manifest) const {
  const auto differs = [&](const char* key) { return manifest[key].dump() != manifest_[key].dump(); };
  const char* cause = differs("xactsim_version") ? "another version of xactsim ran it"
                      : differs("axes")          ? "it varies other keys or values"
                      : differs("fingerprint")   ? "its scenario, scripts or options differ"
                                                 : nullptr;
  if (cause != nullptr) {
    throw sim::InputError{{path_.string(), 0},
                          fmt::format("holds a different sweep, of {}: {}. Use another folder, or delete this one",
                                      manifest_["scenario"].text(), cause)};
  }
}

fs::path SweepFolder::point_file(std::size_t index) const {
  return path_ / "points" / fmt::format("{:06}.json", index);
}

std::optional<Json> SweepFolder::load(std::size_t index) const {
  if (!is_there(point_file(index))) {
    return std::nullopt;
  }
  try {
    Json result = checked_result(read_json(point_file(index)));
    return result["point"] == plan_.point_at(index) ? std::optional{std::move(result)} : std::nullopt;
  } catch (const sim::InputError&) {
    return std::nullopt;
  }
}

void SweepFolder::store(std::size_t index, const Json& result) const {
  write_file(point_file(index), result.dump() + "\n");
}

void SweepFolder::store_table(const std::string& csv) const { write_file(path_ / "results.csv", csv); }

fs::path run_result_file(const fs::path& folder) {
  if (SweepFolder::is_at(folder)) {
    throw sim::InputError{{folder.string(), 0}, "holds a sweep; choose another --out"};
  }
  return folder / kRunFile;
}

std::vector<Json> read_results(const fs::path& path, std::vector<std::string>* warnings) {
  if (!fs::is_directory(path)) {
    return read_result_file(path);
  }
  if (!SweepFolder::is_at(path) && is_there(path / kRunFile)) {
    return read_result_file(path / kRunFile);
  }
  const SweepFolder folder = SweepFolder::open(path);
  std::vector<Json> results;
  for (std::size_t index = 0; index < folder.plan().size(); ++index) {
    if (std::optional<Json> result = folder.load(index)) {
      results.push_back(*std::move(result));
    }
  }
  if (results.empty()) {
    throw sim::InputError{{path.string(), 0}, "no point of this sweep is finished; run the sweep again"};
  }
  if (warnings != nullptr && results.size() < folder.plan().size()) {
    warnings->push_back(fmt::format("{} lacks {} of its {} points; `xactsim merge` names them", path.string(),
                                    folder.plan().size() - results.size(), folder.plan().size()));
  }
  return results;
}

}  // namespace xactsim::app

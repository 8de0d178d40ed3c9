#include "xactsim/app/study/folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "xactsim/app/scenario/keys.hpp"
#include "xactsim/app/text/resources.hpp"
#include "xactsim/app/text/text_file.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/workload/simulate.hpp"

namespace xactsim::app {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRunFile = "result.json";
constexpr std::size_t kMaxResultBytes = std::size_t{512} << 20U;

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

bool is_whole_object(std::string_view line) { return trimmed(line).starts_with('{') && trimmed(line).ends_with('}'); }

void read_lines(std::istream& lines, const fs::path& path, const std::function<void(Json)>& take) {
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (!trimmed(line).empty()) {
      take(checked_result(Json::parse(line, path.string(), number)));
    }
  }
}

void read_result_file(const fs::path& path, const std::function<void(Json)>& take) {
  // JSON Lines as xactsim wrote them need no decoding, and so can be read a line at a time.
  std::error_code unreadable;
  if (fs::is_regular_file(path, unreadable) && fs::file_size(path, unreadable) > kMaxTextFileBytes) {
    std::ifstream file{path};
    if (std::string first; file.peek() == '{' && std::getline(file, first) && is_whole_object(first)) {
      read_lines(file.seekg(0), path, take);
      return;
    }
  }
  const std::string text = read_text_file(path, kMaxResultBytes);
  if (is_whole_object(trimmed(text).substr(0, trimmed(text).find('\n')))) {
    std::istringstream lines{text};
    read_lines(lines, path, take);
  } else {
    take(checked_result(Json::parse(text, path.string())));
  }
}

std::string model_of(const Json& result) {
  return fmt::format("{}{}", result["xactsim_version"].text(),
                     result["model_version"].is_null() ? "" : " with model " + result["model_version"].text());
}

void read_sweep_folder(const fs::path& path, const std::function<void(Json)>& take,
                       std::vector<std::string>* warnings) {
  const SweepFolder folder = SweepFolder::open(path);
  std::size_t found = 0;
  for (std::size_t index = 0; index < folder.plan().size(); ++index) {
    if (std::optional<Json> result = folder.load(index)) {
      take(*std::move(result));
      ++found;
    }
  }
  if (found == 0) {
    throw sim::InputError{{path.string(), 0}, "no point of this sweep is finished; run the sweep again"};
  }
  if (warnings != nullptr && found < folder.plan().size()) {
    warnings->push_back(fmt::format("{} lacks {} of its {} points; `xactsim merge` names them", path.string(),
                                    folder.plan().size() - found, folder.plan().size()));
  }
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
                       {"model_version", workload::kModelVersion},
                       {"scenario", scenario},
                       {"fingerprint", fingerprint},
                       {"axes", axes}});
}

bool SweepFolder::is_at(const fs::path& path) {
  // A user's scenario may be called sweep.json too.
  return is_there(path / kManifestFile) && !read_json(path / kManifestFile)["fingerprint"].is_null();
}

SweepFolder SweepFolder::create(const fs::path& path, const Json& manifest) {
  for (const char* name : {kRunFile, "points", kManifestFile}) {
    // Another shard may have started the folder in the meantime.
    if (is_there(path / name) && !is_at(path)) {
      throw sim::InputError{{path.string(), 0}, fmt::format("already holds \"{}\"; choose another --out", name)};
    }
  }
  if (!is_at(path)) {
    write_file_unless_there(path / kManifestFile, manifest.pretty() + "\n");
  }
  SweepFolder folder = open(path);
  folder.require_same(manifest);
  return folder;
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
  const char* cause = model_of(manifest) != model_of(manifest_) ? "another version of xactsim ran it"
                      : differs("axes")                         ? "it varies other keys or values"
                      : differs("fingerprint")                  ? "its scenario, scripts or options differ"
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
    // Only xactsim writes these.
    const fs::path file = point_file(index);
    Json result = checked_result(Json::parse_dump(read_bytes(file, kMaxResultBytes), file.string()));
    // The points of 0.1.0 have no fingerprint.
    const bool is_ours = result["point"] == plan_.point_at(index) && model_of(result) == model_of(manifest_) &&
                         (manifest_["model_version"].is_null() || result["fingerprint"] == manifest_["fingerprint"]);
    result.erase("fingerprint");
    return is_ours ? std::optional{std::move(result)} : std::nullopt;
  } catch (const sim::InputError&) {
    return std::nullopt;
  }
}

void SweepFolder::store(std::size_t index, const Json& result) const {
  Json stamped = result;
  stamped.set("fingerprint", manifest_["fingerprint"]);
  write_file(point_file(index), stamped.dump() + "\n");
}

void SweepFolder::store_table(const std::string& csv, std::size_t points) const {
  const fs::path file = path_ / kTableFile;
  if (points == plan_.size() || !is_there(file) ||
      std::ranges::count(csv, '\n') >= std::ranges::count(read_bytes(file), '\n')) {
    write_file(file, csv);
  }
}

fs::path run_result_file(const fs::path& folder) {
  if (SweepFolder::is_at(folder)) {
    throw sim::InputError{{folder.string(), 0}, "holds a sweep; choose another --out"};
  }
  return folder / kRunFile;
}

void for_each_result(const fs::path& path, const std::function<void(Json)>& take, std::vector<std::string>* warnings) {
  if (fs::is_directory(path) && (SweepFolder::is_at(path) || !is_there(path / kRunFile))) {
    read_sweep_folder(path, take, warnings);
    return;
  }
  std::optional<std::string> model;
  read_result_file(fs::is_directory(path) ? path / kRunFile : path, [&](Json result) {
    if (model.value_or(model_of(result)) != model_of(result)) {
      result.fail(fmt::format("xactsim {} made this result, and xactsim {} those before it; keep them in two files",
                              model_of(result), *model));
    }
    model = model_of(result);
    take(std::move(result));
  });
}

}  // namespace xactsim::app

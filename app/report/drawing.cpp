#include "xactsim/app/report/drawing.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <utility>

#include "xactsim/app/scenario/keys.hpp"
#include "xactsim/app/scenario/sharing.hpp"
#include "xactsim/app/scenario/strategy.hpp"
#include "xactsim/app/text/child.hpp"
#include "xactsim/app/text/resources.hpp"
#include "xactsim/app/text/temporary_folder.hpp"
#include "xactsim/app/text/text_file.hpp"

namespace xactsim::app {
namespace {

/// The system's comes first: another python3 on the PATH would not see the system's matplotlib.
std::string python_program() {
  if (const char* chosen = std::getenv("XACTSIM_PYTHON"); chosen != nullptr && *chosen != 0) {
    return chosen;
  }
  return access("/usr/bin/python3", X_OK) == 0 ? "/usr/bin/python3" : "python3";
}

/// The `strategy` of each version as PostgreSQL released it, which is what a scenario that names none gets.
Json released_strategies() {
  const Field& versions = *std::ranges::find(postgres_fields(), "version", &Field::name);
  const strategies::Registry registry = strategies::Registry::built_in();
  Json released = Json::object();
  postgres::ServerConfig server;
  for (server.version = static_cast<int>(versions.min); server.version <= versions.max; ++server.version) {
    released.set(std::to_string(server.version), read_strategy({}, registry, server));
  }
  return released;
}

}  // namespace

void draw_each(const std::function<void(const std::function<void(const Json&)>&)>& produce, const Drawing& drawing) {
  const TemporaryFolder folder{std::filesystem::temp_directory_path()};
  for (const Resource& source : resources_under("app/report/python/")) {
    write_file(folder.path() / std::filesystem::path{source.path}.filename(), source.text);
  }
  const std::filesystem::path input = folder.path() / "results.jsonl";
  const std::filesystem::path draft = folder.path() / ("drawing" + drawing.output.extension().string());
  std::ofstream lines{input};
  Json files;  // The points of a sweep mostly have the same.
  Json shown;
  produce([&](Json result) {
    if (drawing.kind == "report" && result["files"].is_object()) {
      if (std::exchange(files, result["files"]) != result["files"]) {
        shown = shown_files(result);
      }
      result.set("files", shown);
    }
    lines << result.dump() << '\n';
  });
  if (!lines.flush()) {
    throw sim::InputError{{input.string(), 0}, "cannot be written; set TMPDIR to a folder with more room"};
  }
  const Json wishes = Json::object({{"group", drawing.group},
                                    {"x", drawing.x},
                                    {"y", Json::array_of(drawing.y)},
                                    {"title", drawing.title},
                                    {"ratio_to", drawing.ratio_to},
                                    {"facets", Json::array_of(drawing.facets)},
                                    {"heatmap", drawing.heatmap},
                                    {"log_y", drawing.log_y},
                                    {"released", released_strategies()},
                                    {"best_fix", drawing.best_fix ? drawing.best_fix() : ""}});
  const std::string python = python_program();
  const int status =
      Child{{.arguments = {python, "-B", folder.path(), drawing.kind, input, draft, wishes.dump()}}}.wait();
  if (status == kNotStarted) {
    throw sim::InputError{fmt::format(
        "cannot start {}; install Python with matplotlib (Debian: python3-matplotlib), or set XACTSIM_PYTHON", python)};
  }
  if (status != 0) {
    throw sim::InputError{{drawing.output.string(), 0}, "was not written"};
  }
  write_file(drawing.output, read_bytes(draft));
}

}  // namespace xactsim::app

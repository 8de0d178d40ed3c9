#include "xactsim/cli/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "xactsim/app/study/folder.hpp"
#include "xactsim/app/text/text_file.hpp"

namespace xactsim::cli {
namespace {

using std::filesystem::path;
using namespace std::string_view_literals;

/// Text that stands within so many bytes of a file's start, or if that is negative, of its end.
struct Mark {
  std::string_view text;
  std::streamoff within;
};

/// By OwnFile.
constexpr std::array<Mark, 6> kMarks{{{R"("xactsim_version":)", 40},
                                      {R"("xactsim_version":)", 40},
                                      {",measured_s,groups.", 4096},
                                      {"Software\0xactsim"sv, 256},
                                      {"<footer>Simulated by xactsim", -128},
                                      {R"("title": "xactsim scenario")", 256}}};

bool bears_mark(const path& file, OwnFile kind) {
  const auto [text, within] = kMarks.at(static_cast<std::size_t>(kind));
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(file, unreadable)) {
    return false;
  }
  std::ifstream stream{file, std::ios::binary};
  stream.seekg(std::min<std::streamoff>(within, 0), within < 0 ? std::ios::end : std::ios::beg);
  std::string part(static_cast<std::size_t>(std::abs(within)), ' ');
  stream.read(part.data(), std::ssize(part));
  return part.find(text) != std::string::npos;
}

}  // namespace

void Outputs::refuse(const path& path, std::string_view reason) const {
  if (!is_forced_) {
    throw sim::InputError{
        {path.string(), 0},
        fmt::format("{}, so nothing was written; write elsewhere, or give --force to replace it", reason)};
  }
}

void Outputs::check_named(const path& path) const {
  std::error_code missing;
  if (std::ranges::any_of(inputs_, [&](const auto& input) { return equivalent(input, path, missing); })) {
    refuse(path, "this is one of the command's inputs");
  }
}

void Outputs::check_own(const path& path, OwnFile kind) const {
  check_named(path);
  if (app::is_there(path) && !bears_mark(path, kind)) {
    refuse(path, "this already exists, and bears no sign that xactsim wrote it");
  }
}

void Outputs::check_new(const path& path) const {
  if (app::is_there(path)) {
    refuse(path, "this already exists");
  }
}

void Outputs::prepare_sweep_folder(const path& folder, bool writes_table) const {
  if (writes_table) {
    check_own(folder / app::SweepFolder::kTableFile, OwnFile::table);
  }
  const path manifest = folder / app::SweepFolder::kManifestFile;
  check_own(manifest, OwnFile::manifest);
  if (is_forced_ && app::is_there(manifest) && !bears_mark(manifest, OwnFile::manifest)) {
    std::filesystem::remove(manifest);
  }
}

void Outputs::write_new(const path& folder, const std::map<std::string, std::string>& files) const {
  for (const auto& [name, text] : files) {
    std::error_code missing;
    if (std::filesystem::file_size(folder / name, missing) != text.size() || app::read_bytes(folder / name) != text) {
      check_named(folder / name);
      check_new(folder / name);
    }
  }
  for (const auto& [name, text] : files) {
    app::write_file(folder / name, text);
  }
}

}  // namespace xactsim::cli

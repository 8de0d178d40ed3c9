#include "xactsim/cli/report/drawing.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "xactsim/cli/text/resources.hpp"
#include "xactsim/cli/text/text_file.hpp"

namespace xactsim::cli {
namespace {

class DrawingFolder {
 public:
  DrawingFolder() {
    std::string pattern = (std::filesystem::temp_directory_path() / "xactsim-XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr) {
      throw sim::InputError{{pattern, 0}, "cannot make a temporary folder; set TMPDIR to one that can be written"};
    }
    path = pattern;
  }
  DrawingFolder(const DrawingFolder&) = delete;
  DrawingFolder& operator=(const DrawingFolder&) = delete;
  ~DrawingFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path;
};

/// The system's comes first: another python3 on the PATH would not see the system's matplotlib.
std::string python_program() {
  if (const char* chosen = std::getenv("XACTSIM_PYTHON"); chosen != nullptr && *chosen != 0) {
    return chosen;
  }
  return access("/usr/bin/python3", X_OK) == 0 ? "/usr/bin/python3" : "python3";
}

bool run_to_end(std::vector<std::string> words) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  if (posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ) != 0) {
    throw sim::InputError{fmt::format(
        "cannot start {}; install Python with matplotlib (Debian: python3-matplotlib), or set XACTSIM_PYTHON",
        words[0])};
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

void draw(const std::vector<Json>& results, const Drawing& drawing) {
  const DrawingFolder folder;
  for (const Resource& source : resources_under("cli/report/python/")) {
    write_file(folder.path / std::filesystem::path{source.path}.filename(), source.text);
  }
  std::string lines;
  for (const Json& result : results) {
    lines += result.dump() + "\n";
  }
  const std::filesystem::path input = folder.path / "results.jsonl";
  const std::filesystem::path draft = folder.path / ("drawing" + drawing.output.extension().string());
  write_file(input, lines);
  if (!run_to_end({python_program(), "-B", folder.path, drawing.kind, input, draft, drawing.group, drawing.x})) {
    throw sim::InputError{{drawing.output.string(), 0}, "was not written"};
  }
  std::ostringstream bytes;
  bytes << std::ifstream{draft, std::ios::binary}.rdbuf();
  write_file(drawing.output, bytes.str());
}

}  // namespace xactsim::cli

#include "xactsim/app/import/logs/line_reader.hpp"

#include <doctest/doctest.h>

#include "xactsim/app/text/temporary_folder.hpp"
#include "xactsim/app/text/text_file.hpp"

namespace xactsim::app {
namespace {

using namespace std::string_view_literals;

TEST_CASE("a log's lines are decoded as a file is, wherever its blocks end") {
  // 10 bytes a line in UTF-16, so that some block of a power of two ends within the surrogate pair.
  constexpr int kLines = 450'000;
  std::string bytes = "\xFF\xFE";
  for (int line = 0; line < kLines; ++line) {
    bytes += "\xE9\0\x3D\xD8\x18\xDC\r\0\n\0"sv;
  }
  const TemporaryFolder folder{std::filesystem::temp_directory_path()};
  write_file(folder.path() / "log", bytes);

  logs::LineReader reader{folder.path() / "log"};
  int right = 0;
  for (std::string line; reader.next(line);) {
    right += line == "\xC3\xA9\xF0\x9F\x90\x98" ? 1 : 0;
  }
  CHECK(right == kLines);
}

}  // namespace
}  // namespace xactsim::app

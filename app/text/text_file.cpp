#include "xactsim/app/text/text_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>
#include <system_error>

#include "xactsim/app/text/decoder.hpp"
#include "xactsim/sim/error.hpp"

namespace xactsim::app {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

/// Random, because processes on several machines may share the folder.
std::filesystem::path draft_beside(const std::filesystem::path& path) {
  return path.parent_path() / fmt::format(".{:08x}.tmp", std::random_device{}());
}

std::string system_reason() { return std::generic_category().message(errno); }

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& file) {
  std::string text = TextDecoder{bytes}.decode(bytes, true);
  if (text.find('\0') != std::string::npos) {
    throw sim::InputError{{file, 0}, "this is not a text file; if it is compressed or an archive, unpack it first"};
  }
  if (text.ends_with('\x1A')) {  // The end-of-file mark that Windows's `copy` appends.
    text.pop_back();
  }
  text = boost::replace_all_copy(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

std::string read_bytes(const std::filesystem::path& path, std::size_t max_bytes) {
  const OpenFile file{std::fopen(path.c_str(), "rbe")};
  std::string bytes;
  std::array<char, 65536> block{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (bytes.size() > max_bytes) {
      throw sim::InputError{{path.string(), 0}, fmt::format("larger than the limit of {} MiB", max_bytes >> 20U)};
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    const std::string reason = system_reason();
    throw sim::InputError{{path.string(), 0}, "cannot be read: " + reason};
  }
  return bytes;
}

std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes) {
  return decode_text(read_bytes(path, max_bytes), path.string());
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (path.has_parent_path() && !fs::create_directories(path.parent_path(), error) && error) {
    throw sim::InputError{{path.parent_path().string(), 0}, "cannot make this folder: " + error.message()};
  }
  // Renaming over a link, a pipe or a device would replace it instead of writing to it.
  const fs::file_status status = fs::symlink_status(path, error);
  const bool in_place = fs::exists(status) && !fs::is_regular_file(status);
  const fs::path draft = in_place ? path : draft_beside(path);

  const OpenFile file{std::fopen(draft.c_str(), "wbe")};
  const bool written = file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
                       std::fflush(file.get()) == 0 &&
                       (in_place || (fsync(fileno(file.get())) == 0 && std::rename(draft.c_str(), path.c_str()) == 0));
  if (!written) {
    const std::string reason = system_reason();
    if (!in_place) {
      fs::remove(draft, error);
    }
    throw sim::InputError{{path.string(), 0}, "cannot be written: " + reason};
  }
}

void write_file_unless_there(const std::filesystem::path& path, std::string_view content) {
  const std::filesystem::path draft = draft_beside(path);
  write_file(draft, content);
  std::error_code error;
  std::filesystem::create_hard_link(draft, path, error);
  std::filesystem::remove(draft);
  if (error && error != std::errc::file_exists) {
    throw sim::InputError{{path.string(), 0}, "cannot be written: " + error.message()};
  }
}

bool is_there(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path, unreadable);
}

}  // namespace xactsim::app

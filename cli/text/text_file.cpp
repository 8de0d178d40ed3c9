#include "xactsim/cli/text/text_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <optional>
#include <random>
#include <system_error>

#include "xactsim/sim/error.hpp"

namespace xactsim::cli {
namespace {

using namespace std::string_view_literals;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

std::string system_reason() { return std::generic_category().message(errno); }

std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return std::nullopt;
  }
  std::string input{bytes};
  std::string output(3 * input.size(), '\0');
  char* from = input.data();
  char* to = output.data();
  std::size_t from_left = input.size();
  std::size_t to_left = output.size();
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  if (from_left != 0) {
    return std::nullopt;
  }
  output.resize(output.size() - to_left);
  output.shrink_to_fit();
  return output;
}

/// Every format read here starts with an ASCII character, so unmarked UTF-16 starts with one zero byte.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.size() < 2) {
    return nullptr;
  }
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) {
    return "UTF-32LE";
  }
  if (bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) {
    return "UTF-16LE";
  }
  return bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0) ? "UTF-16BE" : nullptr;
}

std::string with_unix_line_ends(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\r') {
      result += text[at];
    } else if (at + 1 == text.size() || text[at + 1] != '\n') {
      result += '\n';
    }
  }
  return result;
}

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& file) {
  const char* wide = wide_encoding(bytes);
  std::optional<std::string> decoded = to_utf8(bytes, wide != nullptr ? wide : "UTF-8");
  if (!decoded && wide == nullptr) {
    decoded = to_utf8(bytes, "WINDOWS-1252");
  }
  if (!decoded || decoded->find('\0') != std::string::npos) {
    throw sim::InputError{{file, 0}, "this is not a text file; if it is compressed or an archive, unpack it first"};
  }
  std::string_view text = *decoded;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (text.starts_with(kByteOrderMark)) {
    text.remove_prefix(kByteOrderMark.size());
  }
  if (text.ends_with('\x1A')) {  // The end-of-file mark that Windows's `copy` appends.
    text.remove_suffix(1);
  }
  return with_unix_line_ends(text);
}

std::string read_text_file(const std::filesystem::path& path, std::size_t max_bytes) {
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
  return decode_text(bytes, path.string());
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
  // Random, because processes on several machines may share the folder.
  const fs::path draft = in_place ? path : path.parent_path() / fmt::format(".{:08x}.tmp", std::random_device{}());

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

}  // namespace xactsim::cli

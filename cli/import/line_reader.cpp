#include "xactsim/cli/import/line_reader.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string_view>

#include "xactsim/sim/error.hpp"

namespace xactsim::cli::logs {
namespace {

constexpr std::size_t kChunkBytes = 1U << 16U;

/// Code unit by code unit: text outside the basic plane only ever stands in literals, which are dropped.
std::string narrow_utf16(std::string_view bytes, bool little_endian) {
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    const unsigned unit = little_endian ? first | second << 8U : second | first << 8U;
    if (unit < 0x80 || (unit >= 0xD800 && unit < 0xE000)) {
      text += static_cast<char>(unit < 0x80 ? unit : 'a' + unit % 26);
      continue;
    }
    if (unit < 0x800) {
      text += static_cast<char>(0xC0U | unit >> 6U);
    } else {
      text += static_cast<char>(0xE0U | unit >> 12U);
      text += static_cast<char>(0x80U | (unit >> 6U & 0x3FU));
    }
    text += static_cast<char>(0x80U | (unit & 0x3FU));
  }
  return text;
}

}  // namespace

LineReader::LineReader(const std::string& path)
    : path_{path}, file_{std::fopen(path == "-" ? "/dev/stdin" : path.c_str(), "rb"), &std::fclose} {
  if (!file_) {
    throw sim::InputError{{path, 0}, std::string{"cannot read the log: "} + std::strerror(errno)};
  }
}

void LineReader::detect_encoding() {
  const std::string_view start = buffer_;
  if (start.starts_with("\x1F\x8B") || start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("BZh") ||
      start.starts_with("\xFD\x37zXZ") || start.starts_with("PK\x03\x04")) {
    throw sim::InputError{{path_, 0}, "the log is compressed; unpack it on the way: zcat LOG.gz | xactsim import -"};
  }
  const bool wide = start.size() >= 2 && (start[0] == '\0') != (start[1] == '\0');
  encoding_ = Encoding::kBytes;
  if (start.starts_with("\xFF\xFE") || (wide && start[1] == '\0')) {
    encoding_ = Encoding::kUtf16Little;
  } else if (start.starts_with("\xFE\xFF") || wide) {
    encoding_ = Encoding::kUtf16Big;
  }
}

bool LineReader::refill() {
  buffer_.resize(kChunkBytes);
  buffer_.resize(std::fread(buffer_.data(), 1, buffer_.size(), file_.get()));
  if (std::ferror(file_.get()) != 0) {
    throw sim::InputError{{path_, 0}, std::string{"cannot read the log: "} + std::strerror(errno)};
  }
  const bool first = encoding_ == Encoding::kUnknown;
  if (first) {
    detect_encoding();
  }
  if (encoding_ != Encoding::kBytes) {
    buffer_ = narrow_utf16(buffer_, encoding_ == Encoding::kUtf16Little);
  }
  at_ = first && buffer_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  return at_ < buffer_.size();
}

bool LineReader::next(std::string& line) {
  line.clear();
  bool ended = false;
  while (!ended && (at_ < buffer_.size() || refill())) {
    const std::size_t end = std::min(buffer_.find('\n', at_), buffer_.size());
    line.append(buffer_, at_, std::min(end - at_, kMaxLineBytes - line.size()));
    ended = end < buffer_.size();
    at_ = end + 1;
  }
  if (line.ends_with('\r')) {
    line.pop_back();
  }
  return ended || !line.empty();
}

}  // namespace xactsim::cli::logs

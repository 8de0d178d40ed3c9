#include "xactsim/app/import/logs/line_reader.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string_view>

#include "xactsim/sim/error.hpp"

namespace xactsim::app::logs {
namespace {

/// The first block decides the encoding.
constexpr std::size_t kBlockBytes = 1U << 20U;

bool is_compressed(std::string_view start) {
  return start.starts_with("\x1F\x8B") || start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("BZh") ||
         start.starts_with("\xFD\x37zXZ") || start.starts_with("PK\x03\x04");
}

}  // namespace

LineReader::LineReader(const std::string& path)
    : path_{path}, file_{gzopen(path == "-" ? "/dev/stdin" : path.c_str(), "rb"), &gzclose} {
  if (!file_) {
    throw sim::InputError{{path, 0}, std::string{"cannot read the log: "} + std::strerror(errno)};
  }
}

bool LineReader::refill() {
  buffer_.resize(kBlockBytes);
  buffer_.resize(gzfread(buffer_.data(), 1, buffer_.size(), file_.get()));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) {
    throw sim::InputError{{path_, 0}, std::string{"cannot read the log: "} + std::strerror(errno)};
  }
  if (status != Z_OK) {
    throw sim::InputError{{path_, 0},
                          "the gzip file is damaged or cut short; to read what is left: zcat LOG | xactsim import -"};
  }
  const bool is_first = !decoder_;
  if (is_first) {
    if (is_compressed(buffer_)) {
      throw sim::InputError{
          {path_, 0}, "only one layer of gzip is read; unpack the log on the way, as in: xzcat LOG | xactsim import -"};
    }
    decoder_ = std::make_unique<TextDecoder>(buffer_);
  }
  buffer_ = decoder_->decode(buffer_, buffer_.size() < kBlockBytes);
  // Elsewhere a lone CR is part of a statement's text.
  if (is_first && buffer_.find('\n') == std::string::npos && buffer_.find('\r') != std::string::npos) {
    line_end_ = '\r';
  }
  at_ = 0;
  return !buffer_.empty();
}

bool LineReader::next(std::string& line) {
  line.clear();
  bool ended = false;
  while (!ended && (at_ < buffer_.size() || refill())) {
    const std::size_t end = std::min(buffer_.find(line_end_, at_), buffer_.size());
    line.append(buffer_, at_, std::min(end - at_, kMaxLineBytes - line.size()));
    ended = end < buffer_.size();
    at_ = end + 1;
  }
  if (line.ends_with('\r')) {
    line.pop_back();
  }
  return ended || !line.empty();
}

}  // namespace xactsim::app::logs

// Reads a file of any size a line at a time, in bounded memory.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "xactsim/app/text/decoder.hpp"

struct gzFile_s;

namespace xactsim::app::logs {

/// The rest of a longer line is dropped.
inline constexpr std::size_t kMaxLineBytes = std::size_t{4} << 20U;

/// Accepts what read_text_file() does: byte-order marks, UTF-16, CRLF, CR and no last newline. Unpacks gzip.
class LineReader {
 public:
  /// "-" is standard input. Throws sim::InputError if the file is unreadable, or compressed in another way.
  explicit LineReader(const std::string& path);

  /// False at the end of the file.
  bool next(std::string& line);

 private:
  bool refill();

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::unique_ptr<TextDecoder> decoder_;  ///< From the first block on.
  std::string buffer_;
  std::size_t at_ = 0;
  char line_end_ = '\n';
};

}  // namespace xactsim::app::logs

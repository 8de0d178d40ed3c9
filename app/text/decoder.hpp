// Bytes to UTF-8, for whole files and for logs that are read a block at a time.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace xactsim::app {

class TextDecoder {
 public:
  /// ICU finds the encoding from `sample`: UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. What is none of
  /// those is Windows-1252.
  explicit TextDecoder(std::string_view sample);
  ~TextDecoder();

  /// Decodes the next block, which may end within a character unless it is the last. Drops a leading byte-order mark.
  std::string decode(std::string_view bytes, bool is_last);

 private:
  struct Converters;
  std::unique_ptr<Converters> converters_;
  bool at_start_ = true;
};

}  // namespace xactsim::app

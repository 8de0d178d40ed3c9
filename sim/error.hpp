#pragma once

#include <stdexcept>
#include <string>

namespace xactsim::sim {

/// Where a piece of input came from. An empty file or line 0 means that it is not known.
struct SourceLocation {
  std::string file;
  int line = 0;

  /// "file:line", "file" or "".
  std::string text() const;
};

/// Something that the user must fix. `what()` reads "file:line: message".
class InputError : public std::runtime_error {
 public:
  InputError(SourceLocation where, std::string message);
  explicit InputError(std::string message);

  const SourceLocation& where() const { return where_; }
  const std::string& message() const { return message_; }

 private:
  SourceLocation where_;
  std::string message_;
};

/// Throws std::logic_error: the model, not its input, is at fault.
[[noreturn]] void invariant_failed(const char* invariant, const char* file, int line);

}  // namespace xactsim::sim

/// Checked in every build.
#define XACTSIM_ASSERT(condition, invariant) \
  ((condition) ? void() : ::xactsim::sim::invariant_failed(invariant, __FILE_NAME__, __LINE__))

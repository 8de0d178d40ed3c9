#include "xactsim/sim/error.hpp"

#include <utility>

namespace xactsim::sim {

std::string SourceLocation::text() const { return line > 0 ? file + ":" + std::to_string(line) : file; }

InputError::InputError(SourceLocation where, std::string message)
    : std::runtime_error{where.file.empty() ? message : where.text() + ": " + message},
      where_{std::move(where)},
      message_{std::move(message)} {}

InputError::InputError(std::string message) : InputError{SourceLocation{}, std::move(message)} {}

void invariant_failed(const char* invariant, const char* file, int line) {
  throw std::logic_error{SourceLocation{file, line}.text() + ": broken invariant: " + invariant};
}

}  // namespace xactsim::sim

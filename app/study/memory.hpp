// How much memory the program may use.
#pragma once

#include <cstdint>
#include <string>

#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

class MemoryBudget {
 public:
  /// Three quarters of what the machine, the container and `ulimit -v` allow.
  MemoryBudget();
  /// From a size such as "500MB" or "2GB". Throws sim::InputError.
  explicit MemoryBudget(const Json& size);

  /// Empty while the whole process is within it.
  std::string complaint() const;
  /// Ends the process, with that status and complaint, once it is well past the budget. That covers what takes memory
  /// outside a simulation's own looks, such as loading a schema or writing a result. It takes over SIGPROF.
  void enforce(int exit_status) const;

 private:
  double resident_bytes_;
};

}  // namespace xactsim::app

// Micro-benchmarks of the hardware and the kernel. Times are in nanoseconds.
#pragma once

#include <sched.h>

#include <filesystem>
#include <map>
#include <vector>

#include "xactsim/machine/costs.hpp"

namespace xactsim::app::live {

struct Topology {
  /// One hardware thread of each physical core that this process may use, socket by socket.
  std::vector<int> cores;
  int threads_per_core = 1;
  int sockets = 1;
  int cores_at_first_cache = 0;  ///< Those that share the outer cache of the first one.
};

Topology read_topology();

/// Keeps this thread, and the processes that it starts meanwhile, on one hardware thread.
class Pinned {
 public:
  explicit Pinned(int processor);
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned();

 private:
  cpu_set_t before_{};
};

/// The costs that this machine can show: with one core, none between cores. Files go in `folder`.
std::map<machine::Cost, double> probe_hardware(const Topology& topology, const std::filesystem::path& folder);

}  // namespace xactsim::app::live

// What moving a cache line costs, from cores that take and release a shared lock as PostgreSQL's backends do.
#pragma once

#include <span>
#include <vector>

namespace xactsim::app::live {

/// One core's time to take the lock, work, release it and work again.
struct LockCycle {
  double alone_ns = 0;
  double together_ns = 0;  ///< While all the cores use the same lock.
};

/// For a few amounts of work, the same at each call.
std::vector<LockCycle> time_lock_cycles(std::span<const int> processors);

/// From several calls. A hypervisor pulls processors that wake each other onto one cache for a while, which a busy
/// server does not enjoy, so the slower rounds count.
std::vector<LockCycle> cycles_when_apart(const std::vector<std::vector<LockCycle>>& rounds);

struct LineCosts {
  double request_ns = 0;
  double transfer_ns = 0;
  double keep_chance = 1;  ///< `Cost::cas_keeps_line`, which is given and not found.
};

/// `together_ns` on a simulated machine.
double simulated_cycle_ns(double alone_ns, int cores, double atomic_ns, LineCosts costs);

/// The costs under which the simulated cycles come closest to these.
LineCosts line_costs_for(std::span<const LockCycle> cycles, int cores, double atomic_ns, double keep_chance = 1);

}  // namespace xactsim::app::live

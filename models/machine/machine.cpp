#include "xactsim/machine/machine.hpp"

#include <algorithm>
#include <cmath>

#include "xactsim/machine/process.hpp"

namespace xactsim::machine {

Machine::Move Machine::move_of(const Costs& costs, double factor) {
  return {sim::from_nanoseconds(costs[Cost::cache_line_request] * factor),
          sim::from_nanoseconds(costs[Cost::cache_line_transfer] * factor)};
}

Machine::Machine(sim::Simulator& simulator, const MachineConfig& config, std::uint64_t seed)
    : simulator_{simulator},
      config_{config},
      local_move_{move_of(config.costs, 1)},
      remote_move_{move_of(config.costs, config.costs[Cost::cross_socket_factor])},
      random_{seed, ~std::uint64_t{0}},
      cache_residents_{static_cast<std::size_t>(
          std::max(std::round(config.costs[Cost::cached_backends_per_core] * config.cores), 1.0))},
      cores_(config.cores),
      idle_cores_{config.cores},
      idle_threads_{config.cores * config.threads_per_core} {
  for (const CostInfo& info : cost_table()) {
    const bool is_work = info.kind == CostKind::software;
    const double alone_ns = config.costs[info.cost] * (is_work ? config.costs[Cost::cpu_scale] : 1);
    const double shared_ns = alone_ns * (is_work ? config.costs[Cost::smt_slowdown] : 1);
    prices_[static_cast<std::size_t>(info.cost)] = {sim::from_nanoseconds(alone_ns), sim::from_nanoseconds(shared_ns),
                                                    info.symbol};
  }
  // Neighbouring cores are on different sockets, so that load spreads over sockets as under Linux.
  for (int core = 0; core < config.cores; ++core) {
    cores_[core].socket = core % config.sockets;
  }
}

int Machine::least_busy_core(int preferred) const {
  const int wanted_below = idle_cores_ > 0 ? 1 : config_.threads_per_core;
  int core = preferred;
  while (cores_[core].busy_threads >= wanted_below) {
    core = core + 1 == config_.cores ? 0 : core + 1;
  }
  return core;
}

bool Machine::claim_thread(Process& process) {
  if (idle_threads_ == 0) {
    run_queue_.push_back(&process);
    return false;
  }
  const int core = least_busy_core(process.core_);
  --idle_threads_;
  idle_cores_ -= cores_[core].busy_threads++ == 0 ? 1 : 0;
  process.place_on(core);
  return true;
}

void Machine::release_thread(Process& process) {
  if (run_queue_.empty()) {
    ++idle_threads_;
    idle_cores_ += --cores_[process.core_].busy_threads == 0 ? 1 : 0;
    return;
  }
  Process& next = *run_queue_.front();
  run_queue_.pop_front();
  next.place_on(process.core_);
  next.continue_later();
}

}  // namespace xactsim::machine

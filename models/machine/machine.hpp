#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "xactsim/machine/cache_residents.hpp"
#include "xactsim/machine/costs.hpp"
#include "xactsim/sim/random.hpp"
#include "xactsim/sim/simulator.hpp"

namespace xactsim::machine {

class Process;

/// Busy CPU time by symbol.
using Profile = std::array<sim::Duration, kSymbolCount>;

/// A line that one core owns at a time. Accesses are served in order of arrival.
struct CacheLine {
  static constexpr std::int32_t kNoOwner = -1;
  sim::Instant free_at;
  std::int32_t owner = kNoOwner;
  /// The owner before, which still has the line until the new one's request reaches it.
  std::int32_t previous_owner = kNoOwner;
  sim::Instant request_arrives;
};

/// Cores, hardware threads and the scheduler that shares them out.
class Machine {
 public:
  Machine(sim::Simulator& simulator, const MachineConfig& config, std::uint64_t seed);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  sim::Simulator& simulator() const { return simulator_; }
  const MachineConfig& config() const { return config_; }
  const Profile& profile() const { return profile_; }
  sim::Random& random() { return random_; }

  /// How long `cost` takes on an otherwise idle core.
  sim::Duration time_of(Cost cost) const { return prices_[static_cast<std::size_t>(cost)].alone; }

 private:
  friend class Process;

  struct Price {
    sim::Duration alone;
    sim::Duration beside_sibling;
    Symbol symbol;
  };
  /// Of a cache line. Only the transfer keeps the line from serving others.
  struct Move {
    sim::Duration request;
    sim::Duration transfer;
  };
  struct Core {
    int busy_threads = 0;
    int socket = 0;
  };

  /// Gives `process` a thread, or queues it for the next one that is released.
  bool claim_thread(Process& process);
  void release_thread(Process& process);
  /// Whether `process` would run sooner or faster by passing through the scheduler.
  bool should_reschedule(int core) const {
    return !run_queue_.empty() || (cores_[core].busy_threads > 1 && idle_cores_ > 0);
  }
  int least_busy_core(int preferred) const;

  static Move move_of(const Costs& costs, double factor);
  const Move& move_between(int from_core, int to_core) const {
    const bool remote = from_core != CacheLine::kNoOwner && cores_[from_core].socket != cores_[to_core].socket;
    return remote ? remote_move_ : local_move_;
  }

  sim::Simulator& simulator_;
  MachineConfig config_;
  std::array<Price, kCostCount> prices_{};
  Move local_move_;
  Move remote_move_;
  Profile profile_{};
  sim::Random random_;
  CacheResidents cache_residents_;
  std::vector<Core> cores_;
  int idle_cores_;
  int idle_threads_;
  std::deque<Process*> run_queue_;
};

}  // namespace xactsim::machine

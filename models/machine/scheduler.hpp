#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "xactsim/machine/costs.hpp"
#include "xactsim/machine/topology.hpp"
#include "xactsim/sim/random.hpp"
#include "xactsim/sim/simulator.hpp"

namespace xactsim::machine {

class Process;

/// Where Linux runs a process that wakes. Each hardware thread has a queue of its own. The search for an idle one stays
/// within an outer cache, and gets shorter as that cache's threads get busier, so a process may wait while others idle.
/// Threads are numbered so that thread % cores is the core.
class Scheduler {
 public:
  static constexpr int kNoThread = -1;

  Scheduler(const sim::Simulator& simulator, const MachineConfig& config, const Topology& topology,
            sim::Random& random);

  int core_of(int thread) const { return threads_[thread].core; }
  bool is_busy(int thread) const { return threads_[thread].busy; }
  bool shares_core(int core) const { return cores_[core].busy_threads > 1; }
  /// From 0, with at most one core busy, to 1.
  double busy_share() const { return busy_share_; }
  std::int64_t context_switches() const { return context_switches_; }

  /// For a new process: where the fewest have been put.
  int choose_first();
  /// Models select_task_rq_fair(), for a process that last ran on `previous`. The thread may be busy.
  int choose(int previous) { return balanced(choose_near(previous, previous), false); }
  /// The same for the receiver of a message, whose sender is about to leave `sender`.
  int choose_for_message(int previous, int sender);
  /// For a process whose slice has ended, and which has left that thread.
  int choose_after_slice(int thread) { return balanced(thread, false); }

  /// Returns how long the thread's core has been idle.
  sim::Duration occupy(int thread);
  /// Gives the thread to the next process that waits for it, and returns that, or leaves the thread idle.
  Process* release(int thread);
  /// Another process goes on where one has stopped.
  void switch_in_place(int thread);

  bool has_queue(int thread) const { return !threads_[thread].queue.empty(); }
  /// One that has slept goes before the hogs, which have run for long, and asks the one on the thread to make way. The
  /// hog that has made way is the first of them, and gets a turn once those before it have had a slice each.
  enum class Turn : std::uint8_t { after_sleep, after_making_way, after_slice };
  void enqueue(Process& process, int thread, Turn turn);
  bool must_yield(int thread) const { return threads_[thread].must_yield; }
  /// Whether the process on `thread` would run sooner or faster by passing through the scheduler.
  bool should_reschedule(int thread) const {
    return has_queue(thread) || (shares_core(core_of(thread)) && idle_cores_ > 0);
  }

  /// Around a stretch that does not show the true load. Afterwards its averages and timers go on from where they were.
  void set_aside_history();
  void take_up_history();

 private:
  struct Waiter {
    Process* process;
    bool is_hog;
  };
  struct Thread {
    int core;
    int cache;
    int place;  ///< Among the cache's threads.
    bool busy = false;
    bool must_yield = false;
    std::deque<Waiter> queue{};
    sim::Instant hogged_from{};
    sim::Instant hogs_wait_since{};
    sim::Instant idle_since{};
    sim::Duration mean_idle{};
    sim::Instant balance_at{};

    void begin(sim::Instant now, bool is_hog);
    int runnable() const { return (busy ? 1 : 0) + static_cast<int>(queue.size()); }
  };
  struct Core {
    int busy_threads = 0;
    sim::Instant idle_since;
  };
  struct Cache {
    std::vector<int> threads{};
    int busy_threads = 0;
    int idle_cores = 0;
    int queued = 0;
    /// Moving averages, for each thread.
    double utilization = 0;
    double load = 0;
    sim::Instant averaged_at{};
    sim::Instant balance_at{};
  };

  /// Its times count from the moment at which it was set aside.
  struct History {
    struct OfThread {
      sim::Duration idle;
      sim::Duration mean_idle;
      sim::Duration until_balance;
    };
    struct OfCache {
      double utilization;
      double load;
      sim::Duration until_balance;
    };
    std::vector<OfThread> threads;
    std::vector<sim::Duration> cores_idle;
    std::vector<OfCache> caches;
  };

  int choose_near(int previous, int target);
  int search_idle(int target);
  int balanced(int thread, bool is_leaving);
  int least_loaded_in(const Cache& cache, int from) const;
  const Cache* lighter_than(const Cache& cache);
  Thread* queue_for(Thread& own);
  Cache& averaged(int cache);
  void count_idle_cores(Cache& cache, int change);

  const sim::Simulator& simulator_;
  sim::Random& random_;
  sim::Duration time_slice_;
  std::vector<Thread> threads_;
  std::vector<Core> cores_;
  std::vector<Cache> caches_;
  History set_aside_;
  std::vector<int> first_choices_;
  std::size_t started_ = 0;
  int idle_cores_;
  double busy_share_ = 0;
  std::int64_t context_switches_ = 0;
};

}  // namespace xactsim::machine

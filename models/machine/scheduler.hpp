#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "xactsim/machine/costs.hpp"
#include "xactsim/sim/random.hpp"
#include "xactsim/sim/simulator.hpp"

namespace xactsim::machine {

class Process;

/// Where Linux runs a process that wakes. It goes back to the hardware thread that it last had, its home, even if the
/// core's other thread is busy. Threads are numbered so that thread % cores is the core.
class Scheduler {
 public:
  static constexpr int kNoThread = -1;

  Scheduler(const sim::Simulator& simulator, const MachineConfig& config, sim::Random& random);

  int core_of(int thread) const { return threads_[thread].core; }
  bool shares_core(int core) const { return cores_[core].busy_threads > 1; }
  /// From 0, with at most one core busy, to 1.
  double busy_share() const { return busy_share_; }
  std::int64_t context_switches() const { return context_switches_; }

  /// An idle thread for a process that wakes, if there is one.
  std::optional<int> choose(int home);
  /// The same when the waker is about to sleep. Its thread will do, so another is chosen only if it is nobody's home.
  std::optional<int> choose_apart(int home);
  /// Whether the process on `core` would run sooner or faster by passing through the scheduler.
  bool should_reschedule(int core) const { return has_queue() || (shares_core(core) && idle_cores_ > 0); }

  /// Returns how long the thread's core has been idle.
  sim::Duration occupy(int thread);
  /// Gives the thread to the first process in the queue, and returns that, or leaves the thread idle.
  Process* release(int thread, bool is_home);
  /// Another process goes on where one has stopped.
  void switch_in_place() { ++context_switches_; }

  bool has_idle_thread() const { return idle_threads_ > 0; }
  bool has_queue() const { return !run_queue_.empty(); }
  void enqueue(Process& process) { run_queue_.push_back(&process); }
  void enqueue_first(Process& process) { run_queue_.push_front(&process); }
  /// A process that has slept goes before those that have run, and asks whoever is on its home to make way.
  void preempt_for(Process& sleeper, int home) {
    enqueue_first(sleeper);
    threads_[home].must_yield = true;
  }
  bool must_yield(int thread) const { return threads_[thread].must_yield && has_queue(); }

 private:
  struct Thread {
    int core;
    bool busy = false;
    bool must_yield = false;
    sim::Instant left_at;  ///< By the last process whose home it is.
  };
  struct Core {
    int busy_threads = 0;
    sim::Instant left_at;
    sim::Instant idle_since;
  };
  /// How good a place a thread is, from worst to best. A vacant one has been idle too long to be anybody's home.
  enum class Merit : std::uint8_t { busy, idle, idle_core, vacant, vacant_core };

  Merit merit_of(int thread) const;
  int any_thread() { return static_cast<int>(random_.uniform() * static_cast<double>(threads_.size())); }
  /// A new process is put where the load is least. One that wakes takes any idle core, though it be another's home.
  std::optional<int> best_thread(Merit least, bool minds_homes);
  int home_or_better(int home);
  void count_idle_cores(int change);

  const sim::Simulator& simulator_;
  sim::Random& random_;
  std::vector<Thread> threads_;
  std::vector<Core> cores_;
  int idle_cores_;
  int idle_threads_;
  double busy_share_ = 0;
  std::int64_t context_switches_ = 0;
  std::deque<Process*> run_queue_;
};

}  // namespace xactsim::machine

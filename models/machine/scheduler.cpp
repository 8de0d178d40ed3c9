#include "xactsim/machine/scheduler.hpp"

#include <algorithm>

namespace xactsim::machine {
namespace {

/// Linux's sched_migration_cost_ns: a process that ran more recently than this is left where it is.
constexpr sim::Duration kVacantAfter = std::chrono::microseconds{500};

}  // namespace

Scheduler::Scheduler(const sim::Simulator& simulator, const MachineConfig& config, sim::Random& random)
    : simulator_{simulator},
      random_{random},
      cores_(config.cores, {.left_at = simulator.now() + -kVacantAfter, .idle_since = simulator.now() + -kVacantAfter}),
      idle_cores_{config.cores},
      idle_threads_{config.cores * config.threads_per_core} {
  for (int thread = 0; thread < idle_threads_; ++thread) {
    threads_.push_back({.core = thread % config.cores, .left_at = simulator.now() + -kVacantAfter});
  }
}

Scheduler::Merit Scheduler::merit_of(int thread) const {
  const Thread& candidate = threads_[thread];
  if (candidate.busy) {
    return Merit::busy;
  }
  const Core& core = cores_[candidate.core];
  const auto is_long_ago = [&](sim::Instant moment) { return simulator_.now() - moment >= kVacantAfter; };
  if (is_long_ago(candidate.left_at)) {
    return core.busy_threads == 0 && is_long_ago(core.left_at) ? Merit::vacant_core : Merit::vacant;
  }
  return core.busy_threads == 0 ? Merit::idle_core : Merit::idle;
}

std::optional<int> Scheduler::best_thread(Merit least, bool minds_homes) {
  // Each of the best is as likely as another, so that processes spread over sockets and caches.
  std::optional<int> best;
  int equals = 0;
  for (int thread = 0; idle_threads_ > 0 && thread < std::ssize(threads_); ++thread) {
    Merit merit = merit_of(thread);
    if (!minds_homes && merit != Merit::busy) {
      merit = cores_[core_of(thread)].busy_threads == 0 ? Merit::idle_core : Merit::idle;
    }
    if (merit >= least) {
      equals = merit > least ? 1 : equals + 1;
      least = merit;
      best = random_.uniform() * equals < 1 ? thread : best;
    }
  }
  return best;
}

// The load balancer looks at one other place each time, so crowded processes drift to cores that nobody uses.
int Scheduler::home_or_better(int home) {
  if (cores_[core_of(home)].busy_threads == 0 || idle_cores_ == 0) {
    return home;
  }
  const int other = any_thread();
  return merit_of(other) == Merit::vacant_core ? other : home;
}

std::optional<int> Scheduler::choose(int home) {
  return home != kNoThread && !threads_[home].busy ? home_or_better(home) : best_thread(Merit::idle, home == kNoThread);
}

std::optional<int> Scheduler::choose_apart(int home) {
  if (home == kNoThread) {
    return best_thread(Merit::vacant, true);
  }
  if (!threads_[home].busy) {
    return home_or_better(home);
  }
  const int other = idle_threads_ > 0 ? any_thread() : home;
  return merit_of(other) >= Merit::vacant ? std::optional{other} : std::nullopt;
}

sim::Duration Scheduler::occupy(int thread) {
  ++context_switches_;
  --idle_threads_;
  threads_[thread].busy = true;
  Core& core = cores_[core_of(thread)];
  if (core.busy_threads++ > 0) {
    return sim::Duration::zero();
  }
  count_idle_cores(-1);
  return simulator_.now() - core.idle_since;
}

Process* Scheduler::release(int thread, bool is_home) {
  ++context_switches_;
  threads_[thread].must_yield = false;
  if (has_queue()) {
    Process* next = run_queue_.front();
    run_queue_.pop_front();
    return next;
  }
  ++idle_threads_;
  Core& core = cores_[core_of(thread)];
  threads_[thread].busy = false;
  core.idle_since = simulator_.now();
  if (is_home) {
    threads_[thread].left_at = core.left_at = simulator_.now();
  }
  if (--core.busy_threads == 0) {
    count_idle_cores(1);
  }
  return nullptr;
}

void Scheduler::count_idle_cores(int change) {
  idle_cores_ += change;
  const auto others = static_cast<double>(cores_.size() - 1);
  busy_share_ = std::max(others - idle_cores_, 0.0) / std::max(others, 1.0);
}

}  // namespace xactsim::machine

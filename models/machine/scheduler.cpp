#include "xactsim/machine/scheduler.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace xactsim::machine {
namespace {

/// Linux's sched_migration_cost_ns. A thread that is idle for less than this at a time seeks no work from others.
constexpr sim::Duration kMigrationCost = std::chrono::microseconds{500};
/// Linux averages over 32 ms. That would come to the same in a steady state, but only after a long warm-up.
constexpr double kAveragedS = 2e-3;
/// How often the load balancer looks at the threads of one cache, and for the same reason more often at the caches.
constexpr double kThreadBalanceS = 4e-3;
constexpr sim::Duration kCacheBalance = std::chrono::milliseconds{1};

}  // namespace

Scheduler::Scheduler(const sim::Simulator& simulator, const MachineConfig& config, const Topology& topology,
                     sim::Random& random)
    : simulator_{simulator},
      random_{random},
      time_slice_{sim::from_nanoseconds(config.costs[Cost::time_slice])},
      cores_(config.cores, {.idle_since = simulator.now() + -kMigrationCost}),
      caches_(topology.caches()),
      idle_cores_{config.cores} {
  for (int thread = 0; thread < config.cores * config.threads_per_core; ++thread) {
    const int core = thread % config.cores;
    Cache& cache = caches_[topology.cache_of(core)];
    threads_.push_back({.core = core,
                        .cache = topology.cache_of(core),
                        .place = static_cast<int>(cache.threads.size()),
                        .idle_since = cores_[core].idle_since,
                        .mean_idle = 2 * kMigrationCost});
    cache.threads.push_back(thread);
    cache.idle_cores += thread == core ? 1 : 0;
    first_choices_.push_back(thread);
  }
  std::ranges::stable_sort(first_choices_, {}, [&](int thread) {
    return static_cast<double>(threads_[thread].place) / std::ssize(caches_[threads_[thread].cache].threads);
  });
}

int Scheduler::choose_first() {
  const int thread = first_choices_[started_++ % first_choices_.size()];
  return is_busy(thread) ? least_loaded_in(caches_[threads_[thread].cache], threads_[thread].place) : thread;
}

Scheduler::Cache& Scheduler::averaged(int number) {
  Cache& cache = caches_[number];
  const double time_s = sim::to_seconds(simulator_.now() - std::exchange(cache.averaged_at, simulator_.now()));
  const double weight = time_s / (time_s + kAveragedS);
  const auto threads = static_cast<double>(cache.threads.size());
  cache.utilization += weight * (cache.busy_threads / threads - cache.utilization);
  cache.load += weight * ((cache.busy_threads + cache.queued) / threads - cache.load);
  return cache;
}

/// Models wake_affine().
int Scheduler::choose_for_message(int previous, int sender) {
  const bool comes_here =
      previous == kNoThread || !has_queue(sender) || threads_[sender].runnable() <= threads_[previous].runnable();
  const int thread = choose_near(previous == kNoThread ? sender : previous, comes_here ? sender : previous);
  return balanced(thread, thread == sender);
}

/// Models select_idle_sibling().
int Scheduler::choose_near(int previous, int target) {
  if (!is_busy(target)) {
    return target;
  }
  const Cache& cache = caches_[threads_[target].cache];
  if (threads_[previous].cache == threads_[target].cache) {
    const int cores = static_cast<int>(cores_.size());
    for (int step = 0; step < (cache.idle_cores > 0 ? 1 : std::ssize(threads_) / cores); ++step) {
      if (const int sibling = (previous + step * cores) % static_cast<int>(threads_.size()); !is_busy(sibling)) {
        return sibling;
      }
    }
  }
  return cache.busy_threads < std::ssize(cache.threads) ? search_idle(target) : target;
}

/// Models select_idle_cpu(), with the limit of Linux 5.15 and later.
int Scheduler::search_idle(int target) {
  constexpr double kFullUtilization = 0.85;
  const Cache& cache = averaged(threads_[target].cache);
  const auto count = static_cast<int>(cache.threads.size());
  const double full = cache.utilization / kFullUtilization;
  const int limit = static_cast<int>(count * (1 - full * full));
  const bool seeks_core = threads_.size() > cores_.size() && cache.idle_cores > 0;
  for (int step = 1; limit > 0 && step <= (seeks_core ? count : limit); ++step) {
    const int thread = cache.threads[(threads_[target].place + step) % count];
    if (seeks_core ? cores_[core_of(thread)].busy_threads == 0 : !is_busy(thread)) {
      return thread;
    }
  }
  return target;
}

int Scheduler::least_loaded_in(const Cache& cache, int from) const {
  const auto crowding = [this](int thread) {
    return std::tuple{threads_[thread].runnable(), cores_[core_of(thread)].busy_threads, threads_[thread].idle_since};
  };
  int best = cache.threads[from % cache.threads.size()];
  for (std::size_t step = 1; step < cache.threads.size(); ++step) {
    const int thread = cache.threads[(from + step) % cache.threads.size()];
    best = crowding(thread) < crowding(best) ? thread : best;
  }
  return best;
}

/// Stands for the periodic load balancer, which now and then moves a process that has company on its thread or core.
int Scheduler::balanced(int thread, bool is_leaving) {
  Thread& own = threads_[thread];
  const sim::Instant now = simulator_.now();
  const int others = own.runnable() - (is_leaving ? 1 : 0);
  const bool has_company = others > 0 || cores_[own.core].busy_threads > (own.busy ? 1 : 0);
  Cache& cache = caches_[own.cache];
  if ((has_company || is_leaving) && now >= cache.balance_at) {
    cache.balance_at = now + kCacheBalance;
    if (const Cache* lighter = lighter_than(cache)) {
      return least_loaded_in(*lighter, 0);
    }
  }
  if (!has_company || now < own.balance_at) {
    return thread;
  }
  own.balance_at = now + sim::from_seconds(kThreadBalanceS * (0.5 + random_.uniform()));
  const int best = least_loaded_in(cache, own.place + 1);
  const Core& core = cores_[core_of(best)];
  const bool is_vacant = core.busy_threads == 0 && now - core.idle_since >= kMigrationCost;
  return threads_[best].runnable() < others || is_vacant ? best : thread;
}

const Scheduler::Cache* Scheduler::lighter_than(const Cache& cache) {
  // By more than one process, and by more than an eighth.
  constexpr double kLeastProcesses = 1.25;
  const Cache* lightest = &cache;
  for (int other = 0; other < std::ssize(caches_); ++other) {
    lightest = averaged(other).load < lightest->load ? &caches_[other] : lightest;
  }
  const double least = std::max(kLeastProcesses / static_cast<double>(cache.threads.size()), cache.load / 8);
  return cache.load - lightest->load > least ? lightest : nullptr;
}

sim::Duration Scheduler::occupy(int thread) {
  ++context_switches_;
  Thread& own = threads_[thread];
  own.busy = true;
  own.begin(simulator_.now(), false);
  const sim::Duration idle = std::min(simulator_.now() - own.idle_since, 16 * kMigrationCost);
  own.mean_idle = std::min(own.mean_idle + (idle - own.mean_idle) / 8, 2 * kMigrationCost);
  Cache& cache = averaged(own.cache);
  ++cache.busy_threads;
  Core& core = cores_[own.core];
  if (core.busy_threads++ > 0) {
    return sim::Duration::zero();
  }
  count_idle_cores(cache, -1);
  return simulator_.now() - core.idle_since;
}

void Scheduler::enqueue(Process& process, int thread, Turn turn) {
  Thread& own = threads_[thread];
  ++averaged(own.cache).queued;
  const auto place = turn == Turn::after_slice ? own.queue.end() : std::ranges::find(own.queue, true, &Waiter::is_hog);
  if (turn != Turn::after_sleep && (own.queue.empty() || !own.queue.back().is_hog)) {
    own.hogs_wait_since = simulator_.now();
  }
  own.queue.insert(place, {&process, turn != Turn::after_sleep});
  own.must_yield = own.must_yield || (turn == Turn::after_sleep && simulator_.now() >= own.hogged_from);
}

void Scheduler::switch_in_place(int thread) {
  ++context_switches_;
  threads_[thread].begin(simulator_.now(), false);
}

void Scheduler::Thread::begin(sim::Instant now, bool is_hog) {
  hogged_from = is_hog ? now : now + kMigrationCost;
  must_yield = false;
}

/// Its own queue, or as newidle_balance() finds it, the longest in its cache. Null if there is nobody to take.
Scheduler::Thread* Scheduler::queue_for(Thread& own) {
  const Cache& cache = caches_[own.cache];
  if (!own.queue.empty()) {
    return &own;
  }
  if (cache.queued == 0 || own.mean_idle < kMigrationCost) {
    return nullptr;
  }
  return &threads_[std::ranges::max(cache.threads, {}, [this](int other) { return threads_[other].queue.size(); })];
}

Process* Scheduler::release(int thread) {
  ++context_switches_;
  Thread& own = threads_[thread];
  Cache& cache = averaged(own.cache);
  if (Thread* source = queue_for(own)) {
    std::deque<Waiter>& queue = source->queue;
    const auto hog = queue.back().is_hog ? std::ranges::find(queue, true, &Waiter::is_hog) : queue.begin();
    const bool is_starved =
        hog != queue.begin() && simulator_.now() - source->hogs_wait_since > time_slice_ * (hog - queue.begin());
    const auto place = is_starved ? hog : queue.begin();
    const Waiter next = *place;
    queue.erase(place);
    source->hogs_wait_since = next.is_hog ? simulator_.now() : source->hogs_wait_since;
    source->must_yield = false;
    --cache.queued;
    own.begin(simulator_.now(), next.is_hog && !is_starved);
    return next.process;
  }
  Core& core = cores_[own.core];
  own.busy = false;
  --cache.busy_threads;
  own.idle_since = core.idle_since = simulator_.now();
  if (--core.busy_threads == 0) {
    count_idle_cores(cache, 1);
  }
  return nullptr;
}

void Scheduler::set_aside_history() {
  const sim::Instant now = simulator_.now();
  set_aside_ = {};
  for (const Thread& thread : threads_) {
    set_aside_.threads.push_back(
        {thread.busy ? sim::Duration{} : now - thread.idle_since, thread.mean_idle, thread.balance_at - now});
  }
  for (const Core& core : cores_) {
    set_aside_.cores_idle.push_back(core.busy_threads > 0 ? sim::Duration{} : now - core.idle_since);
  }
  for (int number = 0; number < std::ssize(caches_); ++number) {
    const Cache& cache = averaged(number);
    set_aside_.caches.push_back({cache.utilization, cache.load, cache.balance_at - now});
  }
}

void Scheduler::take_up_history() {
  const sim::Instant now = simulator_.now();
  for (std::size_t number = 0; number < set_aside_.threads.size(); ++number) {
    const History::OfThread& was = set_aside_.threads[number];
    threads_[number].idle_since = now + -was.idle;
    threads_[number].mean_idle = was.mean_idle;
    threads_[number].balance_at = now + was.until_balance;
  }
  for (std::size_t number = 0; number < set_aside_.cores_idle.size(); ++number) {
    cores_[number].idle_since = now + -set_aside_.cores_idle[number];
  }
  for (std::size_t number = 0; number < set_aside_.caches.size(); ++number) {
    const History::OfCache& was = set_aside_.caches[number];
    caches_[number].utilization = was.utilization;
    caches_[number].load = was.load;
    caches_[number].averaged_at = now;
    caches_[number].balance_at = now + was.until_balance;
  }
}

void Scheduler::count_idle_cores(Cache& cache, int change) {
  cache.idle_cores += change;
  idle_cores_ += change;
  const auto others = static_cast<double>(cores_.size() - 1);
  busy_share_ = std::max(others - idle_cores_, 0.0) / std::max(others, 1.0);
}

}  // namespace xactsim::machine

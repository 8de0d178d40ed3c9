#include "xactsim/machine/process.hpp"

#include <doctest/doctest.h>

#include <deque>
#include <vector>

namespace xactsim::machine {
namespace {

using namespace std::chrono_literals;
using sim::Duration;
using Times = std::vector<Duration>;

MachineConfig machine_with(int cores, int threads_per_core = 1, int sockets = 1) {
  MachineConfig config{cores, threads_per_core, sockets};
  config.costs[Cost::time_slice] = 1000;
  config.costs[Cost::row] = 1000;
  config.costs[Cost::smt_slowdown] = 1.5;
  config.costs[Cost::cache_line_transfer] = 40;
  config.costs[Cost::cross_socket_factor] = 3;
  config.costs[Cost::atomic] = 5;
  config.costs[Cost::wake_call] = 100;
  config.costs[Cost::wake_latency] = 2000;
  return config;
}

/// Runs `body` on each of `count` processes, and gives the times at which they ended.
template <typename Body>
Times ending_times(const MachineConfig& config, int count, Body body) {
  sim::Simulator simulator;
  Machine machine{simulator, config, 1};
  std::deque<Process> processes;
  Times ends(count);
  const auto run = [&](int i) -> sim::Task<> {
    co_await processes[i].start();
    co_await processes[i].sync();
    co_await body(processes, i);
    co_await processes[i].leave();
    ends[i] = simulator.now().since_start();
  };
  for (int i = 0; i < count; ++i) {
    processes.emplace_back(machine);
    simulator.spawn(run(i));
  }
  simulator.run();
  return ends;
}

sim::Task<> work_10us(std::deque<Process>& processes, int i) {
  co_await processes[i].sleep(1ns);  // So that all have a thread before any is charged.
  processes[i].charge(Cost::row);
  co_await processes[i].sync();
  processes[i].charge(Cost::row, 9);
}

TEST_CASE("processes with a core each do not slow one another") {
  CHECK(ending_times(machine_with(2, 2), 2, work_10us) == Times{10001ns, 10001ns});
}

TEST_CASE("work takes longer while the core's other thread is busy") {
  CHECK(ending_times(machine_with(1, 2), 2, work_10us).back() == 15001ns);
}

TEST_CASE("processes that share a thread take turns, and so end together") {
  const Times ends = ending_times(machine_with(1), 3, work_10us);
  CHECK(ends.front() >= 28us);
  CHECK(ends.back() <= 30001ns);
}

TEST_CASE("a cache line serves one core at a time, and is cheap for its owner") {
  CacheLine line;
  const auto twice = [&](std::deque<Process>& processes, int i) -> sim::Task<> {
    co_await processes[i].atomic(line, Symbol::lwlock_attempt);
    co_await processes[i].atomic(line, Symbol::lwlock_attempt);
  };
  CHECK(ending_times(machine_with(2), 1, twice) == Times{40ns + 5ns});
  line = {};
  CHECK(ending_times(machine_with(2), 2, twice) == Times{3 * 40ns, 4 * 40ns});
}

TEST_CASE("a core goes on using a line until another's request for it arrives") {
  MachineConfig config = machine_with(2);
  config.costs[Cost::cache_line_request] = 100;
  config.costs[Cost::cache_line_transfer] = 100;
  CacheLine line;
  int atomics = 20;
  const auto owner_and_asker = [&](std::deque<Process>& processes, int i) -> sim::Task<> {
    if (i == 0) {
      line = {.owner = processes[0].core()};
    }
    for (int done = 0; done < (i == 0 ? atomics : 1); ++done) {
      co_await processes[i].atomic(line, Symbol::lwlock_attempt);
    }
  };
  CHECK(ending_times(config, 2, owner_and_asker) == Times{20 * 5ns, 200ns});
  atomics = 21;
  CHECK(ending_times(config, 2, owner_and_asker) == Times{100ns + 200ns, 200ns});
}

TEST_CASE("processes refill the caches only when more take turns than fit") {
  MachineConfig config = machine_with(1);
  config.costs[Cost::time_slice] = 1e9;
  config.costs[Cost::cold_slowdown] = 3;
  config.costs[Cost::parse] = 1000;
  config.costs[Cost::cached_backends_per_core] = config.costs[Cost::inner_cache_backends] = 20;
  config.costs[Cost::inner_cache_share] = 0;
  constexpr int kTurns = 1000;
  const auto take_turns = [](std::deque<Process>& processes, int i) -> sim::Task<> {
    for (int turn = 0; turn < kTurns; ++turn) {
      processes[i].charge(Cost::parse);
      processes[i].end_statement(true);
      co_await processes[i].sleep(1ns);
    }
  };
  const auto turn_us = [&](int count) {
    return 1e6 * sim::to_seconds(ending_times(config, count, take_turns).back()) / count / kTurns;
  };
  CHECK(turn_us(20) == doctest::Approx(1));
  CHECK(turn_us(28) == doctest::Approx(2).epsilon(0.05));  // 2 ln 2 times as many: half of the turns.
  CHECK(turn_us(120) == doctest::Approx(3).epsilon(0.01));
}

TEST_CASE("a process that moves loses its core's cache, and beyond the outer cache that too") {
  MachineConfig config = machine_with(4);
  config.cores_per_cache = 2;
  config.costs[Cost::inner_cache_share] = 0.25;
  const Topology topology{config};
  PrivateCaches caches{config, topology};
  Footprint footprint{.size = 0.5};
  caches.enter(footprint, 0);
  CHECK(caches.enter(footprint, 0) == 0);
  CHECK(caches.enter(footprint, 1) == 0.25);
  CHECK(caches.enter(footprint, 2) == 1);
}

TEST_CASE("a process that wakes seeks an idle thread only within its outer cache") {
  MachineConfig config = machine_with(4);
  config.cores_per_cache = 2;
  const sim::Simulator simulator;
  const Topology topology{config};
  sim::Random random{1, 1};
  Scheduler scheduler{simulator, config, topology, random};
  scheduler.occupy(0);
  CHECK(scheduler.choose(0) == 1);
  scheduler.occupy(1);
  CHECK(scheduler.choose(0) == 0);
}

TEST_CASE("work takes longer as more of the cores are busy") {
  MachineConfig config = machine_with(3);
  config.costs[Cost::all_core_slowdown] = 1.4;
  CHECK(ending_times(config, 1, work_10us).front() == 10001ns);
  CHECK(sim::to_seconds(ending_times(config, 2, work_10us).back()) == doctest::Approx(12e-6).scale(0).epsilon(0.02));
  CHECK(sim::to_seconds(ending_times(config, 3, work_10us).back()) == doctest::Approx(14e-6).scale(0).epsilon(0.04));
}

TEST_CASE("a core is slower to wake the longer it has been idle") {
  MachineConfig config = machine_with(1);
  config.costs[Cost::deep_idle_after] = 200'000;
  config.costs[Cost::deep_idle_wake] = 1000;
  constexpr int kSleeps = 2000;
  const auto late_share = [&](Duration span) {
    const auto sleep_often = [span](std::deque<Process>& processes, int i) -> sim::Task<> {
      for (int done = 0; done < kSleeps; ++done) {
        co_await processes[i].sleep(span);
      }
    };
    return sim::to_seconds(ending_times(config, 1, sleep_often).front() - kSleeps * span) / kSleeps / 1e-6;
  };
  CHECK(late_share(10us) < 0.01);
  CHECK(late_share(200us) == doctest::Approx(0.5).epsilon(0.03));
  CHECK(late_share(4ms) > 0.99);
}

TEST_CASE("a process and its peer keep a core each while there are enough, and share one when there are not") {
  constexpr int kExchanges = 2000;
  const auto switches_per_exchange = [](int cores, int pairs) {
    MachineConfig config = machine_with(cores);
    config.costs[Cost::time_slice] = 3e6;
    std::deque<Process> peers;
    std::int64_t switches = 0;
    ending_times(config, pairs, [&](std::deque<Process>& processes, int i) -> sim::Task<> {
      Process& peer = peers.emplace_back(processes[i].machine());
      for (int done = 0; done < kExchanges; ++done) {
        processes[i].charge(Cost::row, 10);
        co_await processes[i].exchange_with(peer, Cost::row);
      }
      switches = switches == 0 ? processes[i].machine().context_switches() : switches;
    });
    return static_cast<double>(switches) / pairs / kExchanges;
  };
  CHECK(switches_per_exchange(8, 4) == doctest::Approx(4).epsilon(0.01));
  CHECK(switches_per_exchange(8, 8) == doctest::Approx(2).epsilon(0.01));
  // Two pairs at most have room to stay apart. Mark Callaghan counted 2.37 for 40 pairs on 48 cores.
  CHECK(switches_per_exchange(12, 10) > 2.1);
  CHECK(switches_per_exchange(12, 10) < 2.7);
}

TEST_CASE("a latch costs the waker and the sleeper more than a semaphore does") {
  MachineConfig config = machine_with(2);
  config.costs[Cost::latch_wake] = 400;
  config.costs[Cost::latch_sleep] = 700;
  Profile profile{};
  const auto set_latch = [&](std::deque<Process>& processes, int i) -> sim::Task<> {
    if (i == 0) {
      processes[0].charge(Cost::row);
      co_await processes[0].sync();
      processes[0].set_latch(processes[1]);
    } else {
      co_await processes[1].block_on_latch();
      profile = processes[1].machine().profile();
    }
  };
  CHECK(ending_times(config, 2, set_latch) == Times{1500ns, 3500ns});
  CHECK(profile[static_cast<std::size_t>(Symbol::kernel_schedule)] == 700ns + 100ns);
}

TEST_CASE("a wait that ends while the waiter enters the kernel needs no switch, and no call of the waker") {
  const auto waiter_and_waker = [](std::deque<Process>& processes, int i) -> sim::Task<> {
    co_await processes[i].sleep(1ns);
    if (i == 0) {
      co_await processes[0].block();
    } else {
      processes[1].wake(processes[0]);
    }
  };
  CHECK(ending_times(machine_with(2), 2, waiter_and_waker) == Times{101ns, 1ns});
}

TEST_CASE("a sleeper preempts a process that has run for long") {
  MachineConfig config = machine_with(1);
  config.costs[Cost::time_slice] = 1e9;
  const auto sleeper_and_worker = [](std::deque<Process>& processes, int i) -> sim::Task<> {
    if (i == 0) {
      co_await processes[0].block();
      co_return;
    }
    processes[0].post(processes[1].now() + 650us);
    for (int done = 0; done < 100; ++done) {
      processes[1].charge(Cost::row, 100);
      co_await processes[1].sync();
    }
  };
  CHECK(ending_times(config, 2, sleeper_and_worker) == Times{700us + 100ns, 10ms + 100ns});
}

TEST_CASE("a sleeper runs after the waker's call and the wake-up latency, or at its deadline") {
  const auto wake_one = [](std::deque<Process>& processes, int i) -> sim::Task<> {
    if (i == 0) {
      processes[0].charge(Cost::row);
      co_await processes[0].sync();
      processes[0].wake(processes[1]);
    } else {
      const bool woken = co_await processes[i].block(sim::Instant{} + 50us);
      CHECK(woken == (i == 1));
    }
  };
  CHECK(ending_times(machine_with(3), 3, wake_one) == Times{1100ns, 3100ns, 50us});
}

TEST_CASE("in fast-forward a shared line causes no waiting") {
  CacheLine line;
  const auto once = [&](std::deque<Process>& processes, int i) -> sim::Task<> {
    processes[i].set_fast_forward(true);
    co_await processes[i].atomic(line, Symbol::lwlock_attempt);
  };
  CHECK(ending_times(machine_with(2), 2, once) == Times{5ns, 5ns});
}

}  // namespace
}  // namespace xactsim::machine

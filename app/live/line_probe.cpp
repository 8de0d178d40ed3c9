#include "xactsim/app/live/line_probe.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <barrier>
#include <chrono>
#include <cmath>
#include <deque>
#include <limits>
#include <numeric>
#include <thread>

#include "xactsim/app/live/hardware_probes.hpp"
#include "xactsim/app/study/statistics.hpp"
#include "xactsim/machine/process.hpp"

namespace xactsim::app::live {
namespace {

/// From about 20 to 300 ns a cycle: short ones show how long a core keeps the line, and long ones its whole journey.
constexpr std::array kWorkSteps{4, 10, 30, 90};

/// It starts from what the atomic operation gave, so that the processor cannot do it while it waits for the line.
void multiply(std::uint64_t value, int steps) {
  for (int step = 0; step < steps; ++step) {
    value *= value | 3;
    asm volatile("" : "+r"(value));
  }
}

double cycles_per_ns(std::atomic<std::uint32_t>& word, int work_steps) {
  using Clock = std::chrono::steady_clock;
  constexpr int kCyclesPerLook = 100;
  const Clock::time_point start = Clock::now();
  std::int64_t cycles = 0;
  for (; Clock::now() < start + std::chrono::milliseconds{30}; cycles += kCyclesPerLook) {
    for (int cycle = 0; cycle < kCyclesPerLook; ++cycle) {
      std::uint32_t seen = word.load();
      while (!word.compare_exchange_weak(seen, seen + 1)) {
      }
      multiply(seen, work_steps);
      multiply(word.fetch_sub(1), work_steps);
    }
  }
  return static_cast<double>(cycles) / std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

double mean_cycle_ns(std::span<const int> processors, int work_steps, bool together) {
  alignas(128) std::atomic<std::uint32_t> shared = 0;
  std::barrier all_pinned{std::ssize(processors)};
  std::vector<double> rates(processors.size());
  {
    std::vector<std::jthread> lockers;
    for (std::size_t at = 0; at < processors.size(); ++at) {
      lockers.emplace_back([&, at] {
        const Pinned pinned{processors[at]};
        alignas(128) std::atomic<std::uint32_t> own = 0;
        all_pinned.arrive_and_wait();
        rates[at] = cycles_per_ns(together ? shared : own, work_steps);
      });
    }
  }
  return static_cast<double>(rates.size()) / std::reduce(rates.begin(), rates.end());
}

sim::Task<> run_cycles(machine::Process& process, machine::CacheLine& line, int& word, double work_ns, int& cycles) {
  constexpr machine::Symbol kSymbol = machine::Symbol::lwlock_attempt;
  // Without some noise, simulated cores fall into a lock step that real ones do not keep.
  const auto work = [&] {
    process.charge_time(kSymbol, sim::from_nanoseconds(work_ns * (0.5 + process.machine().random().uniform())));
  };
  co_await process.start();
  for (;; ++cycles) {
    co_await process.load(line, kSymbol);
    for (bool swapped = false; !swapped;) {
      const int expected = word;
      co_await process.atomic(line, kSymbol);
      swapped = word == expected || process.keeps_line();
    }
    ++word;
    work();
    co_await process.atomic(line, kSymbol);
    --word;
    work();
  }
}

}  // namespace

std::vector<LockCycle> time_lock_cycles(std::span<const int> processors) {
  std::vector<LockCycle> cycles;
  cycles.reserve(kWorkSteps.size());
  for (const int steps : kWorkSteps) {
    cycles.push_back({mean_cycle_ns(processors, steps, false), mean_cycle_ns(processors, steps, true)});
  }
  return cycles;
}

std::vector<LockCycle> cycles_when_apart(const std::vector<std::vector<LockCycle>>& rounds) {
  std::vector<LockCycle> typical;
  for (std::size_t at = 0; at < kWorkSteps.size(); ++at) {
    std::vector<double> alone_ns;
    std::vector<double> together_ns;
    for (const std::vector<LockCycle>& round : rounds) {
      alone_ns.push_back(round[at].alone_ns);
      together_ns.push_back(round[at].together_ns);
    }
    std::ranges::sort(together_ns);
    typical.push_back({median(alone_ns), together_ns[together_ns.size() * 3 / 4]});
  }
  return typical;
}

double simulated_cycle_ns(double alone_ns, int cores, double atomic_ns, LineCosts costs) {
  machine::MachineConfig config{.cores = cores};
  config.costs[machine::Cost::time_slice] = 1e9;
  config.costs[machine::Cost::atomic] = atomic_ns;
  config.costs[machine::Cost::cache_line_request] = costs.request_ns;
  config.costs[machine::Cost::cache_line_transfer] = costs.transfer_ns;
  config.costs[machine::Cost::cas_keeps_line] = costs.keep_chance;
  sim::Simulator simulator;
  machine::Machine machine{simulator, config, 1};
  machine::CacheLine line;
  std::deque<machine::Process> processes;
  int word = 0;
  int cycles = 0;
  for (int core = 0; core < cores; ++core) {
    simulator.spawn(
        run_cycles(processes.emplace_back(machine), line, word, std::max(alone_ns / 2 - atomic_ns, 1.0), cycles));
  }
  double elapsed_ns = 0;
  while (cycles < std::max(1000, 30 * cores)) {
    elapsed_ns += 10'000;
    simulator.run(sim::Instant{} + sim::from_nanoseconds(elapsed_ns));
  }
  simulator.abandon();
  return elapsed_ns * cores / cycles;
}

LineCosts line_costs_for(std::span<const LockCycle> cycles, int cores, double atomic_ns, double keep_chance) {
  constexpr int kSteps = 40;
  const auto step_ns = [](int step) { return step == 0 ? 0 : 3 * std::pow(1.14, step); };
  LineCosts best;
  double least_error = std::numeric_limits<double>::infinity();
  for (int request = 0; request < kSteps; ++request) {
    for (int transfer = 1; transfer < kSteps; ++transfer) {
      const LineCosts costs{step_ns(request), step_ns(transfer), keep_chance};
      double error = 0;
      for (std::size_t at = 0; at < cycles.size() && error < least_error; ++at) {
        const double simulated_ns = simulated_cycle_ns(cycles[at].alone_ns, cores, atomic_ns, costs);
        error += std::pow(std::log(simulated_ns / cycles[at].together_ns), 2);
      }
      if (error < least_error) {
        best = costs;
        least_error = error;
      }
    }
  }
  return best;
}

}  // namespace xactsim::app::live

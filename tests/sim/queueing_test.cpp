#include <doctest/doctest.h>

#include <functional>

#include "xactsim/sim/random.hpp"
#include "xactsim/sim/wait_queue.hpp"

namespace xactsim::sim {
namespace {

using namespace std::chrono_literals;

/// One FIFO server whose mean service time is 1 us.
struct Station {
  explicit Station(bool exponential_service) : exponential_service{exponential_service} {}

  Task<> visit() {
    const Instant arrived = simulator.now();
    co_await server.acquire();
    waited += simulator.now() - arrived;
    const Duration service = exponential_service ? random.exponential(1us) : Duration{1us};
    co_await simulator.delay(service);
    server.release();
    ++served;
  }

  Task<> poisson_arrivals(double load) {
    for (;;) {
      co_await simulator.delay(random.exponential(from_seconds(1e-6 / load)));
      simulator.spawn(visit());
    }
  }

  Task<> machine(Duration mean_uptime) {
    for (;;) {
      co_await simulator.delay(random.exponential(mean_uptime));
      co_await visit();
    }
  }

  double mean_wait_us() {
    simulator.run(Instant{} + 300ms);
    return to_seconds(waited) * 1e6 / static_cast<double>(served);
  }

  bool exponential_service;
  Simulator simulator;
  Resource server{simulator, 1};
  Random random{1};
  Duration waited{};
  std::int64_t served = 0;
};

TEST_CASE("an M/M/1 queue waits load / (1 - load) service times") {
  Station station{true};
  station.simulator.spawn(station.poisson_arrivals(0.6));
  CHECK(station.mean_wait_us() == doctest::Approx(0.6 / 0.4).epsilon(0.03).scale(0));
}

TEST_CASE("an M/D/1 queue waits half as long") {
  Station station{false};
  station.simulator.spawn(station.poisson_arrivals(0.6));
  CHECK(station.mean_wait_us() == doctest::Approx(0.6 / 0.4 / 2).epsilon(0.03).scale(0));
}

TEST_CASE("the machine-repairman model agrees with mean value analysis") {
  constexpr int kMachines = 10;
  constexpr double kUptimeUs = 10;
  double queue = 0;
  double response_us = 0;
  for (int n = 1; n <= kMachines; ++n) {
    response_us = 1 + queue;
    queue = n * response_us / (kUptimeUs + response_us);
  }
  Station station{true};
  for (int n = 0; n < kMachines; ++n) {
    station.simulator.spawn(station.machine(from_seconds(kUptimeUs * 1e-6)));
  }
  CHECK(station.mean_wait_us() == doctest::Approx(response_us - 1).epsilon(0.02).scale(0));
}

}  // namespace
}  // namespace xactsim::sim

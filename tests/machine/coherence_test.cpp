#include "xactsim/machine/coherence.hpp"

#include <doctest/doctest.h>

namespace xactsim::machine {
namespace {

using namespace std::chrono_literals;

/// Two sockets of four cores, which share an outer cache in pairs. Moves take 30, 60 and 180 ns.
struct EightCores {
  static MachineConfig config() {
    MachineConfig config{.cores = 8, .sockets = 2, .cores_per_cache = 2};
    config.costs[Cost::cache_line_transfer] = 20;
    config.costs[Cost::cache_line_request] = 40;
    config.costs[Cost::same_cache_factor] = 0.5;
    config.costs[Cost::cross_socket_factor] = 3;
    return config;
  }
  sim::Duration read(int core) { return coherence.read(line, core, now); }
  sim::Duration write(int core) { return coherence.write(line, core, now, 5ns); }
  void let_it_settle() { now += 1ms; }

  sim::Random random{1};
  Coherence coherence{config(), random};
  CacheLine line{.owner = 0};
  sim::Instant now;
};

TEST_CASE_FIXTURE(EightCores, "a line takes as long as its way") {
  for (const auto& [core, time] : {std::pair{0, 5ns}, {1, 30ns}, {2, 60ns}, {4, 180ns}}) {
    line = {.owner = 0};
    CHECK(write(core) == time);
  }
}

TEST_CASE_FIXTURE(EightCores, "a shared copy is free to read, until a write takes it away") {
  CHECK(read(2) == 60ns);
  let_it_settle();
  CHECK(read(2) == 0ns);
  CHECK(read(0) == 0ns);
  CHECK(write(0) == 60ns);
  let_it_settle();
  CHECK(write(0) == 5ns);
  CHECK(read(2) == 60ns);
}

TEST_CASE_FIXTURE(EightCores, "a read comes from the nearest copy, and a write waits for the farthest") {
  read(4);
  let_it_settle();
  CHECK(read(5) == 30ns);
  let_it_settle();
  CHECK(write(1) == 180ns);
}

TEST_CASE_FIXTURE(EightCores, "reads of a clean line overlap, and moves of a dirty one do not") {
  read(1);
  let_it_settle();
  CHECK(read(2) == 60ns);
  CHECK(coherence.read(line, 3, now) == 30ns);
  CHECK(line.free_at < now);

  line = {.owner = 0};
  CHECK(write(2) == 60ns);
  CHECK(write(1) == 60ns + 30ns);
}

TEST_CASE_FIXTURE(EightCores, "in a long queue a move holds the line for little more than the transfer") {
  line.free_at = now + 100us;
  CHECK(write(2) - 100us >= 20ns);
  CHECK(line.free_at - now - 100us < 21ns);
}

TEST_CASE_FIXTURE(EightCores, "a swap loop needs a load and a swap, and behind a queue it waits for both") {
  CHECK(coherence.update(line, 0, now, 5ns) == 5ns);
  let_it_settle();
  CHECK(coherence.update(line, 2, now, 5ns) == 120ns);
  line = {.free_at = now + 1ms, .owner = 0};
  CHECK(sim::to_seconds(coherence.update(line, 2, now, 5ns)) == doctest::Approx(2e-3).scale(0).epsilon(1e-3));
}

TEST_CASE("every core of a very large machine has a bit, and keeps its distances") {
  const Topology topology{{.cores = 1000, .sockets = 3, .cores_per_cache = 8}};
  CHECK(topology.bit_of(999) == CoreSet::kBits - 1);
  CHECK(topology.between(0, 7) == Distance::same_cache);
  CHECK(topology.between(0, 8) == Distance::same_socket);
  CHECK(topology.between(0, 999) == Distance::other_socket);
}

}  // namespace
}  // namespace xactsim::machine

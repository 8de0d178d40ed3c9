#include <doctest/doctest.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "xactsim/sim/random.hpp"
#include "xactsim/sim/simulator.hpp"

namespace xactsim::sim {
namespace {

using namespace std::chrono_literals;

Task<int> immediately(int value) { co_return value; }

Task<> sum_without_waiting(std::int64_t& sum) {
  for (int i = 0; i < 1'000'000; ++i) {
    sum += co_await immediately(1);
  }
}

Task<> fail_later(Simulator& simulator) {
  co_await simulator.delay(1us);
  throw std::runtime_error{"late"};
}

Task<> call_failing(Simulator& simulator) { co_await fail_later(simulator); }

TEST_CASE("events fire in order of time, then of scheduling, whichever wheel or heap holds them") {
  Simulator simulator;
  Random random{1};
  std::vector<std::pair<Instant, int>> fired;
  int scheduled = 0;
  std::function<void()> schedule_one = [&] {
    // Few distinct delays on every scale, and rounded, so that events from different wheels tie.
    const Duration unit{std::int64_t{1} << (4 * random.between(0, 10))};
    const Instant at = Instant{} + (simulator.now().since_start() / unit + random.between(1, 3)) * unit;
    simulator.call_at(at, [&, at, order = scheduled++] {
      CHECK(simulator.now() == at);
      fired.emplace_back(at, order);
      if (scheduled < 20'000) {
        schedule_one();
      }
    });
  };
  for (int i = 0; i < 300; ++i) {
    schedule_one();
  }
  simulator.run();
  CHECK(fired.size() == 20'000);
  CHECK(std::ranges::is_sorted(fired));
}

TEST_CASE("a run with a limit fires what is due by then and leaves the clock there") {
  Simulator simulator;
  int fired = 0;
  for (const Duration at : {Duration{1ms}, Duration{2ms}, Duration{4ms}}) {
    simulator.call_at(Instant{} + at, [&] { ++fired; });
  }
  simulator.run(Instant{} + 2ms);
  CHECK(fired == 2);
  simulator.run(Instant{} + 3ms);
  CHECK(simulator.now() == Instant{} + 3ms);
  CHECK(fired == 2);
}

TEST_CASE("a million calls that never wait use no event and no stack") {
  Simulator simulator;
  std::int64_t sum = 0;
  simulator.spawn(sum_without_waiting(sum));
  CHECK(sum == 1'000'000);
  CHECK(simulator.events_scheduled() == 0);
}

TEST_CASE("an exception passes up through waiting tasks and ends the run") {
  Simulator simulator;
  simulator.spawn(call_failing(simulator));
  CHECK_THROWS_WITH(simulator.run(), "late");
}

TEST_CASE("a random stream repeats for its seed and differs from its neighbours") {
  CHECK(Random{7, 1}() == Random{7, 1}());
  CHECK(Random{7, 1}() != Random{7, 2}());
  CHECK(Random{7, 1}() != Random{8, 0}());
}

}  // namespace
}  // namespace xactsim::sim

#include "lock_model.hpp"
#include "xactsim/sim/simulator.hpp"
#include "xactsim/sim/wait_queue.hpp"

namespace {

using namespace xactsim::sim;

Task<> process(Simulator& simulator, Resource& mutex, LockModel& model) {
  while (true) {
    co_await simulator.delay(Duration{model.think_ps()});
    const Instant arrived = simulator.now();
    co_await mutex.acquire();
    model.count_cycle((simulator.now() - arrived).count());
    co_await simulator.delay(Duration{LockModel::kHoldPs});
    mutex.release();
  }
}

}  // namespace

int main(int argc, char** argv) {
  LockModel model{argc, argv};
  Simulator simulator;
  Resource mutex{simulator, 1};
  for (int number = 0; number < model.processes(); ++number) {
    simulator.spawn(process(simulator, mutex, model));
  }
  model.start_clock();
  simulator.run(Instant{} + Duration{model.length_ps()});
  model.report();
  simulator.abandon();
}

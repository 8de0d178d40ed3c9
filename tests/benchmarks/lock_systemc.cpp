// sc_mutex wakes every waiter and keeps no order, so each process waits on an event of its own.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <deque>
#include <systemc>

#include "lock_model.hpp"

namespace {

using sc_core::sc_time;

[[noreturn]] void process(LockModel& model, std::deque<sc_core::sc_event*>& queue) {
  sc_core::sc_event turn;
  while (true) {
    sc_core::wait(sc_time::from_value(model.think_ps()));
    const sc_time arrived = sc_core::sc_time_stamp();
    queue.push_back(&turn);
    if (queue.size() > 1) {
      sc_core::wait(turn);
    }
    model.count_cycle(static_cast<std::int64_t>((sc_core::sc_time_stamp() - arrived).value()));
    sc_core::wait(sc_time::from_value(LockModel::kHoldPs));
    queue.pop_front();
    if (!queue.empty()) {
      queue.front()->notify();
    }
  }
}

}  // namespace

int sc_main(int argc, char** argv) {
  LockModel model{argc, argv};
  std::deque<sc_core::sc_event*> queue;
  sc_core::sc_spawn_options options;
  options.set_stack_size(32 * 1024);
  for (int number = 0; number < model.processes(); ++number) {
    sc_core::sc_spawn([&] { process(model, queue); }, nullptr, &options);
  }
  sc_core::sc_start(sc_core::SC_ZERO_TIME);
  model.start_clock();
  sc_core::sc_start(sc_time::from_value(model.length_ps()));
  model.report();
  return 0;
}

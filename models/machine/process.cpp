#include "xactsim/machine/process.hpp"

#include <cmath>
#include <utility>

namespace xactsim::machine {
namespace {

sim::Duration scaled(sim::Duration span, double factor) {
  return sim::Duration{static_cast<std::int64_t>(static_cast<double>(span.count()) * factor)};
}

}  // namespace

Process::Process(Machine& machine)
    : machine_{machine}, simulator_{machine.simulator()}, perturbed_{machine.config().perturbation > 0} {}

void Process::charge_time(Symbol symbol, sim::Duration work) {
  spend(symbol, shares_core() ? scaled(work, machine_.config().costs[Cost::smt_slowdown]) : work);
}

void Process::charge_about(Cost cost) {
  spend(price_of(cost).symbol, scaled(time_of(cost), 0.5 + machine_.random().uniform()));
}

void Process::refill_caches(std::initializer_list<Cost> steps) {
  const double slowdown = machine_.config().costs[Cost::cold_slowdown];
  if (slowdown > 1 && machine_.cache_residents_.admit(cache_place_, machine_.random())) {
    for (const Cost step : steps) {
      spend(price_of(step).symbol, scaled(time_of(step), slowdown - 1));
    }
  }
}

void Process::rouse_peer(sim::Duration idle) {
  const sim::Duration wake = machine_.time_of(Cost::deep_idle_wake);
  if (wake > sim::Duration::zero() && machine_.idle_cores_ > 0 &&
      idle > scaled(machine_.time_of(Cost::deep_idle_after), 0.5 + machine_.random().uniform())) {
    clock_ = now() + wake;
  }
}

void Process::perturb() {
  sim::Random& random = machine_.random();
  if (random.uniform() < machine_.config().perturbation) {
    // From 100 ns to 1 ms, evenly over the orders of magnitude.
    spend(Symbol::kernel_schedule, sim::from_nanoseconds(100 * std::pow(1e4, random.uniform())));
  }
}

void Process::place_on(int core) {
  core_ = core;
  on_thread_ = true;
  clock_ = simulator_.now() + std::exchange(unfinished_work_, sim::Duration::zero());
  charge(Cost::context_switch);
  // A slice always outlasts the switch, so that some work gets done in it.
  slice_end_ = simulator_.now() + machine_.time_of(Cost::context_switch) +
               std::max(machine_.time_of(Cost::time_slice), sim::Duration{std::chrono::microseconds{1}});
}

void Process::schedule_slice_end() {
  const bool yields = slice_end_ == sim::Instant{};
  schedule<&Process::end_slice>(yields || !on_thread_ ? clock_ : slice_end_);
}

void Process::end_slice() {
  if (!on_thread_) {
    become_runnable();
    return;
  }
  unfinished_work_ = now() - simulator_.now();
  if (machine_.should_reschedule(core_)) {
    on_thread_ = false;
    machine_.release_thread(*this);
    become_runnable();
    return;
  }
  // Nobody wants the thread. Look again less often during a long burst, which would otherwise be mostly events.
  const sim::Duration rest = std::exchange(unfinished_work_, sim::Duration::zero());
  slice_end_ = simulator_.now() + std::max({machine_.time_of(Cost::time_slice), rest / 16, sim::Duration{1000000}});
  continue_later();
}

void Process::begin_block(std::coroutine_handle<> caller, sim::Instant deadline, bool wakeable) {
  waiter_ = caller;
  deadline_ = deadline;
  wakeable_ = wakeable;
  was_woken_ = false;
  schedule<&Process::fall_asleep>(clock_);
}

void Process::fall_asleep() {
  if (wakeable_ && posts_ > 0 && on_thread_) {
    --posts_;
    was_woken_ = true;
    clock_ = std::max(now(), posted_at_);
    continue_later();
    return;
  }
  if (std::exchange(on_thread_, false)) {
    machine_.release_thread(*this);
  }
  if (!wakeable_) {
    schedule<&Process::become_runnable>(deadline_);
    return;
  }
  asleep_ = true;
  if (posts_ > 0) {
    --posts_;
    post(posted_at_);
  } else {
    arm_timer();
  }
}

void Process::become_runnable() {
  if (machine_.claim_thread(*this)) {
    continue_later();
  }
}

// Most waits end long before their deadline, so one timer serves many: it re-arms itself for whichever wait it finds.
void Process::arm_timer() {
  if (deadline_ >= timer_at_) {
    return;
  }
  timer_at_ = deadline_;
  simulator_.call_at(deadline_, [this, due = deadline_] {
    if (due != timer_at_) {
      return;
    }
    timer_at_ = sim::Instant::never();
    if (asleep_ && deadline_ <= simulator_.now()) {
      asleep_ = false;
      become_runnable();
    } else if (asleep_) {
      arm_timer();
    }
  });
}

void Process::wake(Process& sleeper) {
  const sim::Instant posted = now();
  charge(Cost::wake_call);
  sleeper.post(sleeper.asleep_ ? now() + machine_.time_of(Cost::wake_latency) : posted);
}

void Process::post(sim::Instant at) {
  if (std::exchange(asleep_, false)) {
    was_woken_ = true;
    schedule<&Process::become_runnable>(at);
  } else {
    ++posts_;
    posted_at_ = at;
  }
}

sim::Task<> Process::leave() {
  if (on_thread_) {
    co_await catch_up();
    on_thread_ = false;
    slice_end_ = sim::Instant{};
    machine_.release_thread(*this);
  }
}

}  // namespace xactsim::machine

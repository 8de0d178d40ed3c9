#include "xactsim/machine/process.hpp"

#include <cmath>
#include <utility>

namespace xactsim::machine {

Process::Process(Machine& machine)
    : machine_{machine}, simulator_{machine.simulator()}, perturbed_{machine.config().perturbation > 0} {}

void Process::charge_time(Symbol symbol, sim::Duration work) { spend(symbol, scaled(work, slowdown())); }

void Process::set_fast_forward(bool on) {
  if (std::exchange(fast_forward_, on) == on) {
    return;
  }
  if (on) {
    thread_in_detail_ = thread_;
  } else if (!on_thread_ && thread_in_detail_ != Scheduler::kNoThread) {
    thread_ = thread_in_detail_;
  }
}

void Process::draw_speed() {
  // A real speed lasts about so long. Keeping it for over a few pieces of work would only make short runs noisy.
  constexpr double kSpellS = 0.2;
  constexpr double kLeastChance = 1.0 / 8;
  const double chance =
      std::max(sim::to_seconds(cpu_time_ - std::exchange(cpu_at_draw_, cpu_time_)) / kSpellS, kLeastChance);
  if (const double draw = machine_.random().uniform() / std::min(chance, 1.0); draw < 1) {
    own_slowdown_ = 1 + std::sqrt(12) * machine_.config().costs[Cost::speed_spread] * (draw - 0.5);
  }
}

void Process::charge_about(Cost cost) { charge_share(cost, 1, 0.5 + machine_.random().uniform()); }

sim::Duration Process::with_misses(const Machine::Price& price, std::int64_t times, sim::Duration time) {
  // A step for several things at once, as for each partition, runs the same code on mostly the same memory.
  constexpr double kRepeatedShare = 0.3;
  statement_size_ += price.footprint * (1 + kRepeatedShare * static_cast<double>(times - 1));
  statement_work_ += time;
  const sim::Duration misses = std::min(misses_due_, scaled(time, machine_.config().costs[Cost::cold_slowdown] - 1));
  misses_due_ -= misses;
  return time + misses;
}

// BEGIN and COMMIT don't shrink what a process needs of the caches, so a transaction counts as its largest statement.
void Process::end_statement(bool ends_transaction) {
  steps_taken_ = {};
  const double weight = footprint_.size > 0 ? 0.25 : 1;
  transaction_size_ = std::max(transaction_size_, std::exchange(statement_size_, 0));
  if (ends_transaction || transaction_size_ > footprint_.size) {
    footprint_.size += weight * (transaction_size_ - footprint_.size);
  }
  transaction_size_ = ends_transaction ? 0 : transaction_size_;
  usual_work_ += scaled(std::exchange(statement_work_, {}) - usual_work_, weight);
}

void Process::scan(std::span<CacheLine> lines, Symbol symbol, double miss_factor) {
  if (fast_forward_) {
    return;
  }
  sim::Duration waited{};
  for (CacheLine& line : lines) {
    waited += machine_.coherence_.read(line, core_, simulator_.now());
  }
  spend(symbol, scaled(waited, miss_factor));
}

sim::Duration Process::time_to_rouse(sim::Duration idle) {
  // The idle governor guesses, so deep sleep is not certain at any one length: it is as likely as not at `after`.
  const double after_s = sim::to_seconds(machine_.time_of(Cost::deep_idle_after));
  const double idle_s = sim::to_seconds(idle);
  const bool is_deep = machine_.random().uniform() * (idle_s * idle_s + after_s * after_s) < idle_s * idle_s;
  return is_deep ? machine_.time_of(Cost::deep_idle_wake) : sim::Duration::zero();
}

Process::Exchange Process::exchange_with(Process& peer, Cost work) {
  peer_ = &peer;
  peer_work_ = work;
  if (!fast_forward_ && peer.thread_ != thread_ && peer.thread_ != Scheduler::kNoThread &&
      !machine_.scheduler_.is_busy(peer.thread_)) {
    charge(Cost::wake_call);
  }
  return {*this};
}

// The peer is light, so it does not queue: with no thread to spare, it takes the sender's.
void Process::send_to_peer() {
  Scheduler& scheduler = machine_.scheduler_;
  const Symbol symbol = price_of(peer_work_).symbol;
  const int thread = scheduler.choose_for_message(peer_->thread_, thread_);
  const bool is_apart = !scheduler.is_busy(thread);
  if (is_apart) {
    peer_->occupy(thread, machine_.time_of(Cost::wake_latency), symbol);
    peer_->charge_to(symbol, Cost::wake_call);
    release_thread();
  } else {
    scheduler.switch_in_place(thread_);
    peer_->place_on(thread_, sim::Duration::zero(), symbol);
    on_thread_ = false;
  }
  peer_->charge_about(peer_work_);
  // Each side has yet to go to sleep after it has sent, and on two threads the other works meanwhile.
  const sim::Duration overlap = scaled(time_of(Cost::message) + time_of(peer_work_),
                                       is_apart ? machine_.config().costs[Cost::message_overlap] : 0);
  peer_->clock_ = std::max(peer_->clock_ + -overlap, simulator_.now());
  schedule<&Process::receive_from_peer>(peer_->clock_);
}

void Process::receive_from_peer() {
  Scheduler& scheduler = machine_.scheduler_;
  peer_has_answered_ = true;
  const int thread = scheduler.choose_for_message(thread_, peer_->thread_);
  if (scheduler.is_busy(thread) && (thread != peer_->thread_ || scheduler.has_queue(thread))) {
    scheduler.enqueue(*this, thread, Scheduler::Turn::after_sleep);
    peer_->release_thread();
    return;
  }
  if (thread != peer_->thread_) {
    occupy(thread, machine_.time_of(Cost::wake_latency));
    peer_->release_thread();
  } else {
    scheduler.switch_in_place(thread);
    place_on(peer_->thread_, sim::Duration::zero());
    peer_->on_thread_ = false;
  }
  waiter_.resume();
}

// It was preempted at some time in the work that ends here. Its slice is not used up, so it is the next to run.
void Process::give_way() {
  release_thread();
  machine_.scheduler_.enqueue(*this, thread_, Scheduler::Turn::after_making_way);
}

void Process::perturb() {
  sim::Random& random = machine_.random();
  if (random.uniform() < machine_.config().perturbation * (is_delicate_ ? 10 : 1)) {
    // From 100 ns to 1 ms, evenly over the orders of magnitude.
    spend(Symbol::kernel_schedule, sim::from_nanoseconds(100 * std::pow(1e4, random.uniform())));
  }
}

void Process::place_on(int thread, sim::Duration latency, Symbol symbol) {
  core_ = machine_.scheduler_.core_of(thread);
  // In fast-forward, those who would evict it are parked.
  if (footprint_.size > 0 && !fast_forward_) {
    machine_.migrations_ += thread != thread_ ? 1 : 0;
    const sim::Duration all_cold = scaled(usual_work_, machine_.config().costs[Cost::cold_slowdown] - 1);
    misses_due_ += scaled(all_cold - misses_due_, machine_.private_caches_.enter(footprint_, core_));
  }
  thread_ = thread;
  on_thread_ = true;
  clock_ = simulator_.now() + latency;
  charge_to(symbol, Cost::context_switch);
  spend(symbol, std::exchange(kernel_misses_, {}));
  // A slice always outlasts the switch, so that some work gets done in it.
  slice_end_ = clock_ + std::max(machine_.time_of(Cost::time_slice), sim::Duration{std::chrono::microseconds{1}});
  clock_ += std::exchange(unfinished_work_, sim::Duration::zero());
}

void Process::occupy(int thread, sim::Duration latency, Symbol symbol) {
  place_on(thread, latency + time_to_rouse(machine_.scheduler_.occupy(thread)), symbol);
}

void Process::release_thread() {
  on_thread_ = false;
  if (Process* next = machine_.scheduler_.release(thread_)) {
    next->place_on(thread_, sim::Duration::zero());
    next->continue_later();
  }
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
  if (machine_.scheduler_.should_reschedule(thread_)) {
    release_thread();
    go_to(machine_.scheduler_.choose_after_slice(thread_), Scheduler::Turn::after_slice);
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
  // Entering the kernel takes a while, in which a short wait may already end.
  if (wakeable && on_thread_ && posts_ == 0) {
    charge_to(Symbol::kernel_schedule, Cost::wake_call);
  }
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
  if (on_thread_) {
    release_thread();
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

void Process::go_to(int thread, Scheduler::Turn turn) {
  if (machine_.scheduler_.is_busy(thread)) {
    machine_.scheduler_.enqueue(*this, thread, turn);
  } else {
    occupy(thread, sim::Duration::zero());
    continue_later();
  }
}

void Process::become_runnable() {
  Scheduler& scheduler = machine_.scheduler_;
  go_to(thread_ == Scheduler::kNoThread ? scheduler.choose_first() : scheduler.choose(thread_),
        Scheduler::Turn::after_sleep);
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
  // One that is not yet asleep needs no system call.
  if (!sleeper.asleep_) {
    sleeper.post(now());
    return;
  }
  const sim::Duration misses =
      scaled(machine_.coherence_.latency_between(core_, sleeper.core_), machine_.config().costs[Cost::wake_lines]);
  charge(Cost::wake_call);
  spend(Symbol::kernel_wake, misses);
  sleeper.kernel_misses_ = misses;
  sleeper.post(now() + machine_.time_of(Cost::wake_latency));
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
    slice_end_ = sim::Instant{};
    release_thread();
  }
}

}  // namespace xactsim::machine

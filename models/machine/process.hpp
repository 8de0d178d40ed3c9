#pragma once

#include <algorithm>
#include <coroutine>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <utility>

#include "xactsim/machine/machine.hpp"
#include "xactsim/sim/task.hpp"

namespace xactsim::machine {

/// An operating-system process: the one way in which a model spends time. One coroutine drives it at a time.
///
/// Private work only moves the process's own clock ahead. `sync` lets the rest of the world catch up, and must
/// come before anything that others can see. An access to a cache line takes effect when it joins the line's
/// queue, which is the order in which the line serves it; the wait is added to the process's clock. An access whose
/// order matters is awaited. Any other joins the queue as that stands, without an event, and so up to a burst of
/// private work early.
class Process : private sim::Event {
 public:
  struct Sync {
    bool await_ready() const { return process.is_in_step(); }
    void await_suspend(std::coroutine_handle<> caller) const { process.suspend(caller); }
    void await_resume() const noexcept {}
    Process& process;
  };
  struct Access : Sync {
    void await_resume() const {
      writes ? process.queue_for<true>(line, symbol) : process.queue_for<false>(line, symbol);
    }
    CacheLine& line;
    Symbol symbol;
    bool writes;
  };
  /// The same, with `writes` known to the compiler, which spares the simulator a branch that it can't predict.
  template <bool kWrites>
  struct KnownAccess : Access {
    void await_resume() const { process.queue_for<kWrites>(line, symbol); }
  };
  struct Exchange {
    bool await_ready() const noexcept { return process.fast_forward_; }
    void await_suspend(std::coroutine_handle<> caller) const {
      process.sends_when_resumed_ = true;
      process.suspend(caller);
    }
    void await_resume() const {
      if (!std::exchange(process.peer_has_answered_, false)) {
        process.charge_about(process.peer_work_);
      }
    }
    Process& process;
  };
  struct Block {
    bool await_ready() const noexcept { return false; }
    void await_suspend(std::coroutine_handle<> caller) const { process.begin_block(caller, deadline, wakeable); }
    /// False if the deadline came first.
    bool await_resume() const noexcept { return process.was_woken_; }
    Process& process;
    sim::Instant deadline;
    bool wakeable;
  };

  /// It holds no thread until `start` or the end of its first sleep.
  explicit Process(Machine& machine);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  Machine& machine() const { return machine_; }
  int core() const { return core_; }
  /// The process's own clock, never behind the simulator's while it runs.
  sim::Instant now() const { return std::max(clock_, simulator_.now()); }

  /// Private work: `times` units of a named cost, or a given time on an idle core.
  void charge(Cost cost, std::int64_t times = 1) { charge_to(price_of(cost).symbol, cost, times); }
  void charge_to(Symbol symbol, Cost cost, std::int64_t times = 1) {
    if (times == 0) {
      return;
    }
    // A step that the statement has taken before, as for an earlier row, finds its code and memory in the caches.
    if (price_of(cost).footprint > 0 && !std::exchange(steps_taken_[static_cast<std::size_t>(cost)], true)) {
      spend(symbol, with_misses(price_of(cost), times, time_of(cost) * times));
    } else {
      spend(symbol, time_of(cost) * times);
    }
  }
  void charge_time(Symbol symbol, sim::Duration work);
  /// For a cost that is not paid in whole units.
  void charge_part(Cost cost, double units) { charge_share(cost, 1, units); }
  /// CPU time that was measured on this machine, and so has its slow-downs in it already.
  void charge_again(Symbol symbol, sim::Duration time) { spend(symbol, time); }
  /// All that it has been charged.
  sim::Duration cpu_time() const { return cpu_time_; }
  /// The two parts of a cost that covers both starting something and ending it.
  void charge_start(Cost cost, std::int64_t times = 1) { charge_share(cost, times, 1 - ending_share()); }
  void charge_end(Cost cost, std::int64_t times = 1) { charge_share(cost, times, ending_share()); }
  /// The same as `charge`, times a factor drawn from 0.5 to 1.5: identical clients must not march in step.
  void charge_about(Cost cost);

  /// Before each piece of work: now and then, changes its speed by about `speed_spread`. Real processes drift apart so.
  void draw_speed();

  /// The steps since the last call were those of one statement, which tells how much private memory one uses.
  void end_statement(bool ends_transaction);

  /// Sends `peer` a message and sleeps until it has answered, for which it takes about `work`. Nothing else drives
  /// `peer`. The sender's part is charged at once, and the sleep begins when the result is awaited.
  Exchange exchange_with(Process& peer, Cost work);

  Sync sync() { return {*this}; }
  /// As `sync`, in fast-forward too.
  Sync catch_up() {
    must_catch_up_ = true;
    return {*this};
  }

  KnownAccess<false> load(CacheLine& line, Symbol symbol) { return {{{*this}, line, symbol, false}}; }
  KnownAccess<true> atomic(CacheLine& line, Symbol symbol) { return {{{*this}, line, symbol, true}}; }
  /// After a compare-and-swap has failed: whether the line is still here for the retry.
  bool keeps_line() { return machine_.coherence_.keeps_line(); }
  /// A further atomic operation, straight after an access and before the line can leave.
  void atomic_again(CacheLine& line, Symbol symbol) {
    spend(symbol, machine_.time_of(Cost::atomic));
    if (!fast_forward_) {
      line.free_at += machine_.time_of(Cost::atomic);
      line.busy += machine_.time_of(Cost::atomic);
    }
  }

  /// Accesses whose order does not matter: to data that a lock serializes, or that the model does not keep.
  void read(CacheLine& line, Symbol symbol) {
    if (!fast_forward_) {
      spend(symbol, machine_.coherence_.read(line, core_, simulator_.now()));
    }
  }
  void store(CacheLine& line, Symbol symbol) {
    if (!fast_forward_) {
      spend(symbol, machine_.coherence_.write(line, core_, simulator_.now(), sim::Duration::zero()));
    }
  }
  /// A compare-and-swap loop.
  void update(CacheLine& line, Symbol symbol) {
    const sim::Duration atomic = machine_.time_of(Cost::atomic);
    spend(symbol, fast_forward_ ? atomic : machine_.coherence_.update(line, core_, simulator_.now(), atomic));
  }
  /// Reads a whole array.
  void scan(std::span<CacheLine> lines, Symbol symbol, double miss_factor = 1);

  /// Where stalls are on, they are far more likely at a step that is known to be delicate.
  void set_delicate(bool on) { is_delicate_ = on; }
  /// Takes a thread. A sleep does so too.
  Block start() { return sleep_until(now()); }
  Block sleep(sim::Duration span) { return sleep_until(now() + span); }
  Block sleep_until(sim::Instant at) { return {*this, at, false}; }
  /// Sleeps on the process's semaphore until it is posted, or until `deadline`.
  Block block(sim::Instant deadline = sim::Instant::never()) { return {*this, deadline, true}; }
  /// The same on its latch, which costs both sides more.
  Block block_on_latch(sim::Instant deadline = sim::Instant::never()) {
    charge(Cost::latch_sleep);
    return block(deadline);
  }
  /// Posts another process's semaphore, or sets its latch, at this one's expense.
  void wake(Process& sleeper);
  void set_latch(Process& sleeper) {
    charge(Cost::latch_wake);
    wake(sleeper);
  }
  /// Posts this process's semaphore from outside the machine.
  void post(sim::Instant at);
  /// Gives up the thread once the work charged so far is done. Only `start` or a sleep may follow.
  sim::Task<> leave();

  /// In fast-forward, shared accesses neither wait nor contend: the same logic runs, with far fewer events.
  /// Work still moves the process's clock, and sleeps are still real.
  /// Afterwards it wakes where it was before, as the stretch did not show the scheduler the true load.
  void set_fast_forward(bool on);
  bool fast_forward() const { return fast_forward_; }
  /// Whether it may touch what nobody else wants without a `sync`, as its clock is not far ahead.
  bool may_run_ahead() const { return !perturbed_ && clock_ < simulator_.now() + std::chrono::microseconds{50}; }
  /// An atomic operation on a line that nobody else wants, as a plain call.
  void atomic_at_once(Symbol symbol) { spend(symbol, machine_.time_of(Cost::atomic)); }

 private:
  static sim::Duration scaled(sim::Duration span, double factor) {
    return sim::Duration{static_cast<std::int64_t>(static_cast<double>(span.count()) * factor)};
  }
  const Machine::Price& price_of(Cost cost) const { return machine_.prices_[static_cast<std::size_t>(cost)]; }
  double slowdown() const { return own_slowdown_ * machine_.slowdown_on(core_); }
  sim::Duration time_of(Cost cost) const {
    const Machine::Price& price = price_of(cost);
    return price.is_work ? scaled(price.alone, slowdown()) : price.alone;
  }
  double ending_share() const { return machine_.config().costs[Cost::ending_share]; }
  void charge_share(Cost cost, std::int64_t times, double share) {
    const Machine::Price& price = price_of(cost);
    const sim::Duration time = scaled(time_of(cost) * times, share);
    spend(price.symbol, price.footprint > 0 && times > 0 ? with_misses(price, times, time) : time);
  }
  sim::Duration with_misses(const Machine::Price& price, std::int64_t times, sim::Duration time);
  void spend(Symbol symbol, sim::Duration time) {
    clock_ = now() + time;
    cpu_time_ += time;
    machine_.profile_[static_cast<std::size_t>(symbol)] += time;
  }

  bool is_in_step() {
    if (fast_forward_ && !must_catch_up_) {
      return true;
    }
    must_catch_up_ = false;
    if (perturbed_) {
      perturb();
    }
    return clock_ < slice_end_ && simulator_.try_advance(clock_);
  }

  template <bool kWrites>
  void queue_for(CacheLine& line, Symbol symbol) {
    const sim::Duration atomic = machine_.time_of(Cost::atomic);
    if (fast_forward_) {
      spend(symbol, kWrites ? atomic : sim::Duration::zero());
    } else {
      const Coherence& coherence = machine_.coherence_;
      spend(symbol, kWrites ? coherence.write(line, core_, now(), atomic) : coherence.read(line, core_, now()));
    }
  }

  void suspend(std::coroutine_handle<> caller) {
    waiter_ = caller;
    continue_later();
  }
  void continue_later() {
    if (clock_ < slice_end_) {
      schedule<&Process::resume>(clock_);
    } else {
      schedule_slice_end();
    }
  }
  template <void (Process::*kStep)()>
  void schedule(sim::Instant when) {
    fire = [](sim::Event& self) { (static_cast<Process&>(self).*kStep)(); };
    simulator_.schedule(*this, when);
  }

  void resume() {
    if (std::exchange(sends_when_resumed_, false)) {
      send_to_peer();
    } else if (on_thread_ && machine_.scheduler_.must_yield(thread_)) {
      give_way();
    } else {
      waiter_.resume();
    }
  }
  void give_way();
  void perturb();
  sim::Duration time_to_rouse(sim::Duration idle);
  /// `latency` passes before it runs there.
  void place_on(int thread, sim::Duration latency, Symbol symbol = Symbol::kernel_schedule);
  /// Runs there, or waits in its queue.
  void go_to(int thread, Scheduler::Turn turn);
  void occupy(int thread, sim::Duration latency, Symbol symbol = Symbol::kernel_schedule);
  void release_thread();
  void send_to_peer();
  void receive_from_peer();
  void schedule_slice_end();
  void end_slice();
  void begin_block(std::coroutine_handle<> caller, sim::Instant deadline, bool wakeable);
  void fall_asleep();
  void become_runnable();
  void arm_timer();

  Machine& machine_;
  sim::Simulator& simulator_;
  std::coroutine_handle<> waiter_;
  sim::Instant clock_;
  sim::Instant slice_end_;
  sim::Duration cpu_time_{};
  double own_slowdown_ = 1;
  sim::Duration cpu_at_draw_{};
  Footprint footprint_;
  std::array<bool, kCostCount> steps_taken_{};  ///< By the present statement.
  double statement_size_ = 0;
  double transaction_size_ = 0;
  sim::Duration statement_work_{};
  sim::Duration usual_work_{};  ///< Of a statement's steps with a footprint.
  sim::Duration misses_due_{};  ///< What the coming steps will take longer, until the caches are warm again.
  sim::Duration kernel_misses_{};
  int thread_ = Scheduler::kNoThread;  ///< The one that it has, or last had.
  int thread_in_detail_ = Scheduler::kNoThread;
  int core_ = 0;
  bool on_thread_ = false;
  bool fast_forward_ = false;
  bool must_catch_up_ = false;
  bool perturbed_;
  bool is_delicate_ = false;
  Process* peer_ = nullptr;
  Cost peer_work_{};
  bool sends_when_resumed_ = false;
  bool peer_has_answered_ = false;  ///< Not in fast-forward, where the sender does its work.

  bool wakeable_ = false;
  bool asleep_ = false;  ///< On the semaphore, with no event of its own pending.
  bool was_woken_ = false;
  int posts_ = 0;
  sim::Instant posted_at_;
  sim::Instant deadline_;
  sim::Instant timer_at_ = sim::Instant::never();
  sim::Duration unfinished_work_{};  ///< What was left of a burst when its time slice ended.
};

}  // namespace xactsim::machine

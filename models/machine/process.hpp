#pragma once

#include <algorithm>
#include <coroutine>
#include <cstdint>
#include <initializer_list>
#include <utility>

#include "xactsim/machine/machine.hpp"
#include "xactsim/sim/task.hpp"

namespace xactsim::machine {

/// An operating-system process: the one way in which a model spends time. One coroutine drives it at a time.
///
/// Private work only moves the process's own clock ahead. `sync` lets the rest of the world catch up, and must
/// come before anything that others can see. An access to a cache line takes effect when it joins the line's
/// queue, which is the order in which the line serves it; the wait is added to the process's clock.
class Process : private sim::Event {
 public:
  struct Sync {
    bool await_ready() const { return process.is_in_step(); }
    void await_suspend(std::coroutine_handle<> caller) const { process.suspend(caller); }
    void await_resume() const noexcept {}
    Process& process;
  };
  struct Access : Sync {
    void await_resume() const { process.queue_for(line, symbol, cost_if_owned); }
    CacheLine& line;
    Symbol symbol;
    sim::Duration cost_if_owned;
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
  void charge_to(Symbol symbol, Cost cost, std::int64_t times = 1) { spend(symbol, time_of(cost) * times); }
  void charge_time(Symbol symbol, sim::Duration work);
  /// The same as `charge`, times a factor drawn from 0.5 to 1.5: identical clients must not march in step.
  void charge_about(Cost cost);

  /// Adds what these steps take longer if other processes have evicted this one's private memory from the CPU's caches.
  void refill_caches(std::initializer_list<Cost> steps);

  /// Waits for the core of a peer that has been idle for `idle`, if there are cores to spare for it to have its own.
  void rouse_peer(sim::Duration idle);

  Sync sync() { return {*this}; }
  /// As `sync`, in fast-forward too.
  Sync catch_up() {
    must_catch_up_ = true;
    return {*this};
  }
  /// A chance for the scheduler to run another process here, as when this one hands over to its peer on a socket.
  Sync yield() {
    if (machine_.should_reschedule(core_) && !fast_forward_) {
      slice_end_ = sim::Instant{};
    }
    return {*this};
  }

  Access load(CacheLine& line, Symbol symbol) { return {{*this}, line, symbol, sim::Duration::zero()}; }
  Access atomic(CacheLine& line, Symbol symbol) { return {{*this}, line, symbol, machine_.time_of(Cost::atomic)}; }
  /// A further atomic operation, straight after an access and before the line can leave.
  void atomic_again(CacheLine& line, Symbol symbol) {
    spend(symbol, machine_.time_of(Cost::atomic));
    line.free_at += fast_forward_ ? sim::Duration::zero() : machine_.time_of(Cost::atomic);
  }
  /// A write that pays for moving the line but does not queue: for data that a lock already serializes.
  void store(CacheLine& line, Symbol symbol) {
    if (line.owner != core_) {
      const Machine::Move& move = machine_.move_between(line.owner, core_);
      spend(symbol, move.request + move.transfer);
      line.owner = core_;
    }
  }

  /// Takes a thread. A sleep does so too.
  Block start() { return sleep_until(now()); }
  Block sleep(sim::Duration span) { return sleep_until(now() + span); }
  Block sleep_until(sim::Instant at) { return {*this, at, false}; }
  /// Sleeps on the process's semaphore until it is posted, or until `deadline`.
  Block block(sim::Instant deadline = sim::Instant::never()) { return {*this, deadline, true}; }
  /// Posts another process's semaphore, at this one's expense.
  void wake(Process& sleeper);
  /// Posts this process's semaphore from outside the machine.
  void post(sim::Instant at);
  /// Gives up the thread once the work charged so far is done. Only `start` or a sleep may follow.
  sim::Task<> leave();

  /// In fast-forward, shared accesses neither wait nor contend: the same logic runs, with far fewer events.
  /// Work still moves the process's clock, and sleeps are still real.
  void set_fast_forward(bool on) { fast_forward_ = on; }
  bool fast_forward() const { return fast_forward_; }
  /// In fast-forward, an atomic operation as a plain call.
  void atomic_at_once(Symbol symbol) { spend(symbol, machine_.time_of(Cost::atomic)); }

 private:
  friend class Machine;

  const Machine::Price& price_of(Cost cost) const { return machine_.prices_[static_cast<std::size_t>(cost)]; }
  bool shares_core() const { return machine_.cores_[core_].busy_threads > 1; }
  sim::Duration time_of(Cost cost) const {
    return shares_core() ? price_of(cost).beside_sibling : price_of(cost).alone;
  }
  void spend(Symbol symbol, sim::Duration time) {
    clock_ = now() + time;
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

  void queue_for(CacheLine& line, Symbol symbol, sim::Duration cost_if_owned) {
    if (fast_forward_) {
      spend(symbol, cost_if_owned);
      return;
    }
    const sim::Instant arrival = now();
    if (line.previous_owner == core_ && arrival < line.request_arrives) {
      clock_ = arrival + cost_if_owned;
    } else if (line.owner == core_) {
      clock_ = line.free_at = std::max(arrival, line.free_at) + cost_if_owned;
    } else {
      const Machine::Move& move = machine_.move_between(line.owner, core_);
      line.previous_owner = std::exchange(line.owner, core_);
      line.request_arrives = arrival + move.request;
      clock_ = line.free_at = std::max(line.request_arrives, line.free_at) + move.transfer;
    }
    machine_.profile_[static_cast<std::size_t>(symbol)] += clock_ - arrival;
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

  void resume() { waiter_.resume(); }
  void perturb();
  void place_on(int core);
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
  CacheResidents::Place cache_place_;
  int core_ = 0;
  bool on_thread_ = false;
  bool fast_forward_ = false;
  bool must_catch_up_ = false;
  bool perturbed_;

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

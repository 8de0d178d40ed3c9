#pragma once

#include <coroutine>
#include <cstdint>

#include "xactsim/sim/simulator.hpp"

namespace xactsim::sim {

/// Coroutines that wait to be notified, first come first served.
class WaitQueue {
 public:
  struct Wait : Resumption {
    Wait(WaitQueue& queue, bool skip) : queue{queue}, skip{skip} {}
    bool await_ready() const noexcept { return skip; }
    void await_suspend(std::coroutine_handle<> caller) noexcept {
      waiter = caller;
      (queue.head_ == nullptr ? queue.head_ : queue.tail_->next) = this;
      queue.tail_ = this;
    }
    void await_resume() const noexcept {}
    WaitQueue& queue;
    bool skip;
  };

  explicit WaitQueue(Simulator& simulator) : simulator_{simulator} {}

  bool empty() const { return head_ == nullptr; }
  Wait wait() { return {*this, false}; }
  Wait wait_unless(bool condition) { return {*this, condition}; }

  /// The waiter resumes at the current moment, after the caller next waits. False if there was none.
  bool notify_one() {
    Event* first = head_;
    if (first == nullptr) {
      return false;
    }
    head_ = first->next;
    simulator_.schedule(*first, simulator_.now());
    return true;
  }
  void notify_all() {
    while (notify_one()) {
    }
  }

 private:
  Simulator& simulator_;
  Event* head_ = nullptr;
  Event* tail_ = nullptr;
};

/// A number of identical units, handed over in order of arrival. With one unit it is a FIFO mutex.
class Resource {
 public:
  Resource(Simulator& simulator, std::int64_t units) : waiters_{simulator}, free_{units} {}

  WaitQueue::Wait acquire() {
    const bool available = free_ > 0;
    free_ -= available ? 1 : 0;
    return waiters_.wait_unless(available);
  }
  void release() { free_ += waiters_.notify_one() ? 0 : 1; }

 private:
  WaitQueue waiters_;
  std::int64_t free_;
};

}  // namespace xactsim::sim

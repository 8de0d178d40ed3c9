#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

#include "xactsim/sim/frame_pool.hpp"

namespace xactsim::sim {
namespace detail {

struct Nothing {};

struct PromiseBase {
  struct ResumeParent {
    bool await_ready() const noexcept { return false; }
    template <typename Promise>
    std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> self) const noexcept {
      return self.promise().parent;
    }
    void await_resume() const noexcept {}
  };

  static void* operator new(std::size_t bytes) { return FramePool::allocate(bytes); }
  static void operator delete(void* frame, std::size_t bytes) noexcept { FramePool::release(frame, bytes); }
  std::suspend_never initial_suspend() const noexcept { return {}; }
  ResumeParent final_suspend() const noexcept { return {}; }
  void unhandled_exception() noexcept { error = std::current_exception(); }

  std::coroutine_handle<> parent = std::noop_coroutine();
  std::exception_ptr error;
};

template <typename T>
struct Promise : PromiseBase {
  void return_value(T result) { value.emplace(std::move(result)); }
  std::optional<T> value;
};

template <>
struct Promise<void> : PromiseBase {
  void return_void() const noexcept {}
};

}  // namespace detail

/// A function during which simulated time may pass. Await it once, at once.
///
/// It starts when called and runs until it first has to wait, so a chain of calls that never waits uses no event
/// and the stack stays bounded at any optimization level. Exceptions reach whoever awaits it. Destroying a task
/// destroys the tasks that it is waiting for.
template <typename T = void>
class [[nodiscard]] Task {
  using Stored = std::conditional_t<std::is_void_v<T>, detail::Nothing, T>;

 public:
  struct promise_type : detail::Promise<T> {
    Task get_return_object() { return Task{Handle::from_promise(*this)}; }
  };

  /// A finished task with no frame: lets a plain function answer its common case and call a coroutine otherwise.
  static Task ready(Stored value = {}) {
    Task task{nullptr};
    task.ready_.emplace(std::move(value));
    return task;
  }

  Task(Task&& other) noexcept : handle_{std::exchange(other.handle_, nullptr)}, ready_{std::move(other.ready_)} {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(ready_, other.ready_);
    return *this;
  }
  ~Task() {
    if (handle_) {
      handle_.destroy();
    }
  }

  bool await_ready() const noexcept { return !handle_ || handle_.done(); }
  void await_suspend(std::coroutine_handle<> parent) const noexcept { handle_.promise().parent = parent; }
  T await_resume() {
    if (handle_ && handle_.promise().error) {
      std::rethrow_exception(handle_.promise().error);
    }
    if constexpr (!std::is_void_v<T>) {
      return std::move(handle_ ? *handle_.promise().value : *ready_);
    }
  }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Task(Handle handle) : handle_{handle} {}

  Handle handle_;
  std::optional<Stored> ready_;
};

}  // namespace xactsim::sim

#include "xactsim/app/live/sleep_probes.hpp"

#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

#include "xactsim/app/live/hardware_probes.hpp"
#include "xactsim/app/live/stopwatch.hpp"

namespace xactsim::app::live {
namespace {

using machine::Cost;

template <typename Value>
Value checked(Value value, Value failure, const char* call) {
  if (value == failure) {
    throw std::system_error{errno, std::generic_category(), call};
  }
  return value;
}

/// One for each of two processes. A backend that waits for an LWLock sleeps on such a one.
class Semaphores {
 public:
  Semaphores()
      : pair_{static_cast<sem_t*>(checked(
            mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), MAP_FAILED, "mmap"))} {
    sem_init(pair_, 1, 0);
    sem_init(pair_ + 1, 1, 0);
  }
  Semaphores(const Semaphores&) = delete;
  Semaphores& operator=(const Semaphores&) = delete;
  ~Semaphores() { munmap(pair_, kBytes); }

  void attach() {}
  void wake(int side, pid_t /*process*/) { sem_post(pair_ + side); }
  void sleep(int side) {
    while (sem_wait(pair_ + side) != 0) {
    }
  }

 private:
  static constexpr std::size_t kBytes = 2 * sizeof(sem_t);
  sem_t* pair_;
};

/// A backend that waits for a heavyweight lock polls for a signal, and then reads it.
class Latches {
 public:
  Latches() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGURG);
    pthread_sigmask(SIG_BLOCK, &signals_, &before_);
  }
  Latches(const Latches&) = delete;
  Latches& operator=(const Latches&) = delete;
  ~Latches() {
    close(poller_);
    close(source_);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

  /// Each process needs descriptors of its own.
  void attach() {
    source_ = signalfd(-1, &signals_, SFD_CLOEXEC);
    poller_ = epoll_create1(EPOLL_CLOEXEC);
    epoll_event wanted{.events = EPOLLIN};
    epoll_ctl(poller_, EPOLL_CTL_ADD, source_, &wanted);
  }
  static void wake(int /*side*/, pid_t thread) { syscall(SYS_tkill, thread, SIGURG); }
  void sleep(int /*side*/) const {
    epoll_event event{};
    signalfd_siginfo signal{};
    while (epoll_wait(poller_, &event, 1, -1) < 0 && errno == EINTR) {
    }
    checked(read(source_, &signal, sizeof signal), ssize_t{-1}, "read");
  }

 private:
  sigset_t signals_{};
  sigset_t before_{};
  int source_ = -1;
  int poller_ = -1;
};

struct HandOver {
  double call_ns = 0;
  double whole_ns = 0;
};

/// Two processes on these processors wake each other in turn.
template <typename Means>
HandOver time_hand_over(int processor, int other) {
  constexpr int kSteps = 300;
  Means means;
  const pid_t first = gettid();
  const pid_t second = checked(fork(), -1, "fork");
  const Pinned pinned{second == 0 ? other : processor};
  means.attach();
  if (second == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int step = 0; step < kSteps * kProbeRounds; ++step) {
      means.sleep(1);
      means.wake(0, first);
    }
    _exit(0);
  }
  std::vector<double> calls;
  const double round_ns = time_step(kSteps, [&] {
    const double start = clock_ns();
    means.wake(1, second);
    calls.push_back(clock_ns() - start);
    means.sleep(0);
  });
  waitpid(second, nullptr, 0);
  return {median(calls), round_ns / 2};
}

}  // namespace

std::map<Cost, double> probe_sleeps(std::span<const int> cores) {
  const int first = cores.front();
  const int other = cores[std::min<std::size_t>(cores.size() - 1, 1)];
  // On one core, a hand-over is the two system calls and the switch.
  const double switch_ns = time_hand_over<Semaphores>(first, first).whole_ns / 2;
  const HandOver semaphore = time_hand_over<Semaphores>(first, other);
  const HandOver latch = time_hand_over<Latches>(first, other);
  const double call_ns = other == first ? switch_ns : semaphore.call_ns;
  const double signal_ns = other == first ? 0 : std::max(latch.call_ns - call_ns, 0.0);

  constexpr std::chrono::nanoseconds kNap{20'000};
  const double nap_ns = time_step(10, [&] { std::this_thread::sleep_for(kNap); });
  return {{Cost::context_switch, switch_ns},
          {Cost::wake_call, call_ns},
          {Cost::wake_latency, std::max(semaphore.whole_ns - call_ns - switch_ns, 0.0)},
          {Cost::latch_wake, signal_ns},
          {Cost::latch_sleep, std::max(latch.whole_ns - semaphore.whole_ns - signal_ns, 0.0)},
          {Cost::sleep_overshoot, nap_ns - kNap.count()}};
}

}  // namespace xactsim::app::live

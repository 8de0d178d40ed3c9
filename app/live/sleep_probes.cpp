#include "xactsim/app/live/sleep_probes.hpp"

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/prctl.h>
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

  void wake(int side) { sem_post(pair_ + side); }
  void sleep(int side) {
    while (sem_wait(pair_ + side) != 0) {
    }
  }

 private:
  static constexpr std::size_t kBytes = 2 * sizeof(sem_t);
  sem_t* pair_;
};

struct HandOver {
  double call_ns = 0;
  double whole_ns = 0;
};

/// Two processes on these processors wake each other in turn.
HandOver time_hand_over(int processor, int other) {
  constexpr int kSteps = 300;
  Semaphores semaphores;
  const pid_t second = checked(fork(), -1, "fork");
  const Pinned pinned{second == 0 ? other : processor};
  if (second == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int step = 0; step < kSteps * kProbeRounds; ++step) {
      semaphores.sleep(1);
      semaphores.wake(0);
    }
    _exit(0);
  }
  std::vector<double> calls;
  const double round_ns = time_step(kSteps, [&] {
    const double start = clock_ns();
    semaphores.wake(1);
    calls.push_back(clock_ns() - start);
    semaphores.sleep(0);
  });
  waitpid(second, nullptr, 0);
  return {median(calls), round_ns / 2};
}

}  // namespace

std::map<Cost, double> probe_sleeps(std::span<const int> cores) {
  const int first = cores.front();
  const int other = cores[std::min<std::size_t>(cores.size() - 1, 1)];
  // On one core, a hand-over is the two system calls and the switch.
  const double switch_ns = time_hand_over(first, first).whole_ns / 2;
  const HandOver semaphore = time_hand_over(first, other);
  const double call_ns = other == first ? switch_ns : semaphore.call_ns;

  constexpr std::chrono::nanoseconds kNap{20'000};
  const double nap_ns = time_step(10, [&] { std::this_thread::sleep_for(kNap); });
  return {{Cost::context_switch, switch_ns},
          {Cost::wake_call, call_ns},
          {Cost::wake_latency, std::max(semaphore.whole_ns - call_ns - switch_ns, 0.0)},
          {Cost::sleep_overshoot, nap_ns - kNap.count()}};
}

}  // namespace xactsim::app::live

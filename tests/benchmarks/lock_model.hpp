// The kernel benchmark: N processes think for Exp(N x 1.25 us), then hold one FIFO mutex for 1 us.
// Each simulator's version draws the same think times from here, so all must give the same mean wait.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>

class LockModel {
 public:
  static constexpr std::int64_t kHoldPs = 1'000'000;

  /// The arguments are the number of processes and the simulated seconds.
  LockModel(int argc, char** argv)
      : processes_{argc > 1 ? std::atoi(argv[1]) : 64},
        length_ps_{std::llround((argc > 2 ? std::atof(argv[2]) : 1) * 1e12)} {}

  int processes() const { return processes_; }
  std::int64_t length_ps() const { return length_ps_; }

  /// From Knuth's 64-bit linear congruential generator, which is too cheap to hide a kernel's cost.
  std::int64_t think_ps() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    const double uniform = static_cast<double>((state_ >> 11U) + 1) * 0x1p-53;
    return static_cast<std::int64_t>(-std::log(uniform) * 1.25e6 * processes_);
  }

  void start_clock() { started_ = std::clock(); }
  void count_cycle(std::int64_t waited_ps) {
    ++cycles_;
    waited_ps_ += waited_ps;
  }

  void report() const {
    const double cpu_s = static_cast<double>(std::clock() - started_) / CLOCKS_PER_SEC;
    std::printf("{\"cycles_per_cpu_s\": %.0f, \"mean_wait_us\": %.6f}\n", static_cast<double>(cycles_) / cpu_s,
                static_cast<double>(waited_ps_) / 1e6 / static_cast<double>(cycles_));
  }

 private:
  int processes_;
  std::int64_t length_ps_;
  std::uint64_t state_ = 1;
  std::int64_t cycles_ = 0;
  std::int64_t waited_ps_ = 0;
  std::clock_t started_ = 0;
};

#pragma once

#include <ctime>
#include <vector>

#include "xactsim/app/study/statistics.hpp"

namespace xactsim::app::live {

inline double clock_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
}

constexpr int kProbeRounds = 15;

/// The median over the rounds of the time for one of `steps` steps.
template <typename Step>
double time_step(int steps, Step step) {
  std::vector<double> rounds;
  for (int round = 0; round < kProbeRounds; ++round) {
    const double start = clock_ns();
    for (int done = 0; done < steps; ++done) {
      step();
    }
    rounds.push_back((clock_ns() - start) / steps);
  }
  return median(rounds);
}

}  // namespace xactsim::app::live

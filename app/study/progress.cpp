#include "xactsim/app/study/progress.hpp"

#include <fmt/core.h>

#include <cmath>
#include <ostream>

namespace xactsim::app {

Progress::Progress(std::ostream& terminal, bool enabled, std::size_t total)
    : terminal_{terminal}, enabled_{enabled && total > 0}, total_{total} {
  draw();
}

void Progress::advance(bool simulated) {
  ++done_;
  simulated_ += simulated ? 1 : 0;
  draw();
}

void Progress::clear() {
  if (enabled_) {
    terminal_ << "\r\x1b[K" << std::flush;
  }
}

void Progress::draw() {
  if (!enabled_) {
    return;
  }
  constexpr std::size_t kWidth = 30;
  std::string line =
      fmt::format("[{:<{}}] {}/{} points", std::string(kWidth * done_ / total_, '#'), kWidth, done_, total_);
  if (simulated_ > 0) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start_;
    const auto left_s = std::lround(std::ceil(spent.count() * (total_ - done_) / simulated_));
    line += fmt::format(", {}:{:02} left", left_s / 60, left_s % 60);
  }
  terminal_ << "\r\x1b[K" << line << std::flush;
}

}  // namespace xactsim::app

#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace xactsim::sim {

/// Whole picoseconds, so that sums are exact and event order never depends on rounding. Spans 106 days.
using Duration = std::chrono::duration<std::int64_t, std::pico>;

constexpr Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double, std::pico>{seconds * 1e12});
}
constexpr Duration from_nanoseconds(double nanoseconds) { return from_seconds(nanoseconds * 1e-9); }
constexpr double to_seconds(Duration span) { return static_cast<double>(span.count()) / 1e12; }

/// A moment of simulated time. Two moments can be subtracted, never added.
class Instant {
 public:
  /// The start of the simulation.
  constexpr Instant() = default;
  static constexpr Instant never() { return Instant{Duration::max()}; }

  constexpr Duration since_start() const { return elapsed_; }
  constexpr Instant& operator+=(Duration span) {
    elapsed_ += span;
    return *this;
  }
  friend constexpr Instant operator+(Instant from, Duration span) { return from += span; }
  friend constexpr Duration operator-(Instant to, Instant from) { return to.elapsed_ - from.elapsed_; }
  friend constexpr bool operator==(Instant a, Instant b) { return a.elapsed_.count() == b.elapsed_.count(); }
  friend constexpr auto operator<=>(Instant a, Instant b) { return a.elapsed_.count() <=> b.elapsed_.count(); }

 private:
  explicit constexpr Instant(Duration elapsed) : elapsed_{elapsed} {}
  Duration elapsed_{};
};

}  // namespace xactsim::sim

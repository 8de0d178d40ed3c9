// Gets through a long run by simulating short windows in full detail and fast-forwarding between them.
//
// Between windows, groups that only read are parked and their counts extrapolated. All others really run, so xids,
// horizons, version chains and SLRU contents move on; they meet no contention there, and are held to the pace that
// the last window measured.
#pragma once

#include <optional>
#include <vector>

#include "xactsim/workload/driver/testbed.hpp"

namespace xactsim::workload {

class Sampler {
 public:
  /// It is to get through `total` of simulated time; where that is cheap enough, it skips nothing. `least_period`
  /// is the least time from one window to the next, and `stride` that between two looks at a load too light to skip.
  Sampler(Testbed& testbed, sim::Duration total, sim::Duration least_period, sim::Duration stride);

  /// Advances by one window and the time around it, at most to `limit`, and estimates what happened.
  Span advance(sim::Instant limit);

  /// Says that the load has changed, so that what was measured no longer holds.
  void disturb() { looks_ = 0; }

  /// Transactions a second that really run between windows, as last measured.
  [[nodiscard]] double unparked_tps() const;

  /// Empty if nothing was skipped since the last call.
  std::optional<SamplingReport> take_report();

 private:
  struct Load {
    Gait gait;
    double tps = 0;          ///< Averaged over recent windows, as far as they agree.
    double growth = 1;       ///< Of `tps`, from one window to the next.
    sim::Duration window{};  ///< How long a window must be to measure it.
    bool stalled = false;    ///< It is blocked or in a long statement, and no window could measure its pace.
  };

  /// From one window to the next.
  [[nodiscard]] sim::Duration period() const;
  [[nodiscard]] bool worth_skipping() const;
  /// When a long transaction next wakes: the load may change there as abruptly as at a start or stop.
  [[nodiscard]] sim::Instant next_wake_up() const;
  Span advance_by(sim::Duration left);
  Span run_in_detail(sim::Duration length);
  Span run_sampled(sim::Duration length);
  Span skip(sim::Duration length, const std::vector<Load>& loads);
  void learn_from(const Span& window);
  [[nodiscard]] Load load_of(std::size_t index, const Span& window) const;
  [[nodiscard]] Span estimate(const Span& whole, const Span& window, const std::vector<Load>& loads) const;

  Testbed& testbed_;
  sim::Duration total_;
  sim::Duration least_period_;
  sim::Duration stride_;
  sim::Duration window_;
  std::vector<Load> loads_;
  double steps_per_s_ = 0;

  std::int64_t looks_ = 0;  ///< Measurements since the load last changed. The first includes the change itself.
  double phase_ = 0.5;      ///< Where in its period the next window lies.
  SamplingReport report_;
  std::vector<bool> extrapolated_;
};

}  // namespace xactsim::workload

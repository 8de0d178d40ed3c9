// Drives a testbed from time zero to the end of the run.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "xactsim/workload/driver/cast.hpp"
#include "xactsim/workload/driver/sampler.hpp"
#include "xactsim/workload/driver/steadiness.hpp"
#include "xactsim/workload/driver/timeline.hpp"
#include "xactsim/workload/driver/watchdog.hpp"

namespace xactsim::workload {

class Measurement {
 public:
  Measurement(Testbed& testbed, const std::vector<Part>& parts, const sampling::Constraints& constraints);

  /// It stops early if there is a `restart`.
  void run();
  /// All of the result but what set-up and the `course` add. It may bring about a `restart`.
  Result result();
  [[nodiscard]] Course course() const { return stretch_->steadiness.course(); }

  [[nodiscard]] std::optional<sampling::Constraints> restart() const;
  [[nodiscard]] bool is_partial() const { return partial_; }

 private:
  /// One try at the measured time.
  struct Stretch {
    sim::Instant begin;
    std::optional<sim::Duration> length;  ///< Empty if the groups' transactions end it.
    Timeline timeline;
    Steadiness steadiness;
  };

  /// False if there is a `restart`.
  bool warm_up();
  void measure(std::optional<sim::Duration> length);
  void keep(const Span& span);
  void find_stretch();
  void keep_what_was_measured();
  [[nodiscard]] bool finished() const;
  /// Does what is due, and runs on for a while, at most to `limit`. Empty if there is a `restart`.
  std::optional<Span> advance(sim::Instant limit);

  Testbed& testbed_;
  const Experiment& experiment_;
  const std::vector<Part>& parts_;
  sim::Instant zero_;
  Watchdog watchdog_;
  std::optional<Sampler> sampler_;
  std::multimap<sim::Instant, std::function<void()>> agenda_;
  Span since_zero_;  ///< Only its length and its steps.
  std::optional<Stretch> stretch_;
  bool tracing_ = false;
  bool partial_ = false;
};

}  // namespace xactsim::workload

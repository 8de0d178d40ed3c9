// Carries out on a testbed the steps that a sampling::Policy asks for.
#pragma once

#include "xactsim/sampling/write_skipper.hpp"
#include "xactsim/workload/driver/testbed.hpp"

namespace xactsim::workload {

class Sampler {
 public:
  Sampler(Testbed& testbed, sampling::Job job, sampling::Constraints constraints);

  /// Advances by one step, at most to `limit`, and estimates what happened. Empty if the policy asks for a restart.
  std::optional<Span> advance(sim::Instant limit);
  /// Says that the load has changed, so that what was measured no longer holds.
  void note_change();
  /// Leaves the time until now out of the report.
  void start_measuring();
  /// Adds how the measured time was sampled to a result that has its timeline. If the intervals are wide and the run
  /// `may_restart`, the policy asks for that.
  void report(const Span& total, bool may_restart, Result& result);

  [[nodiscard]] const sampling::Policy& policy() const { return policy_; }
  /// Whether the time since advance() last returned was all in full detail.
  [[nodiscard]] bool is_in_detail() const { return is_in_detail_; }

 private:
  /// When a long transaction next wakes: the load may change there as abruptly as at a start or stop.
  [[nodiscard]] sim::Instant next_wake_up() const;
  void inform_policy();
  Span run(sim::Duration length);
  Span run_in_detail(sim::Duration length);
  Span run_sampled(const sampling::Step& step);
  Span skip(sim::Duration length, const std::vector<sampling::Pacing>& pacings);

  Testbed& testbed_;
  sampling::WriteSkipper writes_;
  std::vector<sampling::Group> groups_;
  sampling::Policy policy_;
  sampling::Audit audit_;
  sim::Instant start_;
  sim::Instant measured_from_;
  bool is_in_detail_ = true;
  SamplingReport report_;
  std::vector<bool> extrapolated_;
};

}  // namespace xactsim::workload

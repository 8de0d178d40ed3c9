#pragma once

#include <deque>
#include <optional>

#include "xactsim/workload/clients/connection.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::workload {

/// Adds up the CPU time and the waits of a group's backends, over the stretches in which it runs.
class BackendClock {
 public:
  BackendClock(const sim::Simulator& simulator, const std::deque<Connection>& connections)
      : simulator_{simulator}, connections_{connections} {}

  void watch(postgres::Backend& backend) { backend.wait_tally = &finished_waits_; }
  void start();
  void stop();
  /// Forgets the time so far.
  void reset();
  [[nodiscard]] BackendTime total() const;

 private:
  /// Since the start of the simulation.
  [[nodiscard]] BackendTime reading() const;

  const sim::Simulator& simulator_;
  const std::deque<Connection>& connections_;
  postgres::WaitSeconds finished_waits_{};
  BackendTime earlier_stretches_;
  std::optional<BackendTime> at_start_ = BackendTime{};  ///< Empty while it is stopped.
};

}  // namespace xactsim::workload

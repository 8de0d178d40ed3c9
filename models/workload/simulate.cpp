#include "xactsim/workload/simulate.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <variant>

#include "xactsim/postgres/server.hpp"
#include "xactsim/workload/driver/measurement.hpp"
#include "xactsim/workload/driver/pulse.hpp"
#include "xactsim/workload/driver/set_up.hpp"
#include "xactsim/workload/driver/xid_leaps.hpp"

namespace xactsim::workload {
namespace {

WeakLocks weak_locks_of(const ClientGroup& group) {
  WeakLocks locks;
  for (const Connection& connection : group.connections()) {
    const std::vector<postgres::HeldLock>& held = connection.backend().proc.locks;
    for (auto lock = held.begin(); lock != held.end(); ++lock) {
      const auto is_same = [&](const postgres::HeldLock& other) {
        return other.tag == lock->tag && other.mode == lock->mode;
      };
      if (lock->tag.kind == postgres::LockTag::Kind::relation && lock->mode <= postgres::LockMode::row_exclusive &&
          std::none_of(held.begin(), lock, is_same)) {
        ++(lock->fast_path ? locks.fast_path : locks.shared_table);
      }
    }
  }
  return locks;
}

void describe_set_up(const std::vector<Part>& parts, const std::vector<std::string>& warnings,
                     const std::vector<WeakLocks>& locks, Result& result) {
  result.warnings.insert(result.warnings.end(), warnings.begin(), warnings.end());
  result.doubts.insert(result.doubts.end(), warnings.begin(), warnings.end());
  result.set_up_failures = warnings;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    result.groups[index].set_up = parts[index].set_up;
    result.groups[index].locks_at_time_zero = locks[index];
  }
}

/// Either the result, or what sampling must keep to in the next try.
std::variant<Result, sampling::Constraints> try_to_simulate(const Experiment& experiment,
                                                            sampling::Constraints constraints) {
  Testbed testbed{experiment};
  if (experiment.monitor != nullptr) {
    testbed.simulator().on_pulse([&testbed] { report_to_monitor(testbed); });
  }
  const std::vector<Part> parts = cast_parts(experiment);
  const SetUpOutcome set_up = run_to_time_zero(testbed, parts, constraints);
  if (set_up.restart) {
    return *set_up.restart;
  }
  std::vector<WeakLocks> locks;
  std::ranges::transform(testbed.groups(), std::back_inserter(locks), weak_locks_of);
  if (experiment.xid_leaps) {
    testbed.simulator().spawn(leap_over_xids(testbed));
  }
  Measurement measurement{testbed, parts, constraints};
  measurement.run();
  if (const auto restart = measurement.restart()) {
    return *restart;
  }
  // The writes that were skipped for an `age` must suit the load that came after them too.
  if (testbed.history().has_skipped() && !measurement.is_partial()) {
    constraints.writes_refusal = sampling::standing_obstacle(testbed.database(), testbed.history());
    if (constraints.writes_refusal) {
      return constraints;
    }
  }
  Result result = measurement.result();
  if (const auto restart = measurement.restart()) {
    return *restart;
  }
  describe_set_up(parts, set_up.warnings, locks, result);
  report_course(measurement.course(), result);
  return result;
}

}  // namespace

Result simulate(const Experiment& experiment) {
  for (sampling::Constraints constraints;;) {
    std::variant<Result, sampling::Constraints> outcome = try_to_simulate(experiment, constraints);
    if (Result* result = std::get_if<Result>(&outcome)) {
      return std::move(*result);
    }
    constraints = std::get<sampling::Constraints>(outcome);
    if (experiment.monitor != nullptr) {
      experiment.monitor->restarted();
    }
  }
}

}  // namespace xactsim::workload

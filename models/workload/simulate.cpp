#include "xactsim/workload/simulate.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <variant>

#include "xactsim/postgres/server.hpp"
#include "xactsim/workload/driver/pulse.hpp"
#include "xactsim/workload/driver/sampler.hpp"
#include "xactsim/workload/driver/set_up.hpp"
#include "xactsim/workload/driver/steadiness.hpp"
#include "xactsim/workload/driver/timeline.hpp"
#include "xactsim/workload/driver/watchdog.hpp"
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

/// Drives a testbed from time zero to the end of the run.
class Measurement {
 public:
  Measurement(Testbed& testbed, const std::vector<Part>& parts, Timeline& timeline,
              const sampling::Constraints& constraints)
      : testbed_{testbed},
        experiment_{testbed.experiment()},
        timeline_{timeline},
        begin_{testbed.now() + experiment_.warmup},
        watchdog_{testbed, [&](std::size_t index) { return parts[index].ends_run && !testbed.groups()[index].done(); },
                  "does not finish its transactions, so the run needs a duration"} {
    if (may_sample_measured_time(experiment_)) {
      const sim::Duration total = experiment_.warmup + *experiment_.duration;
      sampler_.emplace(testbed, sampling::Job{total, total / experiment_.most_windows, total / 500}, constraints);
    }
    plan_agenda();
  }

  /// It stops early if there is a `restart`.
  void run() {
    testbed_.take_span();
    while (testbed_.now() < begin_ && !finished()) {
      if (!advance(begin_)) {
        return;
      }
    }
    if (finished()) {
      throw sim::InputError{"warmup: the groups had done all their transactions before it was over"};
    }
    testbed_.start_measuring();
    if (sampler_) {
      sampler_->start_measuring();
    }
    try {
      while (!finished()) {
        const std::optional<Span> span = advance(begin_ + timeline_.next_edge());
        if (!span) {
          return;
        }
        timeline_.add(*span);
      }
    } catch (const Interrupted&) {
      keep_what_was_measured();
    }
  }

  /// The result must have its timeline.
  void report_sampling(Result& result) {
    if (sampler_) {
      sampler_->report(timeline_.total(), !partial_, result);
    }
  }

  [[nodiscard]] std::optional<sampling::Constraints> restart() const {
    return sampler_ ? sampler_->policy().restart() : std::nullopt;
  }
  [[nodiscard]] bool is_partial() const { return partial_; }

 private:
  void plan_agenda() {
    const sim::Instant zero = testbed_.now();
    for (ClientGroup& group : testbed_.groups()) {
      if (!group.launched()) {
        agenda_.emplace(zero + group.config().start, [&group] { group.launch(); });
      }
      if (group.config().stop) {
        agenda_.emplace(zero + *group.config().stop, [&group] { group.stop(); });
      }
    }
    if (const std::optional<TraceWindow>& trace = experiment_.trace) {
      agenda_.emplace(begin_ + trace->from, [this] { tracing_ = true; });
      agenda_.emplace(begin_ + trace->from + trace->length, [this] { tracing_ = false; });
    }
  }

  void keep_what_was_measured() {
    partial_ = true;
    if (!sampler_ || sampler_->is_in_detail()) {
      timeline_.add(testbed_.take_span());
    }
    if (timeline_.total().length == sim::Duration::zero()) {
      throw Interrupted{};
    }
  }

  [[nodiscard]] bool finished() const {
    return experiment_.duration ? testbed_.now() >= begin_ + *experiment_.duration : !watchdog_.waiting();
  }

  /// Does what is due, and runs on for a while, at most to `limit`. Empty if there is a `restart`.
  std::optional<Span> advance(sim::Instant limit) {
    while (!agenda_.empty() && agenda_.begin()->first <= testbed_.now()) {
      agenda_.extract(agenda_.begin()).mapped()();
      if (sampler_) {
        sampler_->note_change();
      }
    }
    limit = agenda_.empty() ? limit : std::min(limit, agenda_.begin()->first);
    if (sampler_ && !tracing_) {
      return sampler_->advance(limit);
    }
    if (experiment_.duration) {
      testbed_.run_to(limit);
    }
    while (testbed_.now() < limit && !finished()) {
      watchdog_.run(limit);
    }
    return testbed_.take_span();
  }

  Testbed& testbed_;
  const Experiment& experiment_;
  Timeline& timeline_;
  sim::Instant begin_;  ///< Of the measured time.
  Watchdog watchdog_;
  std::optional<Sampler> sampler_;
  std::multimap<sim::Instant, std::function<void()>> agenda_;
  bool tracing_ = false;
  bool partial_ = false;
};

/// Adds the warnings and doubts about the run as a whole, and what set-up left behind.
void describe_run(Testbed& testbed, const std::vector<Part>& parts, const std::vector<std::string>& set_up_warnings,
                  const std::vector<WeakLocks>& locks, Result& result) {
  const Experiment& experiment = testbed.experiment();
  result.warnings.insert(result.warnings.end(), set_up_warnings.begin(), set_up_warnings.end());
  result.doubts.insert(result.doubts.end(), set_up_warnings.begin(), set_up_warnings.end());
  result.set_up_failures = set_up_warnings;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    result.groups[index].set_up = parts[index].set_up;
    result.groups[index].locks_at_time_zero = locks[index];
    if (auto doubt = doubt_about(testbed.groups()[index], index, experiment, result)) {
      if (carries_weight(index, experiment, result)) {
        result.doubts.push_back(*doubt);
      }
      result.warnings.push_back(std::move(*doubt));
    }
  }
  if (auto doubt = doubt_about_length(result); doubt && result.doubts.empty()) {
    result.doubts.push_back(std::move(*doubt));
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
  Timeline timeline{experiment};
  const SetUpOutcome set_up = run_to_time_zero(testbed, parts, constraints);
  if (set_up.restart) {
    return *set_up.restart;
  }
  std::vector<WeakLocks> locks;
  std::ranges::transform(testbed.groups(), std::back_inserter(locks), weak_locks_of);
  if (experiment.xid_leaps) {
    testbed.simulator().spawn(leap_over_xids(testbed));
  }
  Measurement measurement{testbed, parts, timeline, constraints};
  measurement.run();
  if (const auto restart = measurement.restart()) {
    return *restart;
  }
  // The writes that were skipped for an `age` must suit the load that came after them too.
  if (testbed.history().has_skipped() && !measurement.is_partial()) {
    constraints.writes_refusal = sampling::standing_obstacle(testbed.cluster(), testbed.database(), testbed.history());
    if (constraints.writes_refusal) {
      return constraints;
    }
  }
  if (timeline.total().length == sim::Duration::zero()) {
    throw sim::InputError{
        "no simulated time passed, so there is nothing to measure: a script needs a SQL command or a \\sleep"};
  }

  Result result = testbed.result(timeline.total());
  result.timeline = timeline.finish();
  measurement.report_sampling(result);
  if (const auto restart = measurement.restart()) {
    return *restart;
  }
  result.skipped_writes = testbed.history().has_skipped();
  result.partial = measurement.is_partial();
  describe_run(testbed, parts, set_up.warnings, locks, result);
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

#include "xactsim/workload/driver/measurement.hpp"

#include <fmt/core.h>

#include "xactsim/sim/error.hpp"
#include "xactsim/workload/driver/stretches.hpp"
#include "xactsim/workload/monitor.hpp"

namespace xactsim::workload {

Measurement::Measurement(Testbed& testbed, const std::vector<Part>& parts, const sampling::Constraints& constraints)
    : testbed_{testbed},
      experiment_{testbed.experiment()},
      parts_{parts},
      zero_{testbed.now()},
      watchdog_{testbed, [&](std::size_t index) { return parts[index].ends_run && !testbed.groups()[index].done(); },
                "does not finish its transactions, so the run needs a duration"} {
  if (may_sample_measured_time(experiment_)) {
    const sim::Duration total = experiment_.warmup + *experiment_.duration;
    sampler_.emplace(testbed, sampling::Job{total, total / experiment_.most_windows, total / 500}, constraints);
  }
  for (ClientGroup& group : testbed_.groups()) {
    if (!group.launched()) {
      agenda_.emplace(zero_ + group.config().start, [&group] { group.launch(); });
    }
    if (group.config().stop) {
      agenda_.emplace(zero_ + *group.config().stop, [&group] { group.stop(); });
    }
  }
}

void Measurement::run() {
  testbed_.take_span();
  if (!warm_up()) {
    return;
  }
  try {
    if (seeks_duration(experiment_)) {
      find_stretch();
    } else {
      measure(experiment_.duration);
    }
  } catch (const Interrupted&) {
    keep_what_was_measured();
  }
}

bool Measurement::warm_up() {
  const sim::Instant end = zero_ + least_warmup(experiment_);
  const auto has_done_all = [this] { return counts_transactions(experiment_) && !watchdog_.waiting(); };
  while (testbed_.now() < end && !has_done_all()) {
    if (!advance(end)) {
      return false;
    }
  }
  if (has_done_all()) {
    throw sim::InputError{"warmup: the groups had done all their transactions before it was over"};
  }
  return true;
}

void Measurement::measure(std::optional<sim::Duration> length) {
  const sim::Instant begin = testbed_.now();
  stretch_.emplace(Stretch{begin, length, Timeline{experiment_, length}, Steadiness{testbed_}});
  if (const std::optional<TraceWindow>& trace = experiment_.trace) {
    agenda_.emplace(begin + trace->from, [this] { tracing_ = true; });
    agenda_.emplace(begin + trace->from + trace->length, [this] { tracing_ = false; });
  }
  testbed_.start_measuring();
  if (sampler_) {
    sampler_->start_measuring();
  }
  while (!finished()) {
    const std::optional<Span> span = advance(begin + stretch_->timeline.next_edge());
    if (!span) {
      return;
    }
    keep(*span);
  }
}

void Measurement::keep(const Span& span) {
  stretch_->timeline.add(span);
  stretch_->steadiness.add(span);
}

void Measurement::find_stretch() {
  for (std::optional length = first_stretch(testbed_, since_zero_); length;) {
    measure(length);
    length = next_stretch(testbed_, since_zero_, stretch_->timeline.total(), stretch_->steadiness.course());
  }
}

void Measurement::keep_what_was_measured() {
  partial_ = true;
  if (!sampler_ || sampler_->is_in_detail()) {
    keep(testbed_.take_span());
  }
  if (stretch_->timeline.total().length == sim::Duration::zero()) {
    throw Interrupted{};
  }
}

bool Measurement::finished() const {
  if (!stretch_->length) {
    return !watchdog_.waiting();
  }
  // A stretch can turn out to cost far more than the one before it.
  const bool is_over_budget = seeks_duration(experiment_) && stretch_->timeline.total().steps > experiment_.most_steps;
  return testbed_.now() >= stretch_->begin + *stretch_->length || is_over_budget;
}

std::optional<Span> Measurement::advance(sim::Instant limit) {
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
  // Only the last stage is judged, which may be a small part of the run and still needs all its batches.
  constexpr int kSlicesIfStaged = 500;
  const auto is_staged = [](const Group& group) { return group.stop || group.start > sim::Duration::zero(); };
  if (experiment_.duration && std::ranges::any_of(experiment_.groups, is_staged)) {
    limit = std::min(limit, testbed_.now() + std::max<sim::Duration>(*experiment_.duration / kSlicesIfStaged,
                                                                     std::chrono::milliseconds{1}));
  }
  if (!counts_transactions(experiment_)) {
    testbed_.run_to(limit);
  }
  while (testbed_.now() < limit && watchdog_.waiting()) {
    watchdog_.run(limit);
  }
  Span span = testbed_.take_span();
  // Building and searching snapshots takes no events, but the host does the work of the server.
  constexpr double kEventsPerSecond = 1e6;
  for (const machine::Symbol symbol : {machine::Symbol::snapshot, machine::Symbol::xid_in_snapshot}) {
    span.steps += kEventsPerSecond * span.servers.front().stats.cpu_s[static_cast<std::size_t>(symbol)];
  }
  since_zero_.length += span.length;
  since_zero_.steps += span.steps;
  return span;
}

std::optional<sampling::Constraints> Measurement::restart() const {
  return sampler_ ? sampler_->policy().restart() : std::nullopt;
}

Result Measurement::result() {
  Timeline& timeline = stretch_->timeline;
  if (timeline.total().length == sim::Duration::zero()) {
    throw sim::InputError{
        "no simulated time passed, so there is nothing to measure: a script needs a SQL command or a \\sleep"};
  }
  Result result = testbed_.result(timeline.total());
  result.timeline = timeline.finish();
  result.warmup_s = sim::to_seconds(stretch_->begin - zero_);
  result.partial = partial_;
  result.skipped_writes = testbed_.history().has_skipped();
  if (sampler_) {
    sampler_->report(timeline.total(), !partial_, result);
  }
  for (std::size_t index = 0; seeks_duration(experiment_) && index < parts_.size(); ++index) {
    const ClientGroup& group = testbed_.groups()[index];
    if (parts_[index].ends_run && group.done() && group.transactions_begun() > 0) {
      result.warnings.push_back(
          fmt::format("{} had done its transactions before the run was steady; to measure beside it, give a duration",
                      group.config().name));
      result.doubts.push_back(result.warnings.back());
    }
  }
  return result;
}

}  // namespace xactsim::workload

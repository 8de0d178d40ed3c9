#include "xactsim/workload/driver/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "xactsim/sim/error.hpp"
#include "xactsim/workload/monitor.hpp"

namespace xactsim::workload {
namespace {

constexpr int kDefaultIntervals = 10;

/// Rounded up, so that no sliver of an eleventh is left.
sim::Duration tenth_of(sim::Duration duration) {
  return (duration + sim::Duration{kDefaultIntervals - 1}) / kDefaultIntervals;
}

Interval summary_of(const Span& span, sim::Duration end) {
  Interval interval{sim::to_seconds(end), sim::to_seconds(span.length), {}, span.servers, span.xid_range, span.upkeep};
  for (const GroupTally& group : span.groups) {
    interval.groups.push_back(group.all_scripts().throughput(span.length));
  }
  return interval;
}

}  // namespace

Timeline::Timeline(const Experiment& experiment, std::optional<sim::Duration> duration)
    : monitor_{experiment.duration || (experiment.interval && !duration) ? experiment.monitor : nullptr},
      duration_{duration},
      step_{experiment.interval.value_or(duration ? tenth_of(*duration) : std::chrono::microseconds{10})},
      most_spans_{experiment.interval ? std::size_t{2'000} : 2 * kDefaultIntervals} {
  if (step_ <= sim::Duration::zero() || (duration_ && *duration_ / step_ > kMaxIntervals)) {
    throw sim::InputError{
        fmt::format("interval: a timeline has from 1 to {} intervals; choose a longer one", kMaxIntervals)};
  }
}

sim::Duration Timeline::next_edge() const {
  const sim::Duration edge = total_.length - present_.length + step_;
  if (!duration_) {
    return edge;
  }
  const sim::Duration tenth = tenth_of(*duration_);
  return std::min({edge, *duration_, step_ > tenth ? (total_.length / tenth + 1) * tenth : edge});
}

void Timeline::add(const Span& span) {
  total_ += span;
  present_ += span;
  if (present_.length >= step_) {
    close_interval();
  }
}

Interval Timeline::announce(const Span& span) {
  Interval interval = summary_of(span, total_.length);
  if (monitor_ != nullptr) {
    monitor_->interval_ended(interval);
  }
  return interval;
}

void Timeline::close_interval() {
  Span closed = std::exchange(present_, {});
  Interval interval = announce(closed);
  if (duration_) {
    intervals_.push_back(std::move(interval));
    return;
  }
  spans_.push_back(std::move(closed));
  if (spans_.size() == most_spans_) {
    for (std::size_t index = 0; index < most_spans_ / 2; ++index) {
      Span pair = std::move(spans_[2 * index]);
      pair += spans_[2 * index + 1];
      spans_[index] = std::move(pair);
    }
    spans_.resize(most_spans_ / 2);
    step_ *= 2;
  }
}

std::vector<Interval> Timeline::finish() {
  sim::Duration end{};
  for (const Span& span : spans_) {
    intervals_.push_back(summary_of(span, end += span.length));
  }
  if (present_.length > sim::Duration::zero()) {
    intervals_.push_back(announce(present_));
  }
  return std::move(intervals_);
}

}  // namespace xactsim::workload

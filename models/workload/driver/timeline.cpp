#include "xactsim/workload/driver/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "xactsim/sim/error.hpp"

namespace xactsim::workload {
namespace {

constexpr int kDefaultIntervals = 10;

sim::Duration first_step(const Experiment& experiment) {
  if (experiment.interval) {
    return *experiment.interval;
  }
  // Rounded up, so that no sliver of an eleventh interval is left.
  return experiment.duration ? (*experiment.duration + sim::Duration{kDefaultIntervals - 1}) / kDefaultIntervals
                             : std::chrono::microseconds{10};
}

}  // namespace

Timeline::Timeline(const Experiment& experiment)
    : duration_{experiment.duration},
      step_{first_step(experiment)},
      most_spans_{experiment.interval ? std::size_t{2'000} : 2 * kDefaultIntervals} {
  if (step_ <= sim::Duration::zero() || (duration_ && *duration_ / step_ > kMaxIntervals)) {
    throw sim::InputError{
        fmt::format("interval: a timeline has from 1 to {} intervals; choose a longer one", kMaxIntervals)};
  }
}

sim::Duration Timeline::next_edge() const {
  return std::min(total_.length - present_.length + step_, duration_.value_or(sim::Duration::max()));
}

void Timeline::add(const Span& span) {
  total_ += span;
  present_ += span;
  if (present_.length >= step_) {
    close_interval();
  }
}

void Timeline::close_interval() {
  Span closed = std::exchange(present_, {});
  if (duration_) {
    summarize(closed);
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

void Timeline::summarize(const Span& span) {
  summarized_ += span.length;
  Interval interval{sim::to_seconds(summarized_), sim::to_seconds(span.length), {}, span.servers, span.xid_range};
  for (const GroupTally& group : span.groups) {
    interval.groups.push_back(group.all_scripts().throughput(span.length));
  }
  intervals_.push_back(std::move(interval));
}

std::vector<Interval> Timeline::finish() {
  for (const Span& span : spans_) {
    summarize(span);
  }
  if (present_.length > sim::Duration::zero()) {
    summarize(present_);
  }
  return std::move(intervals_);
}

}  // namespace xactsim::workload

#include "xactsim/sampling/error.hpp"

#include <algorithm>
#include <cmath>

namespace xactsim::sampling {
namespace {

using Range = SampledIntervals::Range;

constexpr double kDeviations = 1.96;

/// What an estimate is off by even with no chance in it, as a share: a window starts from a state that fast-forward
/// has left, and not quite the one that full detail would. It is from comparing the two on mixed loads.
constexpr double kStandingError = 0.0125;

double square(double value) { return value * value; }

Range around(double value, double variance) {
  const double margin = kDeviations * std::sqrt(variance);
  return {std::max(value - margin, 0.0), value + margin};
}

Range around_estimate(double value, double variance) {
  return around(value, variance > 0 ? variance + square(kStandingError * value) : 0);
}

std::optional<SampledIntervals::Times> widened(std::optional<SampledIntervals::Times> times, double margin_ms) {
  if (times) {
    for (Range* range : {&times->mean, &times->stddev, &times->p50, &times->p95, &times->p99}) {
      *range = {std::max(range->low - margin_ms, 0.0), range->high + margin_ms};
    }
  }
  return times;
}

}  // namespace

double WindowScatter::next(double value) {
  const double step = value - last_.value_or(value);
  const double bend = step - last_step_.value_or(step);
  last_step_ = last_ ? std::optional{step} : std::nullopt;
  last_ = value;
  return square(bend) / 6;
}

void TimesError::add(const Histogram& seen, double estimated) {
  if (const std::optional<LatencyMs> times = seen.summary()) {
    sum_variance_ += mean_.next(times->mean) * square(estimated);
    squares_variance_ += square_.next(square(times->stddev)) * square(estimated);
    squared_weights_ += estimated * (1 + estimated / seen.count());
  }
}

void TimesError::note_change() {
  mean_.note_change();
  square_.note_change();
}

std::optional<SampledIntervals::Times> TimesError::intervals(const Histogram& total) const {
  const std::optional<LatencyMs> times = total.summary();
  if (!times) {
    return std::nullopt;
  }
  const double counts = square(total.count());
  // Times that are close together are alike, so that there are fewer independent ones, as the mean's scatter shows.
  const double likeness = std::max(sum_variance_ / std::max(squared_weights_ * square(times->stddev), 1e-30), 1.0);
  const auto percentile = [&](double share) {
    const Range ranks = around(share, share * (1 - share) * likeness * squared_weights_ / counts);
    const double margin = Histogram::kPrecision + (squared_weights_ > 0 ? kDeviations * kStandingError : 0);
    return Range{total.percentile_ms(ranks.low) * (1 - margin),
                 total.percentile_ms(std::min(ranks.high, 1.0)) * (1 + margin)};
  };
  const Range variance = around_estimate(square(times->stddev), squares_variance_ / counts);
  return SampledIntervals::Times{around_estimate(times->mean, sum_variance_ / counts),
                                 {std::sqrt(variance.low), std::sqrt(variance.high)},
                                 percentile(0.5),
                                 percentile(0.95),
                                 percentile(0.99)};
}

void GroupError::add(const GroupTally& seen, sim::Duration length, sim::Duration end, Reach reach) {
  const double tps = seen.ended() / sim::to_seconds(length);
  const double variance = tps_.next(tps);
  if (const double estimated_s = sim::to_seconds(reach.time); reach.gives_pace && estimated_s > 0) {
    windows_.push_back({sim::to_seconds(end), estimated_s, reach.keeps_rate ? tps / estimated_s : variance});
  }
  at_limit_s_ += reach.is_at_limit ? sim::to_seconds(reach.time) : 0;
  const double scale = sim::to_seconds(reach.time) / sim::to_seconds(length);
  const auto add_times = [scale](TimesError& error, const Histogram& times) {
    error.add(times, scale * times.count());
  };
  add_times(latency_, seen.all_scripts().latency);
  add_times(schedule_lag_, seen.schedule_lag);
  add_times(pool_wait_, seen.pool_wait);
  scripts_.resize(seen.scripts.size());
  for (std::size_t script = 0; script < scripts_.size(); ++script) {
    add_times(scripts_[script], seen.scripts[script].latency);
  }
}

void GroupError::note_change() {
  tps_.note_change();
  for (TimesError* error : {&latency_, &schedule_lag_, &pool_wait_}) {
    error->note_change();
  }
  std::ranges::for_each(scripts_, &TimesError::note_change);
}

double GroupError::backlog_margin_ms() const {
  constexpr double kErrorOfPace = 0.03;
  return 1000 * kErrorOfPace * at_limit_s_;
}

double GroupError::count_margin() const {
  double variance = 0;
  for (const Window& window : windows_) {
    variance += window.tps_variance * square(window.estimated_s);
  }
  return kDeviations * std::sqrt(variance);
}

SampledIntervals GroupError::intervals(const GroupTally& total, sim::Duration measured) const {
  const double measured_s = sim::to_seconds(measured);
  const double variance = square(count_margin() / kDeviations / measured_s);
  const tally::ScriptTally all = total.all_scripts();
  SampledIntervals intervals{
      .tps = around_estimate(all.throughput(measured).tps, variance),
      .latency_ms = widened(latency_.intervals(all.latency), backlog_margin_ms()),
      .schedule_lag_ms = widened(schedule_lag_.intervals(total.schedule_lag), backlog_margin_ms()),
      .pool_wait_ms = pool_wait_.intervals(total.pool_wait)};
  for (std::size_t number = 0; number < scripts_.size(); ++number) {
    const tally::ScriptTally& script = total.scripts[number];
    const double share = script.transactions / std::max(all.transactions, 1.0);
    // Full detail would draw each transaction's script.
    const double drawn = windows_.empty() ? 0 : script.transactions * (1 - share) / square(measured_s);
    intervals.scripts.push_back({around_estimate(script.throughput(measured).tps, variance * square(share) + drawn),
                                 widened(scripts_[number].intervals(script.latency), backlog_margin_ms())});
  }
  return intervals;
}

std::vector<Range> GroupError::tps_by_step(const std::vector<Interval>& timeline, std::size_t group) const {
  // One window's own bend says little.
  constexpr std::ptrdiff_t kNeighbours = 8;
  std::vector<Range> ranges;
  auto window = windows_.begin();
  for (const Interval& step : timeline) {
    double variance = 0;
    for (; window != windows_.end() && window->end_s <= step.time_s; ++window) {
      const std::ranges::subrange near{window - std::min(window - windows_.begin(), kNeighbours),
                                       window + std::min(windows_.end() - window, kNeighbours)};
      for (const Window& other : near) {
        variance += other.tps_variance / static_cast<double>(near.size()) * square(window->estimated_s / step.length_s);
      }
    }
    ranges.push_back(around_estimate(step.groups[group].tps, variance));
  }
  return ranges;
}

void ServerError::add(const postgres::ServerStats& seen, sim::Duration length) {
  const std::vector<double> values = seen.counters();
  counters_.resize(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    counters_[index].rate_variance = counters_[index].rate.next(values[index] / sim::to_seconds(length));
  }
}

void ServerError::add_estimate(const postgres::ServerStats& ran, const postgres::ServerStats& estimated,
                               sim::Duration time) {
  const std::vector<double> added = (estimated - ran).counters();
  for (std::size_t index = 0; index < added.size(); ++index) {
    Counter& counter = counters_[index];
    counter.is_estimated = counter.is_estimated || added[index] != 0;
    counter.variance += counter.rate_variance * square(sim::to_seconds(time));
  }
}

void ServerError::note_change() {
  for (Counter& counter : counters_) {
    counter.rate.note_change();
  }
}

ServerIntervals ServerError::intervals(const postgres::ServerStats& total) const {
  std::vector<double> low = total.counters();
  std::vector<double> high = low;
  for (std::size_t index = 0; index < counters_.size(); ++index) {
    const Range range = around_estimate(low[index], counters_[index].is_estimated ? counters_[index].variance : 0);
    low[index] = range.low;
    high[index] = range.high;
  }
  return {postgres::ServerStats::of_counters(low), postgres::ServerStats::of_counters(high)};
}

}  // namespace xactsim::sampling

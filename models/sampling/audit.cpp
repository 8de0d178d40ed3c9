#include "xactsim/sampling/audit.hpp"

#include <algorithm>

namespace xactsim::sampling {
namespace {

/// As shares of a group's count of transactions, and of its p99.
constexpr double kWidestCountMargin = 0.04;
constexpr double kWidestLatencyMargin = 0.25;

}  // namespace

void Audit::add_detail(const Span& seen) {
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    groups_[index].add_detail(seen.groups[index]);
  }
}

void Audit::add_estimate(const Span& ran, const Span& window, const Span& estimated, sim::Duration end,
                         std::span<const Load> loads) {
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    groups_[index].add_estimate(estimated.groups[index], ran.length,
                                window.groups[index].ended() / sim::to_seconds(window.length), end, loads[index]);
  }
  for (std::size_t index = 0; index < ran.servers.size(); ++index) {
    servers_[index].add_estimate(ran.servers[index].stats, estimated.servers[index].stats, ran.length);
  }
}

void Audit::note_change() {
  std::ranges::for_each(groups_, &GroupError::note_change);
  std::ranges::for_each(servers_, &ServerError::note_change);
}

bool Audit::needs_more_windows(const Span& total) const {
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    if (groups_[index].count_margin() > kWidestCountMargin * total.groups[index].ended()) {
      return true;
    }
  }
  return false;
}

double Audit::excess_latency_margin_ms(std::size_t group, const Span& total) const {
  const std::optional<LatencyMs> latency = total.groups[group].all_scripts().latency().summary();
  const double margin_ms = groups_[group].backlog_margin_ms();
  return latency && margin_ms > kWidestLatencyMargin * latency->p99 ? margin_ms : 0;
}

void Audit::add_intervals(tally::SamplingReport& report, const Span& total, const std::vector<Interval>& timeline,
                          bool skipped_writes) const {
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    report.intervals.push_back(groups_[index].intervals(total.groups[index], total.length));
    report.intervals.back().timeline_tps = groups_[index].tps_by_step(timeline, index);
  }
  for (std::size_t index = 0; index < total.servers.size(); ++index) {
    report.server_intervals.push_back(servers_[index].intervals(total.servers[index].stats, skipped_writes));
  }
}

}  // namespace xactsim::sampling

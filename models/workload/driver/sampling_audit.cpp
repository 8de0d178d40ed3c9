#include "xactsim/workload/driver/sampling_audit.hpp"

#include <algorithm>

namespace xactsim::workload {
namespace {

/// As shares of a group's count of transactions, and of its p99.
constexpr double kWidestCountMargin = 0.04;
constexpr double kWidestLatencyMargin = 0.25;

}  // namespace

void SamplingAudit::add_detail(const Span& seen, sim::Duration end, std::span<const GroupError::Reach> reaches) {
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    groups_[index].add(seen.groups[index], seen.length, end, reaches[index]);
  }
  for (std::size_t index = 0; index < seen.servers.size(); ++index) {
    servers_[index].add(seen.servers[index].stats, seen.length);
  }
}

void SamplingAudit::add_estimate(const Span& ran, const Span& window, const Span& estimated) {
  for (std::size_t index = 0; index < ran.servers.size(); ++index) {
    servers_[index].add_estimate(ran.servers[index].stats, estimated.servers[index].stats, ran.length - window.length);
  }
}

void SamplingAudit::disturb() {
  std::ranges::for_each(groups_, &GroupError::disturb);
  std::ranges::for_each(servers_, &ServerError::disturb);
}

bool SamplingAudit::needs_more_windows(const Span& total) const {
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    if (groups_[index].count_margin() > kWidestCountMargin * total.groups[index].ended()) {
      return true;
    }
  }
  return false;
}

double SamplingAudit::excess_latency_margin_ms(std::size_t group, const Span& total) const {
  const std::optional<LatencyMs> latency = total.groups[group].all_scripts().latency.summary();
  const double margin_ms = groups_[group].backlog_margin_ms();
  return latency && margin_ms > kWidestLatencyMargin * latency->p99 ? margin_ms : 0;
}

void SamplingAudit::add_intervals(SamplingReport& report, const Span& total,
                                  const std::vector<Interval>& timeline) const {
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    report.intervals.push_back(groups_[index].intervals(total.groups[index], total.length));
    report.intervals.back().timeline_tps = groups_[index].tps_by_step(timeline, index);
  }
  for (std::size_t index = 0; index < total.servers.size(); ++index) {
    report.server_intervals.push_back(servers_[index].intervals(total.servers[index].stats));
  }
}

}  // namespace xactsim::workload

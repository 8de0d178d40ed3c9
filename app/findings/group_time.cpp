#include "xactsim/app/findings/group_time.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/findings/evidence.hpp"

namespace xactsim::app {
namespace {

/// The group's part of something that all sites add up to.
double part_of_sites(const workload::Result& result, const workload::GroupResult& group,
                     double postgres::Blame::*amount) {
  double own = 0;
  double all = 0;
  for (const pgsql::Site& site : result.sites) {
    all += site.*amount;
    own += runs_site(group, site) ? site.*amount : 0;
  }
  return all > 0 ? own / all : 0;
}

/// Its waits are its own. Its CPU time is divided as the server's is, but for the parts that have a site.
postgres::ServerStats stats_of(const workload::Result& result, const workload::GroupResult& group,
                               postgres::ServerStats stats) {
  const workload::BackendTime& time = group.backend_time;
  const double server_cpu_s = stats.busy_s() - stats.cpu_s[static_cast<std::size_t>(machine::Symbol::client)];
  for (double& cpu_s : stats.cpu_s) {
    cpu_s *= server_cpu_s > 0 ? time.cpu_s / server_cpu_s : 0;
  }
  stats.wait_s = time.wait_s;
  const double in_detail = time.length_s / result.measured_s;
  stats.dead_version_s *= in_detail * part_of_sites(result, group, &postgres::Blame::dead_version_s);
  stats.new_version_s *= in_detail * part_of_sites(result, group, &postgres::Blame::new_version_s);
  stats.savepoint_search_s *= in_detail * part_of_sites(result, group, &postgres::Blame::savepoint_search_s);
  return stats;
}

}  // namespace

std::string how_rate_is_missed(const workload::Experiment& experiment, const workload::Result& result,
                               std::size_t group) {
  const workload::Group& config = experiment.groups[group];
  const workload::GroupResult& done = result.groups[group];
  const auto served = static_cast<double>(done.throughput.transactions + done.throughput.failed + done.skipped);
  if (static_cast<double>(done.skipped + done.late) > 0.01 * served) {
    return fmt::format("{:.3g}% of its transactions were skipped, and {:.3g}% ended past the latency limit",
                       100 * static_cast<double>(done.skipped) / served, 100 * static_cast<double>(done.late) / served);
  }
  const auto& lag = done.schedule_lag_ms;
  const auto& latency = done.throughput.latency_ms;
  if (lag && latency && lag->mean > 0.8 * latency->mean && lag->max > 0.05 * 1000 * result.measured_s) {
    return fmt::format("transactions start up to {} late", span_text(lag->max / 1000));
  }
  // A group that is stuck to the end of the run has no lag to show for it.
  const double late_start_s = std::max(0.0, sim::to_seconds(config.start) - result.warmup_s);
  const double due =
      config.transactions || config.stop ? 0 : config.rate.value_or(0) * (result.measured_s - late_start_s);
  if (due > 0 && served + done.clients < 0.9 * due - 4 * std::sqrt(due)) {
    return fmt::format("only {:.0f}% of its transactions were served", 100 * served / due);
  }
  return "";
}

GroupTime::GroupTime(const workload::Experiment& experiment, const workload::Result& result, std::size_t group)
    : group{result.groups[group]}, server{result.servers[static_cast<std::size_t>(experiment.groups[group].server)]} {
  const workload::GroupResult& done = this->group;
  active = time_by_cause(stats_of(result, done, server.stats));
  share_in_server = std::max(0.0, 1 - done.paused_s / (std::max(done.clients, 1) * result.measured_s));
  is_failing = !how_rate_is_missed(experiment, result, group).empty() || done.failures.contains("lock_timeout") ||
               done.failures.contains("statement_timeout");
  is_limited_by_server = is_failing || !experiment.groups[group].rate;
  is_one_off = !is_failing && done.clients == 1 && experiment.groups[group].transactions == 1 &&
               std::ranges::any_of(result.groups, [](const workload::GroupResult& other) {
                 return other.throughput.transactions > other.clients;
               });
}

double GroupTime::share(Cause cause) const {
  constexpr double kLeastSessions = 0.125;
  const bool is_brief = active.seconds[static_cast<std::size_t>(cause)] <= kLeastSessions * group.backend_time.length_s;
  return is_brief ? 0 : share_in_server * active.share(cause);
}

std::vector<GroupTime> times_of_groups(const workload::Experiment& experiment, const workload::Result& result) {
  std::vector<GroupTime> times;
  for (std::size_t group = 0; group < result.groups.size(); ++group) {
    times.emplace_back(experiment, result, group);
  }
  return times;
}

}  // namespace xactsim::app

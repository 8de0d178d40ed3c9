#include "xactsim/app/findings/agreement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace xactsim::app {
namespace {

/// A scenario made from counters is a sketch, so only a larger difference than this counts against it.
constexpr double kAgreementFactor = 2;
constexpr double kNegligibleRate = 10;
constexpr double kNegligibleSessions = 0.5;

/// As a sampler of pg_stat_activity would find them: whoever is in a statement and in no wait is on CPU.
std::map<std::string, double> simulated_sessions(const workload::ServerResult& server, int version, double measured_s) {
  std::map<std::string, double> sessions;
  for (std::size_t at = 0; at < postgres::kWaitEventCount; ++at) {
    if (const auto event = static_cast<postgres::WaitEvent>(at);
        event != postgres::WaitEvent::client_read && is_reported(event, version)) {
      sessions[std::string{name_of(event, version)}] += server.stats.wait_s.at(at) / measured_s;
    }
  }
  sessions["CPU"] = server.stats.session_cpu_s(version) / measured_s;
  return sessions;
}

}  // namespace

std::vector<ObservedFigure> compare_with_observed(const Observed& observed, const workload::Experiment& experiment,
                                                  const workload::Result& result) {
  if (result.measured_s <= 0) {
    return {};
  }
  std::vector<ObservedFigure> figures;
  const auto add = [&](const std::string& measure, double seen, double simulated, double negligible) {
    const auto [less, more] = std::minmax(seen, simulated);
    figures.push_back({measure, seen, simulated, more <= kAgreementFactor * less + negligible});
  };
  const auto add_rate = [&](const std::string& measure, std::optional<double> seen, std::int64_t count) {
    if (seen) {
      add(measure + " per second", *seen, static_cast<double>(count) / result.measured_s, kNegligibleRate);
    }
  };

  std::int64_t transactions = 0;
  for (std::size_t group = 0; group < result.groups.size(); ++group) {
    transactions +=
        experiment.groups[group].server == observed.server ? result.groups[group].throughput.transactions : 0;
  }
  const postgres::ServerStats& primary = result.servers.front().stats;
  const workload::ServerResult& server =
      observed.server == workload::Target::kStandby ? result.servers.back() : result.servers.front();
  add_rate("transactions", observed.tps, transactions);
  add_rate("xids", observed.xids_per_s, primary.top_xids + primary.subxids);
  add_rate("multixacts", observed.multixacts_per_s, primary.multixacts);
  for (std::size_t kind = 0; kind < postgres::kSlruCount; ++kind) {
    const std::string slru{name_of(static_cast<postgres::SlruKind>(kind))};
    add_rate(slru + " SLRU hits", observed.slru.at(kind).blks_hit_per_s, server.stats.slru.at(kind).blks_hit);
    add_rate(slru + " SLRU reads", observed.slru.at(kind).blks_read_per_s, server.stats.slru.at(kind).blks_read);
  }

  if (const auto& seen = observed.active_sessions) {
    std::map<std::string, double> sessions =
        simulated_sessions(server, experiment.cluster.primary.version, result.measured_s);
    for (const auto& entry : *seen) {
      sessions.try_emplace(entry.first, 0);
    }
    for (const auto& [state, simulated] : sessions) {
      if (seen->contains(state) || simulated >= 0.01) {
        add("active sessions: " + state, seen->contains(state) ? seen->at(state) : 0, simulated, kNegligibleSessions);
      }
    }
  }
  return figures;
}

}  // namespace xactsim::app

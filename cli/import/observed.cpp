#include "xactsim/cli/import/observed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "xactsim/cli/text/table.hpp"
#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {
namespace {

/// A scenario made from counters is a sketch, so only a larger difference than this counts against it.
constexpr double kAgreementFactor = 2;
constexpr double kNegligibleRate = 10;
constexpr double kNegligibleSessions = 0.5;

std::vector<std::string> observable_slrus() {
  std::vector<std::string> names;
  for (std::size_t kind = 0; kind < postgres::kSlruCount; ++kind) {
    names.emplace_back(name_of(static_cast<postgres::SlruKind>(kind)));
  }
  return names;
}

/// As a sampler of pg_stat_activity would find them: whoever is in a statement and in no wait is on CPU.
std::map<std::string, double> simulated_sessions(const workload::ServerResult& server, int version, double measured_s) {
  std::map<std::string, double> sessions;
  for (std::size_t at = 0; at < postgres::kWaitEventCount; ++at) {
    if (const auto event = static_cast<postgres::WaitEvent>(at); event != postgres::WaitEvent::client_read) {
      sessions[std::string{name_of(event, version)}] += server.stats.wait_s.at(at) / measured_s;
    }
  }
  return sessions;
}

double simulated_cpu_sessions(const workload::ServerResult& server, double measured_s) {
  double cpu_s = -server.stats.cpu_s.at(static_cast<std::size_t>(machine::Symbol::client));
  for (const double seconds : server.stats.cpu_s) {
    cpu_s += seconds;
  }
  return cpu_s / measured_s;
}

}  // namespace

void check_observed(const Json& block) {
  block.allow_keys({"server", "tps", "xids_per_s", "multixacts_per_s", "slru", "active_sessions"});
  block["slru"].allow_keys(observable_slrus());
  const auto check_rates = [](const Json& object) {
    for (const Json::Member& member : object.members()) {
      member.value.as_number(0);
    }
  };
  for (const auto& [key, value] : block.members()) {
    if (key == "server") {
      value.as_choice({"primary", "standby"});
    } else if (key == "active_sessions") {
      check_rates(value);
    } else if (key != "slru") {
      value.as_number(0);
    }
  }
  for (const Json::Member& slru : block["slru"].members()) {
    slru.value.allow_keys({"blks_hit_per_s", "blks_read_per_s"});
    check_rates(slru.value);
  }
}

Json observed_beside_simulated(const Scenario& scenario, const workload::Result& result) {
  const Json& block = scenario.document["observed"];
  if (block.members().empty() || result.measured_s <= 0) {
    return {};
  }
  Json rows = Json::array();
  const auto add = [&](const std::string& measure, const Json& seen, double simulated, double negligible) {
    if (!seen.is_null()) {
      const auto [less, more] = std::minmax({seen.as_number(), simulated});
      rows.push_back(Json::object({{"measure", measure},
                                   {"observed", seen.as_number()},
                                   {"simulated", simulated},
                                   {"agrees", more <= kAgreementFactor * less + negligible}}));
    }
  };
  const auto add_rate = [&](const std::string& measure, const Json& seen, std::int64_t count) {
    add(measure + " per second", seen, static_cast<double>(count) / result.measured_s, kNegligibleRate);
  };
  const bool on_standby = lower_case(block["server"].text()) == "standby";
  std::int64_t transactions = 0;
  for (std::size_t group = 0; group < result.groups.size(); ++group) {
    const bool here = (scenario.experiment.groups[group].server == workload::Target::kStandby) == on_standby;
    transactions += here ? result.groups[group].throughput.transactions : 0;
  }
  const postgres::ServerStats& primary = result.servers.front().stats;
  const workload::ServerResult& server = on_standby ? result.servers.back() : result.servers.front();
  add_rate("transactions", block["tps"], transactions);
  add_rate("xids", block["xids_per_s"], primary.top_xids + primary.subxids);
  add_rate("multixacts", block["multixacts_per_s"], primary.multixacts);
  const std::vector<std::string> slrus = observable_slrus();
  for (std::size_t kind = 0; kind < slrus.size(); ++kind) {
    add_rate(slrus[kind] + " SLRU hits", block["slru"][slrus[kind]]["blks_hit_per_s"],
             server.stats.slru.at(kind).blks_hit);
    add_rate(slrus[kind] + " SLRU reads", block["slru"][slrus[kind]]["blks_read_per_s"],
             server.stats.slru.at(kind).blks_read);
  }
  if (const Json& seen = block["active_sessions"]; !seen.is_null()) {
    std::map<std::string, double> sessions =
        simulated_sessions(server, scenario.experiment.cluster.primary.version, result.measured_s);
    sessions["CPU"] = simulated_cpu_sessions(server, result.measured_s);
    for (const Json::Member& member : seen.members()) {
      sessions.try_emplace(member.key, 0);
    }
    for (const auto& [state, simulated] : sessions) {
      if (!seen[state].is_null() || simulated >= 0.01) {
        add("active sessions: " + state, seen[state].is_null() ? Json{0} : seen[state], simulated, kNegligibleSessions);
      }
    }
  }
  return rows;
}

std::string observed_text(const Json& comparison) {
  if (comparison.items().empty()) {
    return "";
  }
  const auto number = [](const Json& value) {
    return fmt::format("{:.{}f}", value.as_number(), value.as_number() < 100 ? 2 : 0);
  };
  std::vector<Row> rows{{"measure", "observed", "simulated", ""}};
  for (const Json& row : comparison.items()) {
    rows.push_back({printable(row["measure"].text()), number(row["observed"]), number(row["simulated"]),
                    row["agrees"].as_bool() ? "" : "differs"});
  }
  return "observed beside simulated:\n" + text_table(rows, "  ");
}

}  // namespace xactsim::cli

#include "xactsim/app/report/result_json.hpp"

#include <algorithm>

#include "xactsim/app/findings/evidence.hpp"
#include "xactsim/app/findings/model_error.hpp"
#include "xactsim/app/report/diagnosis_output.hpp"
#include "xactsim/app/report/sampling_json.hpp"
#include "xactsim/app/report/server_json.hpp"
#include "xactsim/app/report/upkeep_output.hpp"
#include "xactsim/app/scenario/keys.hpp"
#include "xactsim/app/scenario/settings.hpp"
#include "xactsim/app/scenario/sharing.hpp"
#include "xactsim/app/scenario/stored.hpp"
#include "xactsim/app/text/resources.hpp"
#include "xactsim/workload/simulate.hpp"

namespace xactsim::app {
namespace {

Json latency_json(const std::optional<workload::LatencyMs>& latency) {
  using workload::LatencyMs;
  const auto part = [&](double LatencyMs::*member) { return latency ? Json{(*latency).*member} : Json{}; };
  return Json::object({{"mean", part(&LatencyMs::mean)},
                       {"stddev", part(&LatencyMs::stddev)},
                       {"p50", part(&LatencyMs::p50)},
                       {"p95", part(&LatencyMs::p95)},
                       {"p99", part(&LatencyMs::p99)},
                       {"max", part(&LatencyMs::max)}});
}

Json with_throughput(Json json, const workload::Throughput& throughput) {
  json.set("transactions", throughput.transactions);
  json.set("failed", throughput.failed);
  json.set("tps", throughput.tps);
  json.set("latency_ms", latency_json(throughput.latency_ms));
  return json;
}

Json script_json(const workload::ScriptResult& script) {
  Json json = with_throughput(Json::object({{"file", script.file}, {"weight", script.weight}}), script.throughput);
  json.set("peak_cached_subxids", script.subxids.peak_cached);
  json.set("peak_assigned_subxids", script.subxids.peak_assigned);
  Json& statements = json.set("statements", Json::array());
  for (const workload::StatementResult& statement : script.statements) {
    if (statement.calls > 0) {
      statements.push_back(Json::object({{"line", statement.line},
                                         {"text", statement.text},
                                         {"calls", statement.calls},
                                         {"total_s", statement.total_s},
                                         {"row_wait_s", statement.row_wait_s}}));
    }
  }
  return json;
}

Json group_json(const workload::GroupResult& group, const ModelError& error) {
  Json json = with_throughput(Json::object({{"clients", group.clients}, {"set_up", group.set_up}}), group.throughput);
  const double tps = group.throughput.tps;
  json.set("tps_range", Json::array({tps * error.in_all.low, tps * error.in_all.high}));
  json.set("tps_error", Json::array({error.at_known_speed.low, error.at_known_speed.high}));
  if (const std::optional<workload::Drift>& drift = group.drift) {
    json.set("trend", Json::object({{"figure", drift->figure == workload::Drift::Figure::tps ? "tps" : "latency_ms"},
                                    {"first_half", drift->first_half},
                                    {"second_half", drift->second_half}}));
  }
  Json& failures = json.set("failures", Json::object());
  for (const auto& [cause, count] : group.failures) {
    failures.set(cause, count);
  }
  json.set("retried", group.retried);
  json.set("retries", group.retries);
  json.set("caught_errors", group.caught_errors);
  json.set("skipped", group.skipped);
  json.set("late", group.late);
  json.set("aborted_clients", group.aborted_clients);
  if (group.refused_connections > 0) {
    json.set("refused_connections", group.refused_connections);
  }
  if (group.schedule_lag_ms) {
    json.set("schedule_lag_ms", latency_json(group.schedule_lag_ms));
  }
  if (group.pool_wait_ms) {
    json.set("pool_wait_ms", latency_json(group.pool_wait_ms));
  }
  Json& scripts = json.set("scripts", Json::array());
  for (const workload::ScriptResult& script : group.scripts) {
    scripts.push_back(script_json(script));
  }
  return json;
}

Json timeline_json(const workload::Result& result, const postgres::ClusterConfig& cluster) {
  Json timeline = Json::array();
  for (const workload::Interval& interval : result.timeline) {
    Json& step = timeline.push_back(Json::object({{"time_s", interval.time_s}, {"length_s", interval.length_s}}));
    Json& groups = step.set("groups", Json::object());
    for (std::size_t group = 0; group < interval.groups.size(); ++group) {
      groups.set(result.groups[group].name, with_throughput({}, interval.groups[group]));
    }
    Json& servers = step.set("servers", Json::object());
    for (const workload::ServerResult& server : interval.servers) {
      servers.set(server.name,
                  without_guesses(activity_json(server, config_of(server, cluster), false), server, cluster, result));
    }
    step.set("xid_range", interval.xid_range);
    add_upkeep(step, cluster.primary, result, interval);
  }
  return timeline;
}

/// What it takes to repeat the run and to judge it.
void add_provenance(Json& json, const Scenario& scenario) {
  const postgres::ServerConfig& primary = scenario.experiment.cluster.primary;
  Json used = Json::object();
  for (const std::string& name : scenario.settings_used) {
    used.set(name, scenario.document["postgres"]["settings"][name]);
  }
  json.set("settings", Json::object({{"used", used},
                                     {"unused", Json::array_of(scenario.settings_unused)},
                                     {"in_force", settings_json(primary.settings, primary.version)}}));
  json.set("overrides", scenario.changes);
  json.set("given", given_keys(scenario));
  json.set("machine_profile", costs_json(scenario.costs));
  json.set("files", shared_files(scenario));
}

}  // namespace

Json costs_json(const std::vector<CostInForce>& costs) {
  Json json = Json::object();
  for (const CostInForce& cost : costs) {
    json.set(
        cost.name,
        Json::object({{"value", cost.value}, {"unit", cost.unit}, {"basis", cost.basis}, {"source", cost.source}}));
  }
  return json;
}

Json result_json(const Scenario& scenario, const workload::Result& result, const Diagnosis& diagnosis) {
  const postgres::ClusterConfig& cluster = scenario.experiment.cluster;
  Json json = Json::object({{"format", kFormat},
                            {"xactsim_version", program_version()},
                            {"model_version", workload::kModelVersion},
                            {"scenario", scenario.document},
                            {"measured_s", result.measured_s},
                            {"warmup_s", result.warmup_s},
                            {"steady", result.steady}});
  if (result.partial) {
    json.set("partial", true);
  }
  Json& groups = json.set("groups", Json::object());
  for (std::size_t index = 0; index < result.groups.size(); ++index) {
    groups.set(result.groups[index].name, group_json(result.groups[index], model_error_of(scenario, result, index)));
  }
  Json& servers = json.set("servers", Json::object());
  for (const workload::ServerResult& server : result.servers) {
    const postgres::ServerConfig& config = config_of(server, cluster);
    servers.set(server.name, without_guesses(server_json(server, config), server, cluster, result))
        .set("hottest_lwlocks", hottest_lwlocks_json(server, config, result.measured_s));
  }
  add_upkeep(json, cluster.primary, result);
  json.set("timeline", timeline_json(result, cluster));
  json.set("sampling", sampling_json(result, cluster));
  json.set("skipped_writes", result.skipped_writes);
  if (!result.why_not_sampled.empty()) {
    json.set("why_not_sampled", result.why_not_sampled);
  }
  json.set("harm", name_of(diagnosis.harm));
  json.set("verdict", name_of(diagnosis.verdict));
  json.set("findings", findings_json(diagnosis.findings));
  if (const Json& given = scenario.document["observed"]; !given.is_null()) {
    json.set("observed", given.members().empty() ? Json{} : observed_json(diagnosis.observed));
  }
  json.set("events", result.events);
  Json& warnings = json.set("warnings", Json::array_of(scenario.warnings));
  for (const std::string& warning : result.warnings) {
    warnings.push_back(warning);
  }
  add_provenance(json, scenario);
  return json;
}

}  // namespace xactsim::app

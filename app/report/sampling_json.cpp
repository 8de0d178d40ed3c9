#include "xactsim/app/report/sampling_json.hpp"

#include "xactsim/app/findings/evidence.hpp"
#include "xactsim/app/report/server_json.hpp"

namespace xactsim::app {
namespace {

using workload::SampledIntervals;

Json range_json(const SampledIntervals::Range& range) { return Json::array_of(std::vector{range.low, range.high}); }

Json times_json(const std::optional<SampledIntervals::Times>& times) {
  if (!times) {
    return {};
  }
  return Json::object({{"mean", range_json(times->mean)},
                       {"stddev", range_json(times->stddev)},
                       {"p50", range_json(times->p50)},
                       {"p95", range_json(times->p95)},
                       {"p99", range_json(times->p99)}});
}

Json intervals_json(const SampledIntervals& intervals) {
  Json json = Json::object({{"tps", range_json(intervals.tps)}, {"latency_ms", times_json(intervals.latency_ms)}});
  if (intervals.schedule_lag_ms) {
    json.set("schedule_lag_ms", times_json(intervals.schedule_lag_ms));
  }
  if (intervals.pool_wait_ms) {
    json.set("pool_wait_ms", times_json(intervals.pool_wait_ms));
  }
  Json& scripts = json.set("scripts", Json::array());
  for (const SampledIntervals::Script& script : intervals.scripts) {
    scripts.push_back(Json::object({{"tps", range_json(script.tps)}, {"latency_ms", times_json(script.latency_ms)}}));
  }
  Json& steps = json.set("timeline_tps", Json::array());
  for (const SampledIntervals::Range& step : intervals.timeline_tps) {
    steps.push_back(range_json(step));
  }
  return json;
}

}  // namespace

Json sampling_json(const workload::Result& result, const postgres::ClusterConfig& cluster) {
  const std::optional<workload::SamplingReport>& sampling = result.sampling;
  if (!sampling) {
    return {};
  }
  Json groups = Json::object();
  for (std::size_t group = 0; group < sampling->intervals.size(); ++group) {
    groups.set(result.groups[group].name, intervals_json(sampling->intervals[group]));
  }
  Json servers = Json::object();
  for (std::size_t index = 0; index < sampling->server_intervals.size(); ++index) {
    const workload::ServerResult& server = result.servers[index];
    const postgres::ServerConfig& config = config_of(server, cluster);
    servers.set(server.name, without_guesses(server_intervals_json(server, sampling->server_intervals[index], config),
                                             server, cluster, result));
  }
  return Json::object({{"windows", sampling->windows},
                       {"detailed_s", sampling->detailed_s},
                       {"extrapolated_groups", Json::array_of(sampling->extrapolated_groups)},
                       {"intervals", groups},
                       {"server_intervals", servers}});
}

}  // namespace xactsim::app

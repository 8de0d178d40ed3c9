// A server's part of a result.
#pragma once

#include "xactsim/app/text/json.hpp"
#include "xactsim/postgres/config.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

Json server_json(const workload::ServerResult& server, const postgres::ServerConfig& config);
/// The part of that which each step of the timeline has too.
Json activity_json(const workload::ServerResult& server, const postgres::ServerConfig& config, bool whole_run);
/// By tranche, the lock that took the most of its time in a run of `seconds`.
Json hottest_lwlocks_json(const workload::ServerResult& server, const postgres::ServerConfig& config, double seconds);
/// Takes out of either, or out of their intervals, the figures that the run's sampling can't estimate.
Json without_guesses(Json server, const workload::ServerResult& whose, const postgres::ClusterConfig& cluster,
                     const workload::Result& result);
/// The figures of `server_json` that are estimates, each as its interval.
Json server_intervals_json(workload::ServerResult server, const workload::ServerIntervals& intervals,
                           const postgres::ServerConfig& config);

}  // namespace xactsim::app

#pragma once

#include <string>

#include "xactsim/app/text/json.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

/// A summary like pgbench's for each group, then each server's wait events, pg_stat_slru and profile.
std::string result_text(const Json& result);

/// A line for each group, like those of pgbench's --progress.
std::string progress_text(const workload::Interval& interval);

/// Each statement's mean latency, like pgbench's --report-per-command.
std::string statements_text(const Json& result);

}  // namespace xactsim::app

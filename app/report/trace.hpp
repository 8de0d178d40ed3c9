// A run's trace window in the Trace Event format, which Perfetto opens.
#pragma once

#include <string>

#include "xactsim/workload/result.hpp"

namespace xactsim::app {

/// Each group is a process and each connection a thread, on which waits nest within statements.
std::string trace_json(const workload::Result& result);

}  // namespace xactsim::app

// The names from tally/ that the clients and the driver count with.
#pragma once

#include "xactsim/tally/tally.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::workload {

using tally::GroupTally;
using tally::ScriptTally;
using tally::Span;

}  // namespace xactsim::workload

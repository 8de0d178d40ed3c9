// A scenario's servers: `machine`, `postgres`, `strategy` and `standby`.
#pragma once

#include "xactsim/app/scenario/scenario.hpp"

namespace xactsim::app {

/// Sets the experiment's cluster from `scenario.document`, and fills those keys of it in.
/// The groups must have been read, since one of them may imply a standby.
void read_cluster(Scenario& scenario);

}  // namespace xactsim::app

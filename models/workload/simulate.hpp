// The entry point of the models: one experiment in, one result out.
#pragma once

#include "xactsim/workload/experiment.hpp"
#include "xactsim/workload/monitor.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::workload {

/// Runs the experiment. The same experiment gives the same result, and any number may run on separate threads.
/// Throws sim::InputError for a script or schema that cannot run, and for a run that cannot end.
Result simulate(const Experiment& experiment);

/// Raised whenever a change gives some experiment another result, so that results of two models are never mixed.
inline constexpr int kModelVersion = 4;

}  // namespace xactsim::workload

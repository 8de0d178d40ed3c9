// Finds the warm-up and the length of a run whose duration is "auto".
//
// The run is measured in stretches, each as long as all that came before it. One that will not do becomes warm-up.
#pragma once

#include <optional>

#include "xactsim/workload/driver/steadiness.hpp"

namespace xactsim::workload {

/// Call both at the moment when the stretch would begin. `since_zero` is all that has run since time zero.
sim::Duration first_stretch(Testbed& testbed, const Span& since_zero);
/// Empty if the `last` one will do, or a longer one can't be afforded.
std::optional<sim::Duration> next_stretch(Testbed& testbed, const Span& since_zero, const Span& last,
                                          const Course& course);

}  // namespace xactsim::workload

// What happened in a sampled stretch of time, going by its window.
#pragma once

#include <optional>
#include <span>

#include "xactsim/workload/driver/testbed.hpp"

namespace xactsim::workload {

/// `whole` includes `window`. `parked_tps` has the throughput of each group that was parked; the others' counts are
/// exact. `lately` is what each did in the last stretches of full detail.
Span estimate_span(const std::deque<ClientGroup>& groups, const Span& whole, const Span& window,
                   std::span<const std::optional<double>> parked_tps, std::span<const GroupTally> lately);

}  // namespace xactsim::workload

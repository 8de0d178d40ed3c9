// What happened in a sampled stretch of time, going by its window.
#pragma once

#include <optional>
#include <span>

#include "xactsim/sampling/group.hpp"
#include "xactsim/tally/tally.hpp"

namespace xactsim::sampling {

/// `whole` includes `window`. `parked_tps` has the throughput of each group that was parked; the others' counts are
/// exact. `lately` is what each did in the last stretches of full detail.
tally::Span estimate_span(std::span<const Group> groups, const tally::Span& whole, const tally::Span& window,
                          std::span<const std::optional<double>> parked_tps, std::span<const tally::GroupTally> lately);

}  // namespace xactsim::sampling

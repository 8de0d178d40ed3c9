// What happened in a sampled stretch of time, going by its window.
#pragma once

#include <optional>
#include <span>

#include "xactsim/sampling/load.hpp"
#include "xactsim/tally/tally.hpp"

namespace xactsim::sampling {

/// `whole` includes `window`. `loads` has how each group spent the time, and the throughput of those that were parked;
/// the others' counts are exact. `lately` is what each did in the last stretches of full detail.
tally::Span estimate_span(std::span<const Group> groups, const tally::Span& whole, const tally::Span& window,
                          std::span<const Load> loads, std::span<const tally::GroupTally> lately);

}  // namespace xactsim::sampling

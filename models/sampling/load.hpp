// What the windows so far say of one group's load.
#pragma once

#include "xactsim/sampling/group.hpp"
#include "xactsim/tally/tally.hpp"

namespace xactsim::sampling {

/// Without this many transactions in a window, a group that is mostly idle is too thinly sampled to extrapolate.
inline constexpr double kLeastCountToPark = 100;
inline constexpr double kLeastCountToPace = 20;

struct Load {
  Pacing pacing;
  double tps = 0;            ///< Averaged over recent windows, as far as they agree.
  double growth = 1;         ///< Of `tps`, from one window to the next.
  sim::Duration window{};    ///< How long a window must be to measure it.
  double needed_tps = 0;     ///< What a parked writer must really run.
  bool is_measured = false;  ///< The window held enough of its transactions to stand for the time around it.
  bool must_park = false;    ///< It is a writer for which the windows have grown.
  bool keeps_rate = false;   ///< Then `tps` is that rate.
  bool is_at_limit = false;  ///< It has a rate, and hardly keeps it or not at all.
  bool stalled = false;      ///< It is blocked or in a long statement, and no window could measure its pace.
};

/// What a window showed of a group, and what the policy allows it.
struct Sighting {
  const tally::GroupTally& tally;
  const tally::GroupTally& lately;  ///< With the earlier windows, fading.
  sim::Duration length;
  bool follows_on = false;  ///< The window before saw the same load, so the two can be averaged.
  bool skips_writes = false;
  sim::Duration light_writer_window{};  ///< What it would take to measure the group, if it is a light writer.
  bool has_hazard = false;
  double least_count = kLeastCountToPark;
};

Load next_load(const Group& group, const Load& before, const Sighting& seen);

inline sim::Duration times(sim::Duration span, double factor) {
  return sim::from_seconds(sim::to_seconds(span) * factor);
}

}  // namespace xactsim::sampling

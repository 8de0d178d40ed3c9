// Which parts of a script may go differently from one pass to the next.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "xactsim/workload/pgbench/script.hpp"

namespace xactsim::workload::pgbench {

struct Variation {
  /// By instruction: whether it runs in some passes only, or more often in some.
  std::vector<bool> is_conditional;
  /// Within a loop, so that a pass may be far longer than the usual one without running any other command.
  bool varies_in_length = false;
};

/// One for each of the scripts, which share their variables. `captured` are those that SQL sets.
std::vector<Variation> variations_of(std::span<const Script* const> scripts, std::set<Slot> captured);

}  // namespace xactsim::workload::pgbench

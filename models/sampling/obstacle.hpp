#pragma once

#include <cstdint>
#include <string>

namespace xactsim::sampling {

/// Why time, or at least writes, must be simulated in full.
struct Obstacle {
  enum class Kind : std::uint8_t {
    changes_often,
    outlasts_window,
    uneven,
    rare_script,
    rare_branch,
    deadlocks,
    may_fail,
    serializable,
    may_be_refused,
    holds_locks,
    near_time_limit,
    failures,
    near_highest_rate,
    writes_needed,
    sampling_off,
    standby,
    drifting_column,
    old_xids,
    unseen_growth,
  };

  Kind kind;
  std::string subject{};  ///< The group, column or table concerned.

  /// A clause about the run, to follow "because".
  [[nodiscard]] std::string text() const;
};

}  // namespace xactsim::sampling

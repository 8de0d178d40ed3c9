// The values that `cliff` tries for a key.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "xactsim/app/scenario/scenario.hpp"

namespace xactsim::app {

struct CliffRange {
  std::string key;
  std::optional<double> today;  ///< The scenario's own value, if it has one.
  std::vector<double> grid;     ///< Ascending.
  double unit = 1;              ///< The finest step that makes sense.
  bool is_time = false;         ///< The values are seconds.

  /// A value as --set takes it.
  [[nodiscard]] Json setting(double value) const;
};

/// Reads KEY, KEY=FROM:TO, or whatever sweep's --vary takes. A bare key gets a range around today's value.
CliffRange cliff_range(const Scenario& scenario, const std::string& vary);

}  // namespace xactsim::app

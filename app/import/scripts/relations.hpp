// Counts how the values of a shape's transactions relate: equal, a fixed distance apart, or in order.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "xactsim/app/import/scripts/outline.hpp"

namespace xactsim::app::logs {

/// For a place's first values, or for its others. Each map is by an earlier place.
struct Votes {
  std::size_t values = 0;
  std::map<std::size_t, std::size_t> equals;  ///< Its latest value.
  std::map<std::size_t, std::size_t> among;   ///< Any of its values.
  std::map<std::size_t, std::pair<double, std::size_t>> offset;
  std::map<std::size_t, std::array<std::size_t, 2>> order;  ///< How often below and above its latest value.
};

using Relations = std::vector<std::array<Votes, 2>>;

/// Lays out the steps, loops and places of `outline.shape`, fills in what was logged, and leaves the rules open.
Relations lay_out(Outline& outline, const Evidence& evidence);

}  // namespace xactsim::app::logs

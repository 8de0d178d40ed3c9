// Finds the loops in a transaction, so that those which differ only in a loop's length are alike.
#pragma once

#include <compare>
#include <cstdint>
#include <set>
#include <vector>

namespace xactsim::app::logs {

/// The steps from `first` to `last` may run again.
struct Loop {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  bool holds(std::size_t step) const { return first <= step && step <= last; }
  bool operator==(const Loop&) const = default;
  /// In the order in which a script opens them.
  bool operator<(const Loop& other) const { return first != other.first ? first < other.first : last > other.last; }
};

struct Folded {
  std::vector<std::uint32_t> steps;  ///< The items, with each loop's written once.
  std::vector<std::uint32_t> path;   ///< For each item, its step.
  std::set<Loop> loops;
};

Folded fold_loops(const std::vector<std::uint32_t>& items);
/// Every item is a step of its own.
Folded unfolded(const std::vector<std::uint32_t>& items);

/// Whether any two are apart, or one is within the other.
bool loops_nest(const std::set<Loop>& loops);

}  // namespace xactsim::app::logs

#include "xactsim/app/import/logs/loops.hpp"

#include <algorithm>
#include <numeric>

namespace xactsim::app::logs {
namespace {

constexpr std::uint32_t kLongestLoopBody = 64;

/// The length of the shortest run at the end of `steps` that repeats the one before it, or 0.
std::uint32_t repeated_tail(const std::vector<std::uint32_t>& steps) {
  for (std::uint32_t length = 1; length <= kLongestLoopBody && length <= steps.size() / 2; ++length) {
    if (std::equal(steps.rbegin(), steps.rbegin() + length, steps.rbegin() + length)) {
      return length;
    }
  }
  return 0;
}

}  // namespace

Folded unfolded(const std::vector<std::uint32_t>& items) {
  Folded folded{items, items};
  std::iota(folded.path.begin(), folded.path.end(), 0);
  return folded;
}

Folded fold_loops(const std::vector<std::uint32_t>& items) {
  Folded folded;
  std::vector<std::size_t> entered;  // For each step, where the path first reaches it.
  for (const std::uint32_t item : items) {
    entered.push_back(folded.path.size());
    folded.path.push_back(static_cast<std::uint32_t>(folded.steps.size()));
    folded.steps.push_back(item);
    if (const std::uint32_t length = repeated_tail(folded.steps)) {
      const std::size_t kept = folded.steps.size() - length;
      for (std::size_t at = entered[kept]; at < folded.path.size(); ++at) {
        folded.path[at] -= folded.path[at] >= kept ? length : 0;
      }
      folded.steps.resize(kept);
      entered.resize(kept);
    }
  }
  for (std::size_t at = 1; at < items.size(); ++at) {
    if (folded.path[at] > folded.path[at - 1] + 1) {
      return unfolded(items);
    }
    if (folded.path[at] <= folded.path[at - 1]) {
      folded.loops.insert({folded.path[at], folded.path[at - 1]});
    }
  }
  return loops_nest(folded.loops) ? folded : unfolded(items);
}

bool loops_nest(const std::set<Loop>& loops) {
  std::vector<Loop> open;
  for (const Loop& loop : loops) {
    std::erase_if(open, [&](const Loop& outer) { return outer.last < loop.first; });
    if (!open.empty() && open.back().last < loop.last) {
      return false;
    }
    open.push_back(loop);
  }
  return true;
}

}  // namespace xactsim::app::logs

#include "xactsim/postgres/leaps.hpp"

#include <algorithm>
#include <cmath>

namespace xactsim::postgres {

void Leaps::add(std::uint64_t next, double count) {
  if (const std::int64_t so_far = std::llround(total_ += count); so_far > before(next)) {
    leaps_.push_back({next, so_far});
  }
}

std::int64_t Leaps::before(std::uint64_t id) const {
  const auto later = std::ranges::upper_bound(leaps_, id, {}, &Leap::next);
  return later == leaps_.begin() ? 0 : std::prev(later)->so_far;
}

std::uint64_t Leaps::id_at(XidPosition position) const {
  const auto later = std::ranges::upper_bound(
      leaps_, position.value, {}, [](const Leap& leap) { return static_cast<std::int64_t>(leap.next) + leap.so_far; });
  const std::int64_t skipped = later == leaps_.begin() ? 0 : std::prev(later)->so_far;
  const auto id = static_cast<std::uint64_t>(std::max<std::int64_t>(position.value - skipped, 0));
  return later == leaps_.end() ? id : std::min(id, later->next);
}

}  // namespace xactsim::postgres

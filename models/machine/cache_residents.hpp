#pragma once

#include <cstddef>
#include <limits>
#include <vector>

#include "xactsim/sim/random.hpp"

namespace xactsim::machine {

/// Which processes still have their private memory in the CPU's caches. A newcomer evicts one at random, so misses
/// begin when more processes take turns than there are places, and are nearly certain at three times as many.
class CacheResidents {
 public:
  /// Where a process was last put. It is a resident for as long as the place still points back to this.
  struct Place {
    std::size_t index = std::numeric_limits<std::size_t>::max();
  };

  explicit CacheResidents(std::size_t places) : places_{places} {}

  /// Makes the owner of `place` a resident. True if that evicted another, which is when it has to refill the caches.
  bool admit(Place& place, sim::Random& random) {
    if (place.index < residents_.size() && residents_[place.index] == &place) {
      return false;
    }
    if (residents_.size() < places_) {
      place.index = residents_.size();
      residents_.push_back(&place);
      return false;
    }
    place.index = static_cast<std::size_t>(random.uniform() * static_cast<double>(places_));
    residents_[place.index] = &place;
    return true;
  }

 private:
  std::size_t places_;
  std::vector<const Place*> residents_;  ///< Only ever compared, so a process may end without leaving.
};

}  // namespace xactsim::machine

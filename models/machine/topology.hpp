#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <vector>

#include "xactsim/machine/costs.hpp"

namespace xactsim::machine {

/// How far a cache line has to go between two cores. Threads of one core share their copy.
enum class Distance : std::uint8_t { same_cache, same_socket, other_socket };

/// On a machine with more cores than this has bits, neighbouring cores share a bit.
using CoreSet = std::bitset<256>;

/// Which cores share an outer cache, and which a socket.
class Topology {
 public:
  explicit Topology(const MachineConfig& config);

  int caches() const { return static_cast<int>(caches_.size()); }
  std::size_t bit_of(int core) const { return places_[core].bit; }

  Distance between(int core, int other) const {
    const Place& here = places_[core];
    const Place& there = places_[other];
    return here.cache == there.cache     ? Distance::same_cache
           : here.socket == there.socket ? Distance::same_socket
                                         : Distance::other_socket;
  }
  Distance to_nearest(int core, const CoreSet& others) const {
    const Place& here = places_[core];
    return (others & caches_[here.cache]).any()     ? Distance::same_cache
           : (others & sockets_[here.socket]).any() ? Distance::same_socket
                                                    : Distance::other_socket;
  }
  Distance to_farthest(int core, const CoreSet& others) const {
    const Place& here = places_[core];
    return (others & ~sockets_[here.socket]).any() ? Distance::other_socket
           : (others & ~caches_[here.cache]).any() ? Distance::same_socket
                                                   : Distance::same_cache;
  }

 private:
  struct Place {
    std::uint16_t bit;
    std::uint16_t cache;
    std::uint16_t socket;
  };

  std::vector<Place> places_;
  std::vector<CoreSet> caches_;
  std::vector<CoreSet> sockets_;
};

}  // namespace xactsim::machine

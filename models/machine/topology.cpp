#include "xactsim/machine/topology.hpp"

namespace xactsim::machine {

Topology::Topology(const MachineConfig& config) : sockets_(config.sockets) {
  const int bits = std::min(config.cores, CoreSet::kBits);
  int in_cache = 0;
  for (int core = 0; core < config.cores; ++core) {
    const int socket = core * config.sockets / config.cores;
    if (core == 0 || socket != places_.back().socket || in_cache == config.cores_per_cache) {
      caches_.emplace_back();
      in_cache = 0;
    }
    ++in_cache;
    const Place place{static_cast<std::uint16_t>(core * bits / config.cores),
                      static_cast<std::uint16_t>(caches_.size() - 1), static_cast<std::uint16_t>(socket)};
    places_.push_back(place);
    caches_.back().add(place.bit);
    sockets_[socket].add(place.bit);
  }
}

}  // namespace xactsim::machine

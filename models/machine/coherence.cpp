#include "xactsim/machine/coherence.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace xactsim::machine {
namespace {

/// By then the word is bound to have come back to the expected value.
constexpr int kMostTurns = 8;

}  // namespace

Coherence::Coherence(const MachineConfig& config, sim::Random& random)
    : topology_{config},
      keep_chance_{config.cas_retry == CasRetry::requeue ? 0 : config.costs[Cost::cas_keeps_line]},
      random_{random} {
  const double transfer_ns = config.costs[Cost::cache_line_transfer];
  const double latency_ns = config.costs[Cost::cache_line_request] + transfer_ns;
  const auto move_of = [](double latency_ns, double transfer_ns) {
    return Move{sim::from_nanoseconds(std::max(latency_ns - transfer_ns, 0.0)), sim::from_nanoseconds(transfer_ns)};
  };
  // Hardware serves the nearer cores of a queue first. That hides the way between caches, and half that between
  // sockets.
  const double far = config.costs[Cost::cross_socket_factor];
  const double far_transfer_ns = transfer_ns * (1 + far) / 2;
  moves_ = {move_of(latency_ns * config.costs[Cost::same_cache_factor], transfer_ns), move_of(latency_ns, transfer_ns),
            move_of(latency_ns * far, far_transfer_ns)};
  typical_transfer_ = sim::from_nanoseconds(std::lerp(far_transfer_ns, transfer_ns, 1.0 / config.sockets));
  const Move& longest = move_over(topology_.between(0, config.cores - 1));
  longest_move_ = longest.request + longest.transfer;
}

sim::Duration Coherence::fetch(CacheLine& line, int core, sim::Instant arrival) const {
  if (is_on_its_way(line, core, arrival)) {
    return sim::Duration::zero();
  }
  const bool is_modified = line.sharers.none();
  const Move& move = move_over(std::min(to_owner(line, core), topology_.to_nearest(core, line.sharers)));
  line.sharers.set(topology_.bit_of(core));
  const sim::Instant if_idle = arrival + move.request + move.transfer;
  // Reads of a clean line overlap, unless they have to take their turns in a queue.
  if (!is_modified && line.free_at <= if_idle) {
    return if_idle - arrival;
  }
  line.free_at = std::max(if_idle, line.free_at + move.transfer);
  return line.free_at - arrival;
}

sim::Duration Coherence::take(CacheLine& line, int core, sim::Instant arrival) const {
  const Move& move = move_over(std::max(to_owner(line, core), topology_.to_farthest(core, line.sharers)));
  line.previous_owner = line.sharers.none() ? line.owner : CacheLine::kNoOwner;
  line.owner = core;
  line.sharers.reset();
  line.request_arrives = arrival + move.request;
  line.free_at = std::max(line.request_arrives, line.free_at) + move.transfer;
  return line.free_at - arrival;
}

sim::Duration Coherence::update(CacheLine& line, int core, sim::Instant arrival, sim::Duration atomic) {
  const sim::Duration backlog = line.free_at - arrival;
  const bool is_contended = backlog > longest_move_ + atomic;
  if (is_exclusive(line, core) && (!is_contended || keeps_line())) {
    return write(line, core, arrival, atomic);
  }
  if (!is_contended) {
    const sim::Duration loading = read(line, core, arrival);
    return loading + write(line, core, arrival + loading, atomic);
  }
  // Others change the word while the load and the first swap go through the queue, and each retry may have to as well.
  int turns = 2;
  while (turns < kMostTurns && !keeps_line()) {
    ++turns;
  }
  line = {.free_at = line.free_at + turns * typical_transfer_ + atomic, .owner = core};
  return turns * (backlog + typical_transfer_) + atomic;
}

}  // namespace xactsim::machine

// A group of clients, as sampling sees and steers it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/sim/time.hpp"

namespace xactsim::sampling {

struct Group {
  std::string name;
  std::vector<std::int64_t> weights{};  ///< Of its scripts.
  std::size_t server = 0;               ///< Its place among a span's servers.
  int clients = 1;
  std::size_t connections = 1;
  std::optional<double> rate{};
  sim::Duration think{};
  bool writes = false;
  bool sleeps = false;
  bool counts_transactions = false;
  bool is_running = true;
};

/// How a group spends the time between two windows of full detail.
struct Pacing {
  bool parked = false;   ///< Its clients wait for the next window.
  sim::Duration pace{};  ///< The mean time that a transaction takes in full detail, less its sleeps; zero if unknown.
  /// While it is parked, it still runs this many transactions a second, uncounted, for what they leave in the tables.
  double trickle_tps = 0;
};

}  // namespace xactsim::sampling

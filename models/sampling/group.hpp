// A group of clients, as sampling sees and steers it.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "xactsim/sim/time.hpp"

namespace xactsim::sampling {

/// What a group's scripts may do, as far as can be told without running them.
struct Conduct {
  /// The tables whose rows it locks or changes. An empty name stands for any.
  std::set<std::string> locked{};
  /// It may hold a row of the first while it waits for one of the second.
  std::set<std::pair<std::string, std::string>> lock_orders{};
  bool locks_tables = false;
  bool sleeps_with_locks = false;
  bool keeps_snapshot = false;
  bool is_serializable = false;
  bool may_be_refused = false;  ///< It connects for each transaction, and max_connections may be reached.
  bool gives_up = false;        ///< A script has a NOWAIT, or sets a timeout.
  bool is_uneven = false;       ///< One pass may do far more than the usual one.
  /// By script and command: those that only some passes send.
  std::vector<std::pair<std::size_t, std::size_t>> conditional_commands{};
  sim::Duration time_limit = sim::Duration::max();  ///< The least time after which a transaction may fail or be late.
  sim::Duration lock_timeout = sim::Duration::max();
};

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
  Conduct conduct{};
  /// How often the rarest of its conditional commands has run in full detail.
  std::int64_t rarest_calls = std::numeric_limits<std::int64_t>::max();
  bool has_overflowed = false;  ///< A subxid cache, or as far as a standby goes.

  [[nodiscard]] bool pauses() const { return rate || sleeps || think > sim::Duration::zero(); }
};

/// How a group spends the time between two windows of full detail.
struct Pacing {
  bool parked = false;   ///< Its clients wait for the next window.
  sim::Duration pace{};  ///< The mean time that a transaction takes in full detail; zero if unknown.
  /// In place of a pace: the mean time that a statement takes there, less sleeps and waits for rows. Its statements are
  /// stretched to that, so that transactions overlap, wait and fail as they would in full detail.
  std::optional<sim::Duration> statement_time{};
  /// While it is parked, it still runs this many transactions a second, uncounted, for what they leave in the tables.
  double trickle_tps = 0;
};

}  // namespace xactsim::sampling

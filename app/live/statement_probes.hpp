// Times statements on a real server. One client sends them one at a time, so nothing is ever contended.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "xactsim/app/live/server/sandbox.hpp"
#include "xactsim/machine/costs.hpp"
#include "xactsim/sim/random.hpp"

namespace xactsim::app::live {

/// A transaction on pgbench's tables, and the costs that it shows once those of the probes before it are known.
struct StatementProbe {
  std::string name;
  bool prepared = false;
  std::vector<std::string> statements;  ///< Each may name a random account, once, as :aid.
  std::vector<machine::Cost> costs;
  bool is_loop = false;  ///< Its time goes to one piece of code, which it repeats.

  /// The same transaction for pgbench.
  std::string script() const;
};

StatementProbe plain_select();
std::vector<StatementProbe> statement_probes();

/// Opens the transaction that idles beside every probe. It has updated pgbench_tellers under nested savepoints.
std::string idle_transaction_sql();

/// How a SELECT slows down when backends take turns and evict each other from the CPU's caches.
struct Crowding {
  double extra_ns = 0;        ///< For a backend that was evicted from every cache.
  double inner_share = 0;     ///< How much of that it pays for the inner one.
  double inner_backends = 0;  ///< As many as can take turns in each.
  double outer_backends = 0;
};

/// How a round trip slows down when the client's own core falls asleep while it waits.
struct DeepIdle {
  double after_ns = 0;
  double wake_ns = 0;
};

/// Visits every probe for a few milliseconds at a time, so that a slow spell of the machine falls on all alike.
class StatementTimer {
 public:
  /// The server must allow this many connections, and one for the idle transaction.
  static constexpr int kConnections = 64;

  StatementTimer(const RealServer& server, std::vector<StatementProbe> probes);

  void run_round();
  /// Has the client wait for ever longer scans, on the server's core and on another.
  void run_round_from(int other_processor);
  /// Times a SELECT with and without `work` being repeated on each of the other processors.
  void run_round_beside(std::span<const int> other_processors, const std::function<void()>& work);

  /// The median time of a probe's transaction, less the client's own CPU time.
  double server_ns(std::size_t probe) const;
  Crowding crowding() const;
  double slowdown_beside_others() const;
  /// What a short round trip takes longer from another core, when each side has to wake the other.
  double wake_ups_ns() const;
  DeepIdle deep_idle() const;

 private:
  void run_transaction(LibpqConnection& connection, const StatementProbe& probe);
  void run_mix();
  double time_in_turns(const StatementProbe& probe, std::size_t connections, std::size_t least_count);
  double time_scan(int rows);

  std::vector<StatementProbe> probes_;
  LibpqConnection idle_;
  std::vector<LibpqConnection> connections_;
  sim::Random random_{1, 0};
  std::vector<std::vector<double>> probe_ns_;
  std::vector<std::vector<double>> crowd_ns_;
  std::vector<double> slowdowns_;
  std::vector<std::vector<double>> scan_ns_;
  std::vector<std::vector<double>> extra_from_afar_ns_;
};

}  // namespace xactsim::app::live

#pragma once

#include <cstdint>
#include <memory>

#include "xactsim/postgres/backend.hpp"
#include "xactsim/postgres/config.hpp"
#include "xactsim/postgres/heap/catalog.hpp"
#include "xactsim/postgres/stats.hpp"
#include "xactsim/postgres/upkeep_status.hpp"
#include "xactsim/sim/simulator.hpp"

namespace xactsim::postgres {

class Autovacuum;
class Observer;
class Recovery;

enum class Role : std::uint8_t { primary, standby };

/// A primary, an optional hot standby, and their background processes, which never run out of events.
/// Call `Simulator::abandon` before destroying anything that a running task refers to; the destructor does.
class Cluster {
 public:
  /// `catalog` and `observer` must outlive the cluster.
  Cluster(sim::Simulator& simulator, const ClusterConfig& config, const Catalog& catalog, std::uint64_t seed,
          Observer* observer = nullptr);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  bool has_standby() const { return standby_ != nullptr; }
  Server& server(Role role) const { return role == Role::primary ? *primary_ : *standby_; }

  /// A new connection. It counts in every scan of the proc array until it disconnects.
  Backend& connect(Role role);
  /// Rolls back, drops session locks and leaves the CPU. The object stays valid.
  static sim::Task<> disconnect(Backend& backend);

  /// Totals since the start, waits still in progress included.
  ServerStats stats(Role role) const;
  ServerStatus status(Role role) const;
  /// Of the primary.
  UpkeepStatus upkeep_status() const;
  /// The largest replay lag since the last call.
  std::int64_t take_max_replay_lag_bytes();

  /// Ends when the standby, if there is one, has replayed all that the primary has logged so far.
  sim::Task<> catch_up_standby();
  bool is_replay_held_up() const;
  /// While no transaction is open: makes `target` the next xid on both servers.
  sim::Task<> skip_xids_to(Xid target);
  /// For the background processes, the standby's startup process among them.
  void set_fast_forward(bool on);

 private:
  sim::Simulator& simulator_;
  std::unique_ptr<Server> primary_;
  std::unique_ptr<Server> standby_;
  std::unique_ptr<Recovery> recovery_;
  std::unique_ptr<Autovacuum> autovacuum_;
};

}  // namespace xactsim::postgres

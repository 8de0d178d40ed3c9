#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "xactsim/postgres/checkpointer.hpp"
#include "xactsim/postgres/cluster.hpp"
#include "xactsim/postgres/heap/buffer.hpp"
#include "xactsim/postgres/heap/shared_buffers.hpp"
#include "xactsim/postgres/lock/lock_manager.hpp"
#include "xactsim/postgres/observer.hpp"
#include "xactsim/postgres/past.hpp"
#include "xactsim/postgres/postmaster.hpp"
#include "xactsim/postgres/standby/replication_slots.hpp"
#include "xactsim/postgres/standby/sync_rep.hpp"
#include "xactsim/postgres/strategy.hpp"
#include "xactsim/postgres/transam/clog.hpp"
#include "xactsim/postgres/transam/commit_ts.hpp"
#include "xactsim/postgres/transam/multixact.hpp"
#include "xactsim/postgres/transam/proc_array.hpp"
#include "xactsim/postgres/transam/wal.hpp"
#include "xactsim/postgres/transam/xid_generator.hpp"
#include "xactsim/postgres/vacuum/wraparound.hpp"

namespace xactsim::postgres {

class PredicateLocks;
class Table;

/// One server's machine and shared memory. A standby is a second one.
class Server {
 public:
  Server(sim::Simulator& simulator, const ClusterConfig& cluster, Role role, const Catalog& catalog, std::uint64_t seed,
         Observer* observer);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  Backend& connect();
  /// A process that is no connection: it has a negative id, and its waits are not counted.
  Backend& add_background_process();
  std::deque<Backend>& backends() { return backends_; }
  std::deque<Backend>& background_processes() { return background_; }

  /// MaxBackends: the connections, and the autovacuum workers, background workers and WAL senders of a default server.
  std::int64_t max_backends() const { return std::max(config.settings.max_connections, proc_array.connections()) + 22; }

  bool has_table(TableId id) const { return id < tables_.size(); }
  Table& table(TableId id) const { return *tables_[id]; }
  TableId new_relation_id() { return next_relation_id_++; }

  Strategy& strategy() const { return *strategy_; }
  /// The same, for a call that the observer is to know of.
  Strategy& strategy(Hook hook) const {
    if (observer != nullptr) {
      observer->hook_called(hook);
    }
    return *strategy_;
  }
  LwLockAlgorithm& lwlock_algorithm(WaitEvent tranche) const {
    return *lwlock_algorithms_[static_cast<std::size_t>(tranche)];
  }

  /// What the design has declared under that name. Each throws std::invalid_argument if there is none.
  sim::Duration declared_cost(std::string_view name) const;
  std::int64_t& declared_counter(std::string_view name);
  WaitEvent declared_tranche(std::string_view name) const;
  SlruKind declared_slru(std::string_view name) const;

  const ServerConfig config;
  const Version& version;
  const Role role;
  const XipSearch xip_search;
  Observer* const observer;  ///< May be null.
  machine::Machine machine;
  ServerStats stats;
  LwLockHeats lwlock_heats;  ///< Since they were last taken.
  Blame unblamed;            ///< For the work that is no statement's.

  XidGenerator xids;
  ProcArray proc_array;
  Clog clog;
  CommitTs commit_ts;
  MultiXactLog multixacts;
  Wal wal;
  LockManager locks;
  std::unique_ptr<PredicateLocks> predicate_locks;  ///< Null until a SERIALIZABLE transaction takes a snapshot.
  BufferTable buffers;
  SharedBuffers shared_buffers;
  Checkpointer checkpointer;
  PageLines page_lines;
  std::vector<TableStats> table_stats;  ///< By table, on a primary.
  Past* past = &Past::none();           ///< Never null.
  Wraparound wraparound;
  Postmaster postmaster{*this};
  SyncRep sync_rep;
  ReplicationSlots slots;
  bool logs_assignments = true;  ///< False if neither its own design nor its standby's needs those records.

 private:
  std::vector<std::unique_ptr<Table>> tables_;
  TableId next_relation_id_;
  std::array<std::shared_ptr<LwLockAlgorithm>, kTrancheCount> lwlock_algorithms_;
  std::unique_ptr<Strategy> strategy_;
  std::deque<Backend> backends_;
  std::deque<Backend> background_;
};

}  // namespace xactsim::postgres

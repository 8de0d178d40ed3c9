#pragma once

#include <deque>
#include <optional>

#include "xactsim/postgres/heap/buffer.hpp"
#include "xactsim/postgres/standby/recovery_locks.hpp"
#include "xactsim/postgres/standby/wal_stream.hpp"
#include "xactsim/postgres/transam/wal.hpp"
#include "xactsim/sim/wait_queue.hpp"

namespace xactsim::postgres {

/// Streaming replication: flushed WAL crosses the network, and the standby's one startup process replays it.
class Recovery final : private WalReceiver {
 public:
  Recovery(Server& primary, Server& standby);

  std::int64_t lag_bytes() const;
  std::int64_t take_max_lag_bytes() { return std::exchange(max_lag_bytes_, lag_bytes()); }
  /// Ends when all that the primary has logged so far is replayed.
  sim::Task<> catch_up();
  /// Whether it waits for a query's snapshot or lock.
  bool is_held_up() const;

 private:
  struct Delivery {
    Lsn up_to;
    sim::Instant at;
  };

  void inserted(WalRecord record) override { unreplayed_.push_back(std::move(record)); }
  void flushed(Lsn lsn) override;
  void deliver(Lsn lsn, sim::Instant arrival);

  sim::Task<> run_startup();
  sim::Task<> run_restartpoints();
  sim::Task<> run_feedback();
  /// Of the record that is being replayed.
  Lsn record_end() const { return unreplayed_.front().end; }
  sim::Instant end_of_patience() const;
  sim::Task<> resolve_conflicts(Xid latest_removed);
  sim::Task<> cancel_lockers(LockTag relation, sim::Instant give_up);
  sim::Task<> lock_for_cleanup(const Pin& pin);

  sim::Task<> redo(const std::monostate& record);
  sim::Task<> redo(const HeapRecord& record);
  sim::Task<> redo(const XactRecord& record);
  sim::Task<> redo(const AssignmentRecord& record);
  sim::Task<> redo(const RunningXactsRecord& record);
  sim::Task<> redo(const StandbyLockRecord& record);
  sim::Task<> redo(const MultiXactRecord& record);
  sim::Task<> redo(const CheckpointRecord& record);
  sim::Task<> redo(const CatalogRecords& record);
  sim::Task<> redo(const AllVisibleRecord& record);
  sim::Task<> redo(const TruncateRecord& record);

  Server& primary_;
  Server& standby_;
  Backend& startup_;
  Backend& checkpointer_;
  RecoveryLocks locks_;
  std::optional<WalStream> stream_;  ///< Only if commits wait for it. Otherwise WAL just takes the network's time.
  std::deque<WalRecord> unreplayed_;
  std::deque<Delivery> deliveries_;
  Lsn replayed_ = 0;
  std::int64_t max_lag_bytes_ = 0;
  bool awaits_wal_ = false;
  sim::WaitQueue progress_;
};

}  // namespace xactsim::postgres

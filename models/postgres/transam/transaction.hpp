#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "xactsim/postgres/config.hpp"
#include "xactsim/postgres/lock/lock_tag.hpp"
#include "xactsim/postgres/table_stats.hpp"
#include "xactsim/postgres/transam/snapshot.hpp"
#include "xactsim/sim/task.hpp"

namespace xactsim::postgres {

class Backend;
struct SerializableXact;

/// How a transaction or subtransaction ended.
struct Outcome {
  Xid xid;
  std::span<const Xid> children;  ///< Its subxids that were not rolled back, ascending.
  bool committed;
  bool is_top;
  Lsn async_lsn = 0;  ///< Of an asynchronous commit's record.

  Xid latest() const { return children.empty() ? xid : children.back(); }
};

/// High-water marks and counts for whoever wants to explain a run. The reader resets them.
struct SubxactMarks {
  std::int64_t live_subxids = 0;      ///< Most not rolled back at once: past the cache's size it overflows.
  std::int64_t assigned_subxids = 0;  ///< Most assigned in one transaction: the 64th overflows a standby.
  std::int64_t overflows = 0;
  std::int64_t assignment_records = 0;
  std::int64_t reported_subxids = 0;  ///< In the first such record. Fewer than a full batch go for logical decoding.
  bool reported_for_decoding = false;
};

/// One backend's transaction stack: the lower half of access/transam/xact.c. BEGIN, savepoint names and aborted
/// blocks are the caller's.
class Transaction {
 public:
  explicit Transaction(Backend& backend) : backend_{backend} {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;

  /// 0 outside a transaction, 1 at its top level.
  int nesting_level() const { return static_cast<int>(levels_.size()); }
  /// Starts in the backend's default modes.
  void start();
  /// Releases open subtransactions first. Under SERIALIZABLE it may throw, and the caller must then abort.
  sim::Task<> commit();
  /// Rolls open subtransactions back first. Does nothing outside a transaction.
  sim::Task<> abort();

  void begin_subtransaction();
  sim::Task<> release_subtransaction();
  sim::Task<> abort_subtransaction();

  Isolation isolation() const { return isolation_; }
  void set_isolation(Isolation isolation) { isolation_ = isolation; }

  /// These assign one if there is none, to the ancestors first.
  sim::Task<Xid> current_xid();
  sim::Task<Xid> top_xid();
  Xid top_xid_if_any() const { return own_xids_.empty() ? kInvalidXid : own_xids_.front(); }
  Xid current_xid_if_any() const { return levels_.empty() ? kInvalidXid : levels_.back(); }
  /// Models TransactionIdIsCurrentTransactionId().
  bool is_own(Xid xid) const {
    return levels_.size() > 1 ? search_open_levels(xid)
                              : !own_xids_.empty() && xid >= own_xids_.front() && has_xid(xid);
  }
  /// The same at no cost.
  bool has_xid(Xid xid) const { return own_filter_[xid % own_filter_.size()] && search_own_xids(xid); }
  /// What `is_own` costs for so many xids that are not.
  void pay_for_other_xids(std::int64_t count) const { pay_for_levels(count * (std::ssize(levels_) - 1)); }
  /// The xid of each open level, from the top down. The innermost may have none yet.
  std::span<const Xid> open_levels() const { return levels_; }
  /// With the backend's id, this is the virtual xid, which every transaction has.
  std::uint64_t local_id() const { return local_id_; }

  CommandId command_id() const { return command_; }
  /// Makes the writes so far visible to later snapshots. Call it between statements.
  void command_counter_increment() { ++command_; }

  /// Models GetTransactionSnapshot(): a new one under READ COMMITTED, else the transaction's first.
  sim::Task<Snapshot> snapshot();
  /// Models GetLatestSnapshot(): always a new one.
  sim::Task<Snapshot> latest_snapshot();
  bool is_transaction_snapshot(const Snapshot& snapshot) const { return &snapshot.data() == transaction_snapshot_; }

  /// A heavyweight lock until this level ends, or with `session` until `unlock`. False only under `WaitPolicy::skip`.
  /// An AccessExclusiveLock on a relation takes an xid and is logged for standbys.
  sim::Task<bool> lock(LockTag tag, LockMode mode, WaitPolicy policy = WaitPolicy::block, bool session = false);
  /// False if no such session lock was held.
  sim::Task<bool> unlock(LockTag tag, LockMode mode);
  /// Tells standbys of one that did not come through `lock`. The innermost level has an xid.
  sim::Task<> log_access_exclusive_lock(LockTag tag);

  /// The WAL calls this for each record.
  void note_wal_record();

  /// Where the innermost level, which has an xid, counts what it does to a table.
  RowCounts& row_counts(TableId table) { return pending_rows_.of(table, levels_.back()); }

  bool is_read_only = false;
  bool is_deferrable = false;
  /// MySerializableXact: set from its first snapshot under SERIALIZABLE, unless that is known to be safe.
  SerializableXact* sxact = nullptr;
  SubxactMarks marks;
  std::vector<RowCounts>* row_tally = nullptr;  ///< By table. If set, ending transactions add their counts to it too.

 private:
  friend class Snapshot;

  bool search_own_xids(Xid xid) const;
  bool search_open_levels(Xid xid) const;
  void pay_for_levels(std::int64_t count) const;
  sim::Task<Xid> assign_xids(std::size_t depth);
  sim::Task<> report_subxid(Xid xid);
  sim::Task<> end_top_level(bool committed);
  sim::Task<> record_end(bool committed);
  sim::Task<bool> lock_for_standbys(LockTag tag, WaitPolicy policy, int level);
  sim::Task<> fill_snapshot(SnapshotData& data);
  SnapshotData& unused_snapshot();
  bool has_snapshot() const;
  void reset_xmin_if_unused();
  void reset();

  Backend& backend_;
  std::vector<Xid> levels_;       ///< Each open level's xid, if it has one.
  std::vector<Xid> own_xids_;     ///< All that were not rolled back, ascending: a level's descendants follow it.
  std::bitset<1024> own_filter_;  ///< Their low bits, which spare the simulator most searches.
  std::vector<Xid> unreported_;
  PendingRowCounts pending_rows_;
  std::int64_t assigned_subxids_ = 0;
  std::uint64_t local_id_ = 0;
  CommandId command_ = 0;
  Isolation isolation_ = Isolation::read_committed;
  bool wrote_wal_ = false;
  bool top_xid_logged_ = false;
  bool has_access_exclusive_lock_ = false;
  std::vector<std::unique_ptr<SnapshotData>> snapshots_;
  SnapshotData* transaction_snapshot_ = nullptr;
};

}  // namespace xactsim::postgres

#include "xactsim/postgres/transam/transaction.hpp"

#include <algorithm>

#include "xactsim/postgres/predicate/predicate_locks.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/postgres/transam/xid_status.hpp"
#include "xactsim/sim/error.hpp"

namespace xactsim::postgres {
namespace {

constexpr std::uint64_t kXactRecordBytes = 34;
constexpr std::uint64_t kXidBytes = 4;

}  // namespace

void Transaction::start() {
  levels_.push_back(kInvalidXid);
  isolation_ = backend_.settings.default_isolation;
  is_read_only = backend_.settings.default_read_only;
  is_deferrable = backend_.settings.default_deferrable;
  ++local_id_;
  backend_.begin_transaction();
  backend_.process().charge_start(Cost::transaction);
}

void Transaction::begin_subtransaction() {
  levels_.push_back(kInvalidXid);
  backend_.blame->most_open_savepoints = std::max(backend_.blame->most_open_savepoints, std::ssize(levels_) - 1);
  backend_.charge(Cost::subxact_start);
  if (backend_.server().config.strategy.subxact_start == SubxactStart::eager) {
    backend_.charge(Cost::subxact_notify);
  }
}

bool Transaction::search_own_xids(Xid xid) const { return std::ranges::binary_search(own_xids_, xid); }

/// PostgreSQL tries the top xid, and then each open level from the innermost out, with the subxids released into it.
bool Transaction::search_open_levels(Xid xid) const {
  const bool found = has_xid(xid);
  if (xid != levels_.front()) {
    const auto is_at_or_above = [xid](Xid level) { return level != kInvalidXid && level <= xid; };
    const auto owner_end = found ? std::ranges::partition_point(levels_, is_at_or_above) : levels_.begin() + 1;
    pay_for_levels(levels_.end() - owner_end);
  }
  return found;
}

void Transaction::pay_for_levels(std::int64_t count) const {
  const sim::Duration before = backend_.process().cpu_time();
  constexpr std::size_t kLevelsInCache = 128;
  backend_.charge(levels_.size() <= kLevelsInCache ? Cost::subxact_level_near : Cost::subxact_level, count);
  const double seconds = sim::to_seconds(backend_.process().cpu_time() - before);
  backend_.server().stats.savepoint_search_s += seconds;
  backend_.blame->savepoint_search_s += seconds;
}

sim::Task<Xid> Transaction::current_xid() {
  return levels_.back() != kInvalidXid ? sim::Task<Xid>::ready(levels_.back()) : assign_xids(levels_.size());
}

sim::Task<Xid> Transaction::top_xid() {
  return levels_.front() != kInvalidXid ? sim::Task<Xid>::ready(levels_.front()) : assign_xids(1);
}

/// Models AssignTransactionId() for the outermost `depth` levels.
sim::Task<Xid> Transaction::assign_xids(std::size_t depth) {
  if (backend_.in_recovery()) {
    throw SqlError{sqlstate::kReadOnlyTransaction, "cannot assign TransactionIds during recovery"};
  }
  Server& server = backend_.server();
  std::size_t level = depth;
  while (level > 0 && levels_[level - 1] == kInvalidXid) {
    --level;
  }
  for (; level < depth; ++level) {
    const Xid xid = co_await server.xids.assign(backend_, level > 0);
    levels_[level] = xid;
    own_xids_.push_back(xid);
    own_filter_.set(xid % own_filter_.size());
    if (level > 0) {
      ++backend_.blame->subxids;
      marks.live_subxids = std::max(marks.live_subxids, std::ssize(own_xids_) - 1);
      marks.assigned_subxids = std::max(marks.assigned_subxids, ++assigned_subxids_);
      co_await server.strategy(Hook::assign).assign(backend_, {xid, levels_[level - 1], levels_.front()});
    }
    if (sxact != nullptr && (level == 0 || !server.strategy().keeps_committed_parents())) {
      co_await server.predicate_locks->register_xid(backend_, xid);
    }
    const HeldLock own_lock{LockTag::of_xid(xid), LockMode::exclusive, false, static_cast<int>(level) + 1};
    co_await server.locks.acquire(backend_, own_lock, WaitPolicy::block);
    if (level > 0) {
      co_await report_subxid(xid);
    }
  }
  co_return levels_[depth - 1];
}

/// A standby learns who a subxid's top transaction is only from assignment records.
sim::Task<> Transaction::report_subxid(Xid xid) {
  Server& server = backend_.server();
  const auto wal_level = static_cast<WalLevel>(server.config.settings.wal_level);
  if (wal_level == WalLevel::minimal || !server.logs_assignments) {
    co_return;
  }
  unreported_.push_back(xid);
  // Logical decoding must meet the top xid before any of its subxids.
  const bool top_unknown = wal_level == WalLevel::logical && !top_xid_logged_;
  if (top_unknown || std::ssize(unreported_) >= server.config.strategy.max_cached_subxids) {
    const std::uint64_t bytes = kXactRecordBytes + kXidBytes * unreported_.size();
    if (marks.assignment_records == 0) {
      marks.reported_subxids = std::ssize(unreported_);
      marks.reported_for_decoding = top_unknown;
    }
    WalPayload record = AssignmentRecord{levels_.front(), std::exchange(unreported_, {})};
    top_xid_logged_ = true;
    ++server.stats.assignment_records;
    ++marks.assignment_records;
    co_await server.wal.insert(backend_, bytes, std::move(record));
  }
}

void Transaction::note_wal_record() {
  wrote_wal_ = true;
  top_xid_logged_ |= levels_.size() == 1 && levels_.front() != kInvalidXid;
}

/// Models RecordTransactionCommit() and RecordTransactionAbort() for the innermost level, which has an xid.
sim::Task<> Transaction::record_end(bool committed) {
  Server& server = backend_.server();
  const auto own = std::ranges::lower_bound(own_xids_, levels_.back());
  Outcome outcome{*own, {own + 1, own_xids_.end()}, committed, levels_.size() == 1};
  if (server.observer != nullptr) {
    server.observer->finishing(backend_, outcome);
  }
  if (!committed) {
    co_await did_commit(backend_, outcome.xid);  // PostgreSQL checks that it has not, and the lookup counts.
  }
  // A transaction that logged nothing has nothing to lose, so it does not wait for the flush.
  const bool flushes = committed && wrote_wal_ && backend_.settings.synchronous_commit;
  const bool awaits_standby = flushes && server.sync_rep.applies_to(backend_);
  WalPayload record;
  if (server.wal.is_shipped()) {
    const bool wants_reply = awaits_standby && backend_.settings.standby_wait == StandbyWait::apply;
    record = XactRecord{outcome.xid,    {own + 1, own_xids_.end()}, committed,
                        outcome.is_top, has_access_exclusive_lock_, wants_reply};
  }
  const Lsn lsn =
      co_await server.wal.insert(backend_, kXactRecordBytes + kXidBytes * outcome.children.size(), std::move(record));
  if (committed && server.config.settings.track_commit_timestamp != 0) {
    co_await server.commit_ts.set(backend_, outcome);
  }
  if (flushes) {
    co_await server.wal.flush(backend_, lsn);
  } else if (committed) {
    outcome.async_lsn = lsn;
    server.wal.note_async_commit(backend_);
  }
  if (awaits_standby) {
    co_await server.sync_rep.wait_for(backend_, lsn);
  }
  backend_.process().set_delicate(committed);
  co_await server.strategy(Hook::finish).finish(backend_, outcome);
  backend_.process().set_delicate(false);
  if (server.observer != nullptr) {
    server.observer->finished(backend_, outcome);
  }
  pending_rows_.finish(outcome.xid, committed, server.table_stats, row_tally);
  own_xids_.erase(own, own_xids_.end());
  if (own_xids_.empty()) {
    own_filter_.reset();
  }
}

sim::Task<> Transaction::release_subtransaction() {
  LockManager& locks = backend_.server().locks;
  backend_.charge(Cost::subxact_end);
  if (levels_.back() != kInvalidXid) {
    // AtSubCommit_childXids() copies its xid and its children's to the parent.
    backend_.process().charge_to(Symbol::subtransaction, Cost::xid_copy,
                                 own_xids_.end() - std::ranges::lower_bound(own_xids_, levels_.back()));
    co_await locks.release(backend_, LockTag::of_xid(levels_.back()), LockMode::exclusive);
  }
  LockManager::reassign_to_parent(backend_, nesting_level());
  levels_.pop_back();
}

sim::Task<> Transaction::abort_subtransaction() {
  XACTSIM_ASSERT(backend_.held_lwlocks == 0, "nothing throws while an LWLock is held");
  backend_.charge(Cost::subxact_end);
  if (levels_.back() != kInvalidXid) {
    co_await record_end(false);
  }
  co_await backend_.server().locks.release_from(backend_, nesting_level());
  reset_xmin_if_unused();
  levels_.pop_back();
}

sim::Task<> Transaction::commit() { return end_top_level(true); }

sim::Task<> Transaction::abort() {
  XACTSIM_ASSERT(backend_.held_lwlocks == 0, "nothing throws while an LWLock is held");
  return end_top_level(false);
}

sim::Task<> Transaction::end_top_level(bool committed) {
  if (levels_.empty()) {
    co_return;
  }
  while (levels_.size() > 1) {
    sim::Task<> innermost = committed ? release_subtransaction() : abort_subtransaction();
    co_await innermost;
  }
  Server& server = backend_.server();
  if (sxact != nullptr && committed) {
    co_await server.predicate_locks->prepare_commit(backend_);
  }
  backend_.process().charge_end(Cost::transaction);
  const Xid top = levels_.front();
  if (top != kInvalidXid) {
    co_await record_end(committed);
  }
  co_await server.strategy(Hook::end_transaction).end_transaction(backend_);
  reset();
  if (!committed) {
    reset_xmin_if_unused();
  }
  // After the rest, so that whoever wakes finds the transaction over.
  co_await server.locks.release_from(backend_, 1);
  if (top != kInvalidXid && server.observer != nullptr) {
    server.observer->locks_released(backend_, top);
  }
  if (isolation_ == Isolation::serializable && server.observer != nullptr) {
    server.observer->serializable_ended(backend_, committed);
  }
  if (sxact != nullptr) {
    co_await server.predicate_locks->end_transaction(backend_, committed);
  }
}

void Transaction::reset() {
  levels_.clear();
  unreported_.clear();
  assigned_subxids_ = 0;
  command_ = 0;
  wrote_wal_ = top_xid_logged_ = has_access_exclusive_lock_ = false;
  backend_.end_transaction();
  backend_.server().multixacts.end_transaction(backend_);
  if (SnapshotData* first = std::exchange(transaction_snapshot_, nullptr)) {
    --first->users;
    if (!has_snapshot()) {
      backend_.server().proc_array.clear_xmin(backend_);
    }
  }
}

SnapshotData& Transaction::unused_snapshot() {
  const auto unused = std::ranges::find(snapshots_, 0, &SnapshotData::users);
  return unused != snapshots_.end() ? **unused : *snapshots_.emplace_back(std::make_unique<SnapshotData>());
}

bool Transaction::has_snapshot() const {
  return std::ranges::any_of(snapshots_, [](const auto& snapshot) { return snapshot->users > 0; });
}

/// Models SnapshotResetXmin().
void Transaction::reset_xmin_if_unused() {
  if (!has_snapshot()) {
    backend_.server().proc_array.clear_xmin(backend_);
    backend_.server().strategy().xmin_reset(backend_);
  }
}

sim::Task<Snapshot> Transaction::snapshot() {
  return transaction_snapshot_ != nullptr ? sim::Task<Snapshot>::ready({*this, *transaction_snapshot_, command_})
                                          : latest_snapshot();
}

sim::Task<> Transaction::fill_snapshot(SnapshotData& data) {
  Server& server = backend_.server();
  if (isolation_ != Isolation::serializable || transaction_snapshot_ != nullptr || levels_.empty()) {
    return server.strategy(Hook::take_snapshot).take_snapshot(backend_, data);
  }
  if (!server.predicate_locks) {
    server.predicate_locks = std::make_unique<PredicateLocks>(server);
  }
  return server.predicate_locks->take_snapshot(backend_, data);
}

sim::Task<Snapshot> Transaction::latest_snapshot() {
  SnapshotData& data = unused_snapshot();
  Snapshot snapshot{*this, data, command_};
  backend_.charge(Cost::snapshot);
  const std::uint64_t completions_before = data.completions;
  data.design_state.clear();
  co_await fill_snapshot(data);
  const bool is_reused = backend_.server().version.dense_proc_array && data.completions == completions_before;
  data.xip.copy_out(backend_, is_reused);
  data.subxip.copy_out(backend_, is_reused);
  if (isolation_ != Isolation::read_committed && transaction_snapshot_ == nullptr && !levels_.empty()) {
    transaction_snapshot_ = &data;
    ++data.users;
  }
  co_return snapshot;
}

sim::Task<bool> Transaction::lock(LockTag tag, LockMode mode, WaitPolicy policy, bool session) {
  const int level = session ? HeldLock::kSession : nesting_level();
  const bool is_logged = tag == LockTag::of_relation(tag.relation) && mode == LockMode::access_exclusive &&
                         static_cast<WalLevel>(backend_.server().config.settings.wal_level) != WalLevel::minimal;
  return is_logged ? lock_for_standbys(tag, policy, level)
                   : backend_.server().locks.acquire(backend_, {tag, mode, false, level}, policy);
}

/// Models LogAccessExclusiveLock(). Replay releases the lock by xid, so there must be one.
sim::Task<bool> Transaction::lock_for_standbys(LockTag tag, WaitPolicy policy, int level) {
  Server& server = backend_.server();
  if (server.locks.holds(backend_, tag, LockMode::access_exclusive)) {
    co_return true;
  }
  co_await current_xid();
  const HeldLock request{tag, LockMode::access_exclusive, false, level};
  const bool acquired = co_await server.locks.acquire(backend_, request, policy);
  if (acquired) {
    co_await log_access_exclusive_lock(tag);
  }
  co_return acquired;
}

sim::Task<> Transaction::log_access_exclusive_lock(LockTag tag) {
  constexpr std::uint64_t kLockRecordBytes = 42;
  has_access_exclusive_lock_ = true;
  const StandbyLockRecord record{levels_.back(), tag.relation};
  co_await backend_.server().wal.insert(backend_, kLockRecordBytes, record);
}

sim::Task<bool> Transaction::unlock(LockTag tag, LockMode mode) {
  return backend_.server().locks.release(backend_, tag, mode, true);
}

}  // namespace xactsim::postgres

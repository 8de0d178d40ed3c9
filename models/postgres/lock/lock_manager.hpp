#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "xactsim/postgres/lock/lock_table.hpp"
#include "xactsim/postgres/lock/lwlock.hpp"

namespace xactsim::postgres {

/// Heavyweight locks as backends pay for them: the partitions, the fast path for weak relation locks, sleeping,
/// timeouts and the deadlock check.
class LockManager {
 public:
  explicit LockManager(Server& server);

  /// False only under `WaitPolicy::skip`. A transaction that holds the lock already does not take it again.
  sim::Task<bool> acquire(Backend& backend, HeldLock request, WaitPolicy policy);
  bool holds(const Backend& backend, LockTag tag, LockMode mode) const { return table_.holds(backend, tag, mode); }
  /// The same from the backend's own list, which has its fast-path locks too.
  static bool is_in_own_list(const Backend& backend, LockTag tag, LockMode mode);
  std::size_t waiters_for(LockTag tag) const { return table_.waiters_for(tag); }
  /// Models GetLockConflicts(): the connections that hold a lock which `mode` would wait for.
  std::vector<Backend*> conflicting_holders(LockTag tag, LockMode mode) const;
  /// Makes `owner` hold the lock on its virtual xid where others can wait for it, and returns its tag.
  LockTag publish_virtual_xid(Backend& owner);
  /// False if it was not held; `session` says whose it is.
  sim::Task<bool> release(Backend& backend, LockTag tag, LockMode mode, bool session = false);
  /// Releases the locks of `nesting_level` and deeper.
  sim::Task<> release_from(Backend& backend, int nesting_level);
  /// Passes a subtransaction's locks to its parent.
  static void reassign_to_parent(Backend& backend, int nesting_level);

 private:
  std::size_t partition_number(LockTag tag) const { return LockTagHash{}(tag) % partitions_.size(); }
  LwLock& partition_of(LockTag tag) { return partitions_[partition_number(tag)]; }
  /// Relations that were made one after another fall into the groups in turn, as their OIDs do.
  std::size_t fast_path_group(LockTag tag) const { return (tag.relation + tag.id) % fast_path_groups_; }
  /// False if the lock must go to the shared table.
  bool acquire_weak(Backend& backend, HeldLock request);
  std::size_t capacity() const;
  /// The work under a partition's lock.
  void touch_entries(Backend& backend, LockTag tag);
  void announce_strong_lock(Backend& locker, LockTag relation);
  void retract_if_strong(const HeldLock& lock);
  sim::Task<bool> acquire_in_table(Backend& backend, HeldLock request, WaitPolicy policy);
  sim::Task<> release_in_table(Backend& backend, HeldLock lock);
  /// The caller holds the partition's lock.
  void remove_from_table(Backend& backend, const HeldLock& lock);
  sim::Task<> release_all_from(Backend& backend, int nesting_level);
  /// Returns the error that ended the wait, if any did.
  sim::Task<std::exception_ptr> wait(Backend& backend, LockTag tag);
  sim::Task<bool> is_deadlocked(Backend& backend);
  sim::Task<bool> give_up_waiting(Backend& backend, LockTag tag);

  Server& server_;
  LockTable table_;
  std::vector<LwLock> partitions_;
  /// By a tag's hash: its LOCK's key, that LOCK's counts and a PROCLOCK, which come from one of dynahash's free lists.
  std::vector<std::array<machine::CacheLine, 3>> entry_lines_ = std::vector<std::array<machine::CacheLine, 3>>(1024);
  std::array<machine::CacheLine, 32> free_list_lines_;
  std::size_t fast_path_groups_;
  std::unordered_map<LockTag, int, LockTagHash> strong_locks_;  ///< Held or awaited, by relation.
};

/// Models XactLockTableWait(): returns once `xid` has ended. False if `policy` forbade waiting.
sim::Task<bool> xact_lock_table_wait(Backend& backend, Xid xid, WaitPolicy policy = WaitPolicy::block);

}  // namespace xactsim::postgres

#pragma once

#include <limits>
#include <list>
#include <span>
#include <vector>

#include "xactsim/postgres/lock/group_update.hpp"
#include "xactsim/postgres/lock/lwlock.hpp"
#include "xactsim/postgres/transam/xid_map.hpp"

namespace xactsim::postgres {

/// Which lines of a shared array have been written since each core last read them all.
class ChangedLines {
 public:
  explicit ChangedLines(int cores) : seen_(cores) {}
  void write(std::size_t line);
  /// How many lines `core` finds changed.
  std::int64_t scan(int core);

 private:
  std::uint64_t writes_ = 0;
  std::list<std::uint64_t> written_at_;  ///< One for each line, latest first.
  std::vector<std::list<std::uint64_t>::iterator> lines_;
  std::vector<std::uint64_t> seen_;
};

/// The shared state of storage/ipc/procarray.c: what each backend advertises, and what scanning it all costs.
/// Snapshots are made from it by the strategies.
class ProcArray {
 public:
  static constexpr Xid kNone = std::numeric_limits<Xid>::max();

  explicit ProcArray(Server& server);

  void add_connection() { ++connections_; }
  void remove_connection() { --connections_; }
  std::int64_t connections() const { return connections_; }

  /// The backends that have an xid, in the array's order.
  std::span<Backend* const> running() const { return running_; }
  /// Pays for a pass over every connection, idle ones too.
  void charge_scan(Backend& backend, Symbol symbol);

  /// `kNone` if there is none. `oldest_xmin` includes a standby's feedback.
  Xid oldest_xid() const { return xids_.oldest(kNone); }
  Xid oldest_xmin() const { return xmins_.oldest(standby_xmin_); }
  void set_standby_xmin(Xid xmin) { standby_xmin_ = xmin; }

  /// One past the latest xid that has finished: every snapshot's xmax.
  Xid xmax() const { return next_after(latest_completed_); }
  /// xactCompletionCount.
  std::uint64_t completions() const { return completions_; }
  void note_completion(Xid latest);

  void publish_xid(Backend& backend, Xid xid);
  void publish_subxid(Backend& backend, Xid xid);
  void clear_xid(Backend& writer, Backend& owner);
  /// Advertises the snapshot's xmin, unless the backend has one already.
  void install_snapshot(Backend& backend, const SnapshotData& snapshot);
  void clear_xmin(Backend& backend);

  /// Models ProcArrayEndTransaction() with group clearing, and XidCacheRemoveRunningXids().
  sim::Task<> end_transaction(Backend& backend, const Outcome& outcome);
  sim::Task<> remove_subxids(Backend& backend, const Outcome& outcome);

  LwLock lock{WaitEvent::proc_array};

 private:
  void write_entry(Backend& writer, const Backend& owner);

  Server& server_;
  std::int64_t connections_ = 0;
  std::vector<Backend*> running_;
  AdvertisedIds xids_;
  AdvertisedIds xmins_;
  Xid standby_xmin_ = kNone;
  Xid latest_completed_;
  std::uint64_t completions_ = 1;
  ChangedLines changed_;
  GroupUpdate group_{WaitEvent::procarray_group_update};
};

}  // namespace xactsim::postgres

#pragma once

#include <span>

#include "xactsim/postgres/backend.hpp"

namespace xactsim::postgres {

/// A subtransaction that has just been given its xid.
struct NewSubxid {
  Xid xid;
  Xid parent;
  Xid top;
};

/// A design for recording subtransactions and for taking and asking snapshots. Each server has one.
/// The calls follow the places where PostgreSQL enters subtrans.c and procarray.c; docs/strategies.md is the guide.
class Strategy {
 public:
  virtual ~Strategy() = default;

  /// Whether backends list their subxids in PGPROC, and so can overflow.
  virtual bool caches_subxids() const = 0;
  /// Makes room for `xid`, which nobody knows of yet. Called for every xid in order: under XidGenLock, or by replay.
  virtual sim::Task<> extend(Backend& backend, Xid xid) = 0;
  /// Before the subtransaction writes anything.
  virtual sim::Task<> assign(Backend& backend, NewSubxid subxid) = 0;
  /// After the commit or abort record: sets clog and makes the end visible, in the design's own order.
  virtual sim::Task<> finish(Backend& backend, const Outcome& outcome) = 0;

  /// Fills `snapshot`, which holds this backend's previous one, and calls `ProcArray::install_snapshot` at the
  /// instant that it describes.
  virtual sim::Task<> take_snapshot(Backend& backend, SnapshotData& snapshot) = 0;
  /// Models XidInMVCCSnapshot() for an xid in [xmin, xmax): true if the snapshot takes it as running.
  virtual sim::Task<bool> xid_in_snapshot(Backend& backend, SnapshotData& snapshot, Xid xid) = 0;
  /// Models TransactionIdIsInProgress(), past its checks of local state: true if it is running now.
  virtual sim::Task<bool> is_in_progress(Backend& backend, Xid xid) = 0;
  /// The top-level xid of a subxid that is sub-committed in clog, or that a SERIALIZABLE transaction wrote.
  virtual sim::Task<Xid> topmost(Backend& backend, Xid xid) = 0;
  /// Whose lock to wait on, when `xid` has released its own but is still in progress.
  virtual sim::Task<Xid> xid_to_wait_for(Backend& backend, Xid xid) { return topmost(backend, xid); }

  /// The oldest xid that is running or that a snapshot may take as running. It costs nothing.
  virtual Xid horizon() const = 0;
  /// Models ComputeXidHorizons(): the same, at its price.
  virtual sim::Task<Xid> compute_horizon(Backend& backend) = 0;
  /// Whether a snapshot taken now would be overflowed. It costs nothing.
  virtual bool snapshots_overflowed() const = 0;
  /// Writes out what is dirty, and drops what lies before the horizon.
  virtual sim::Task<> checkpoint(Backend& checkpointer) = 0;

  /// Whether `xid_in_snapshot` may also be asked, for its cost alone, about xids that were never handed out and lie
  /// past `xmax`. Sampling can then skip writes behind an old transaction.
  virtual bool takes_any_xid() const { return false; }

  /// For the checker's leaps: nothing is running, and no xid before `next` will be handed out any more.
  virtual void skip_to(Xid /*next*/) {}

  /// Replay on a standby. `extend` has been called for every xid named.
  virtual sim::Task<> redo_assignment(Backend& startup, Xid top, std::span<const Xid> subxids) = 0;
  virtual sim::Task<> redo_finish(Backend& startup, const Outcome& outcome) = 0;
  virtual sim::Task<> redo_running_xacts(Backend& startup, Xid oldest_running) = 0;
  /// Replay has run out of WAL.
  virtual sim::Task<> redo_idle(Backend& /*startup*/) { return sim::Task<>::ready(); }
};

}  // namespace xactsim::postgres

#pragma once

#include <memory>

#include "xactsim/postgres/standby/known_assigned_xids.hpp"
#include "xactsim/postgres/strategy.hpp"
#include "xactsim/strategies/parent_map.hpp"

namespace xactsim::strategies {

/// What the designs whose snapshots list running xids have in common: storage/ipc/procarray.c on a primary
/// (xid_list.cpp) and on a standby (xid_list_standby.cpp). They differ in `assign` and in their `ParentMap`.
class XidListStrategy : public postgres::Strategy {
 public:
  /// With `searches_subxip_when_overflowed`, an overflowed snapshot still has the cached subxids, and looks there
  /// first.
  XidListStrategy(postgres::Server& server, std::unique_ptr<ParentMap> parents, bool searches_subxip_when_overflowed);

  bool caches_subxids() const override { return true; }
  sim::Task<> extend(Backend& backend, Xid xid) override;
  sim::Task<> finish(Backend& backend, const postgres::Outcome& outcome) override;
  sim::Task<> take_snapshot(Backend& backend, postgres::SnapshotData& snapshot) override;
  sim::Task<bool> xid_in_snapshot(Backend& backend, postgres::SnapshotData& snapshot, Xid xid) override;
  sim::Task<bool> is_in_progress(Backend& backend, Xid xid) override;
  sim::Task<Xid> topmost(Backend& backend, Xid xid) override;
  Xid horizon() const override;
  sim::Task<Xid> compute_horizon(Backend& backend) override;
  bool snapshots_overflowed() const override;
  sim::Task<> checkpoint(Backend& checkpointer) override { return parents_->checkpoint(checkpointer, horizon()); }

  sim::Task<> redo_assignment(Backend& startup, Xid top, std::span<const Xid> subxids) override;
  sim::Task<> redo_finish(Backend& startup, const postgres::Outcome& outcome) override;
  sim::Task<> redo_running_xacts(Backend& startup, Xid oldest_running) override;
  sim::Task<> redo_idle(Backend& startup) override;

 protected:
  sim::Task<> set_parent(Backend& backend, Xid xid, Xid parent);
  /// The backend that has `xid` as its own or in its cache. The caller holds ProcArrayLock.
  const Backend* find_in_proc_array(Backend& backend, Xid xid) const;

  postgres::Server& server_;

 private:
  void list_running(Backend& backend, postgres::SnapshotData& snapshot) const;
  void list_known_assigned(Backend& backend, postgres::SnapshotData& snapshot) const;
  sim::Task<bool> in_overflowed_snapshot(Backend& backend, postgres::SnapshotData& snapshot, Xid xid);
  void compress_known_assigned(Backend& startup);

  std::unique_ptr<ParentMap> parents_;
  bool searches_subxip_when_overflowed_;

  postgres::KnownAssignedXids known_assigned_;
  machine::CacheLine known_assigned_spinlock_;
  Xid last_overflowed_xid_ = postgres::kInvalidXid;
  std::uint64_t removals_ = 0;
  sim::Instant compressed_at_;
};

}  // namespace xactsim::strategies

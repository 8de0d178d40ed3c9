#pragma once

#include "xactsim/postgres/backend.hpp"
#include "xactsim/postgres/heap/catalog.hpp"

namespace xactsim::postgres {

/// Watches a run without changing it: for traces, and for checking a design. Calls come in the order in which
/// things take effect.
class Observer {
 public:
  /// A row version as a visibility test found it. `deleter` is whoever updated or deleted it, if anyone did.
  struct Version {
    TableId table;
    Tid tid;
    Xid inserter;
    Xid deleter;
  };

  virtual ~Observer() = default;

  virtual void waited(const Backend& /*backend*/, WaitEvent /*event*/, sim::Instant /*from*/, sim::Instant /*to*/) {}

  virtual void xid_assigned(const Backend& /*backend*/, Xid /*xid*/, Xid /*top*/) {}
  /// Around a commit or abort; on a standby, around its replay.
  virtual void finishing(const Backend& /*backend*/, const Outcome& /*outcome*/) {}
  virtual void finished(const Backend& /*backend*/, const Outcome& /*outcome*/) {}
  /// Its locks are released too, so nobody has a reason to wait for it any more.
  virtual void locks_released(const Backend& /*backend*/, Xid /*top*/) {}

  virtual void snapshot_taken(const Backend& /*backend*/, const SnapshotData& /*snapshot*/) {}
  virtual void visibility_tested(const Backend& /*backend*/, const SnapshotData& /*snapshot*/,
                                 const Version& /*version*/, bool /*visible*/) {}

  /// The backend is about to sleep because `holder` has its row: in the queue of `awaited`'s lock, or, if that is
  /// invalid, for a fixed time.
  virtual void row_wait_began(const Backend& /*backend*/, Xid /*holder*/, Xid /*awaited*/) {}
  virtual void row_claimed(const Backend& /*backend*/, TableId /*table*/, Tid /*tid*/, const Locker& /*claim*/) {}
  virtual void version_created(const Backend& /*backend*/, TableId /*table*/, Tid /*tid*/) {}
};

}  // namespace xactsim::postgres

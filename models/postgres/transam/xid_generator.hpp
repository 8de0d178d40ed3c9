#pragma once

#include "xactsim/postgres/backend.hpp"
#include "xactsim/postgres/lock/lwlock.hpp"

namespace xactsim::postgres {

/// Models access/transam/varsup.c.
class XidGenerator {
 public:
  explicit XidGenerator(Xid first) : next_{first} {}

  Xid next() const { return next_; }
  /// Models GetNewTransactionId(): the xid is in the backend's PGPROC before a later one can be handed out.
  sim::Task<Xid> assign(Backend& backend, bool is_subxid);
  /// For replay: makes every xid up to `xid` known, the skipped ones too.
  sim::Task<> observe(Backend& startup, Xid xid);

  LwLock lock{WaitEvent::xid_gen};

 private:
  Xid next_;
};

}  // namespace xactsim::postgres

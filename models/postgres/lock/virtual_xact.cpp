#include "xactsim/postgres/lock/virtual_xact.hpp"

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

struct VirtualXid {
  Backend* owner;
  std::uint64_t local_id;
};

/// Models VirtualXactLock().
sim::Task<> wait_for_virtual_xid(Backend& backend, VirtualXid awaited) {
  const Transaction& transaction = awaited.owner->transaction();
  if (awaited.owner == &backend || transaction.nesting_level() == 0 || transaction.local_id() != awaited.local_id) {
    co_return;
  }
  LockManager& locks = backend.server().locks;
  const LockTag tag = locks.publish_virtual_xid(*awaited.owner);
  co_await backend.transaction().lock(tag, LockMode::share);
  co_await locks.release(backend, tag, LockMode::share);
}

}  // namespace

sim::Task<> wait_for_lockers(Backend& backend, LockTag tag, LockMode mode) {
  co_await backend.process().sync();
  std::vector<VirtualXid> lockers;
  for (Backend* holder : backend.server().locks.conflicting_holders(tag, mode)) {
    lockers.push_back({holder, holder->transaction().local_id()});
  }
  for (const VirtualXid locker : lockers) {
    co_await wait_for_virtual_xid(backend, locker);
  }
}

sim::Task<> wait_for_older_snapshots(Backend& backend, Xid limit) {
  co_await backend.process().sync();
  const auto has_older_snapshot = [limit](const Backend& other) {
    return other.proc.xmin != kInvalidXid && other.proc.xmin <= limit;
  };
  std::vector<VirtualXid> readers;
  for (Backend& other : backend.server().backends()) {
    if (has_older_snapshot(other)) {
      readers.push_back({&other, other.transaction().local_id()});
    }
  }
  for (const VirtualXid reader : readers) {
    if (has_older_snapshot(*reader.owner)) {
      co_await wait_for_virtual_xid(backend, reader);
    }
  }
}

}  // namespace xactsim::postgres

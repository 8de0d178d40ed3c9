#include "xactsim/postgres/access/logging.hpp"
#include "xactsim/postgres/access/row_claim.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/postgres/transam/xid_status.hpp"

namespace xactsim::postgres {
namespace {

/// A version, and the xid that must have made it if the slot has not been reused.
struct Link {
  Tid tid;
  Xid xmin;
};

struct VersionLock {
  TmResult result;
  std::optional<Link> successor;
};

/// Records the lock on a claimed version. A row that is only looked at takes no xid, so that comes last.
sim::Task<> record_lock(Backend& backend, Table& table, Tid tid, RowClaim& claim, TupleLockMode mode) {
  Server& server = backend.server();
  std::exception_ptr error;
  Xid xid = kInvalidXid;
  try {
    xid = co_await backend.transaction().current_xid();
  } catch (const SqlError&) {
    error = std::current_exception();
  }
  if (error) {
    co_await claim.release();
    std::rethrow_exception(error);
  }
  co_await server.multixacts.set_oldest_member(backend);
  const Locker locker{xid, mode, false};
  const Xmax xmax = co_await claim.xmax_with(locker);
  backend.charge(Cost::heap_lock);
  if (server.observer != nullptr) {
    server.observer->row_claimed(backend, table.id(), tid, locker);
  }
  HeapChange change = NewXmax{tid, xmax};
  co_await change_table(backend, table, std::move(change));
}

std::optional<Link> successor_of(const Backend& backend, const RowClaim& claim, Tid tid) {
  const ItemView item = claim.item();
  if (claim.is_already_held() || !item.header->may_be_superseded() || item.ctid == tid) {
    return std::nullopt;
  }
  return Link{item.ctid, backend.server().multixacts.known_updater(item.header->xmax)};
}

/// One step of heap_lock_updated_tuple().
sim::Task<VersionLock> lock_newer_version(Backend& backend, Table& table, Link link, const LockRequest& request) {
  RowClaim claim{backend, table, link.tid, {request.mode, false, request.command, WaitPolicy::block, false}};
  VersionLock lock{co_await claim.acquire()};
  if (claim.item().state != ItemState::normal || claim.item().header->xmin != link.xmin) {
    lock.result = TmResult::deleted;
  } else {
    if (lock.result == TmResult::ok && !claim.is_already_held()) {
      co_await record_lock(backend, table, link.tid, claim, request.mode);
    }
    lock.successor = successor_of(backend, claim, link.tid);
  }
  co_await claim.release();
  co_return lock;
}

/// Models the walk in heapam_tuple_lock(): to the newest version, waiting on the way without the tuple lock.
sim::Task<LockResult> find_last_version(Backend& backend, Table& table, Link link, LockRequest request) {
  for (;;) {
    const Pin pin{backend, table.id(), link.tid.block};
    co_await pin.content_lock().acquire(backend, LwMode::shared);
    const ItemView item = table.view(link.tid);
    const bool is_there = item.state == ItemState::normal && item.header->xmin == link.xmin;
    DirtyVerdict verdict;
    Xid updater = kInvalidXid;
    if (is_there) {
      const TupleRef tuple{table, link.tid, *item.header};
      verdict = co_await satisfies_dirty(backend, tuple);
      updater = backend.server().multixacts.known_updater(item.header->xmax);
    }
    co_await pin.content_lock().release(backend);

    if (verdict.depends_on != kInvalidXid) {
      const bool ended = co_await xact_lock_table_wait(backend, verdict.depends_on, request.wait);
      if (!ended) {
        co_return LockResult{TmResult::would_block, link.tid};
      }
    } else if (verdict.exists) {
      co_return LockResult{TmResult::ok, link.tid};
    } else if (!is_there || item.ctid == link.tid) {
      co_return LockResult{TmResult::deleted, link.tid};
    } else {
      link = {item.ctid, updater};
    }
  }
}

/// Models heap_lock_updated_tuple(): a lock taken beside an update must hold on the newer versions too. It waits
/// even under NOWAIT.
sim::Task<TmResult> lock_successors(Backend& backend, Table& table, Link first, LockRequest request) {
  for (std::optional<Link> link = first; link;) {
    // The version of an aborted update needs no lock. The update may also abort while this waits.
    bool aborted = co_await did_abort(backend, link->xmin);
    if (aborted) {
      break;
    }
    const VersionLock lock = co_await lock_newer_version(backend, table, *link, request);
    if (lock.result != TmResult::ok) {
      aborted = co_await did_abort(backend, link->xmin);
      co_return aborted ? TmResult::ok : lock.result;
    }
    link = lock.successor;
  }
  co_return TmResult::ok;
}

/// The newer versions are locked first, so that a version whose successor turns out to be deleted is left unmarked.
/// Nothing if it changed meanwhile, and must be claimed again.
sim::Task<std::optional<VersionLock>> lock_version(Backend& backend, Table& table, Tid tid,
                                                   const LockRequest& request) {
  RowClaim claim{backend, table, tid, {request.mode, false, request.command, request.wait}};
  VersionLock lock{co_await claim.acquire()};
  bool changed = false;
  if (claim.item().state == ItemState::normal) {
    lock.successor = successor_of(backend, claim, tid);
  }
  if (lock.result == TmResult::ok && lock.successor) {
    const Xmax before = claim.item().header->xmax;
    co_await claim.pin().content_lock().release(backend);
    lock.result = co_await lock_successors(backend, table, *lock.successor, request);
    co_await claim.pin().content_lock().acquire(backend, LwMode::exclusive);
    changed = claim.item().state != ItemState::normal || claim.item().header->xmax != before;
  }
  if (lock.result == TmResult::ok && !changed && !claim.is_already_held()) {
    co_await record_lock(backend, table, tid, claim, request.mode);
  }
  co_await claim.release();
  co_return lock.result == TmResult::ok&& changed ? std::nullopt : std::optional{lock};
}

sim::Task<LockResult> lock_last_version(Backend& backend, Table& table, Tid tid, LockRequest request) {
  for (;;) {
    const std::optional<VersionLock> lock = co_await lock_version(backend, table, tid, request);
    if (!lock) {
      continue;
    }
    if (lock->result != TmResult::updated || !request.follow || !lock->successor) {
      co_return LockResult{lock->result, tid};
    }
    const LockResult last = co_await find_last_version(backend, table, *lock->successor, request);
    if (last.result != TmResult::ok) {
      co_return last;
    }
    tid = last.tid;
  }
}

}  // namespace

sim::Task<LockResult> heap_lock_tuple(Backend& backend, Table& table, Tid tid, LockRequest request) {
  if (backend.in_recovery()) {
    throw SqlError{sqlstate::kReadOnlyTransaction, "cannot lock rows in a read-only transaction"};
  }
  const bool must_not_wait = request.wait == WaitPolicy::error;
  request.wait = must_not_wait ? WaitPolicy::skip : request.wait;
  const LockResult lock = co_await lock_last_version(backend, table, tid, request);
  if (must_not_wait && lock.result == TmResult::would_block) {
    throw SqlError{sqlstate::kLockNotAvailable,
                   "could not obtain lock on row in relation \"" + table.def().name + "\""};
  }
  co_return lock;
}

}  // namespace xactsim::postgres

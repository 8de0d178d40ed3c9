#include "xactsim/postgres/access/row_claim.hpp"

#include "xactsim/postgres/server.hpp"
#include "xactsim/postgres/transam/xid_status.hpp"

namespace xactsim::postgres {

RowClaim::RowClaim(Backend& backend, Table& table, Tid tid, Request request)
    : backend_{backend}, table_{table}, tid_{tid}, request_{request}, pin_{backend, table.id(), tid.block} {}

LockTag RowClaim::tuple_tag() const {
  return {LockTag::Kind::tuple, table_.id(), std::uint64_t{tid_.block} << 16 | tid_.offset};
}

LockMode RowClaim::tuple_lock_mode() const {
  constexpr std::array kModes{LockMode::access_share, LockMode::row_share, LockMode::exclusive,
                              LockMode::access_exclusive};
  return kModes[static_cast<std::size_t>(request_.mode)];
}

sim::Task<TmResult> RowClaim::acquire() {
  co_await pin_.content_lock().acquire(backend_, LwMode::exclusive);
  for (;;) {
    if (item().state != ItemState::normal) {
      co_return TmResult::deleted;
    }
    const TupleRef tuple{table_, tid_, *item().header};
    const Updatability state = co_await satisfies_update(backend_, tuple, request_.command);
    const Xmax xmax = tuple.header.xmax;
    if (state == Updatability::free || state == Updatability::self_modified) {
      co_return state == Updatability::free ? TmResult::ok : TmResult::self_modified;
    }
    // An update that kept the key, committed or not, is no obstacle to FOR KEY SHARE.
    if (state == Updatability::superseded && conflicts(request_.mode, xmax.mode)) {
      co_return item().ctid == tid_ ? TmResult::deleted : TmResult::updated;
    }
    const Lockers in_the_way = co_await blockers(xmax);
    if (in_the_way.empty() || already_held_) {
      lockers_remain_ = true;
      // The updater may have committed since the test above.
      if (already_held_ || !xmax.updates || !conflicts(request_.mode, TupleLockMode::no_key_exclusive)) {
        co_return TmResult::ok;
      }
      co_return co_await result_after_wait();
    }

    co_await pin_.content_lock().release(backend_);
    const bool waited = co_await wait_for(in_the_way);
    co_await pin_.content_lock().acquire(backend_, LwMode::exclusive);
    if (!waited) {
      co_return TmResult::would_block;
    }
    if (item().state == ItemState::normal && item().header->xmax == xmax) {
      lockers_remain_ = xmax.is_multi;
      co_return co_await result_after_wait();
    }
  }
}

/// The running transactions whose claim conflicts with this one.
sim::Task<Lockers> RowClaim::blockers(Xmax xmax) {
  const Lockers lockers = co_await lockers_of(backend_, xmax);
  Lockers in_the_way;
  for (const Locker& locker : lockers) {
    if (backend_.transaction().is_own(locker.xid)) {
      is_member_ = true;
      already_held_ |= !request_.updates && locker.mode >= request_.mode;
    }
  }
  // One who has the lock already asks about nobody else, which also leaves its cache of finished xids as it is.
  for (const Locker& locker : lockers) {
    if (!already_held_ && conflicts(request_.mode, locker.mode) && !backend_.transaction().is_own(locker.xid)) {
      bool running = !xmax.is_multi;  // A plain xmax has just been tested.
      if (!running) {
        running = co_await is_in_progress(backend_, locker.xid);
      }
      if (running) {
        in_the_way.push_back(locker);
      }
    }
  }
  co_return in_the_way;
}

sim::Task<bool> RowClaim::wait_for(const Lockers& blockers) {
  // One who already has a claim does not queue behind those who are waiting for it.
  if (request_.queues && !has_tuple_lock_ && !is_member_) {
    const HeldLock tuple_lock{tuple_tag(), tuple_lock_mode(), false, backend_.transaction().nesting_level()};
    has_tuple_lock_ = co_await backend_.server().locks.acquire(backend_, tuple_lock, request_.wait);
    if (!has_tuple_lock_) {
      co_return false;
    }
  }
  for (const Locker& blocker : blockers) {
    const bool ended = co_await xact_lock_table_wait(backend_, blocker.xid, request_.wait);
    if (!ended) {
      co_return false;
    }
  }
  co_return true;
}

/// Whoever conflicted has ended: the row is free unless one of them committed an update.
sim::Task<TmResult> RowClaim::result_after_wait() {
  const TupleRef tuple{table_, tid_, *item().header};
  if (!tuple.header.xmax.is_multi) {
    co_await hint_finished_xmax(backend_, tuple);
  }
  bool superseded = tuple.header.may_be_superseded();
  if (superseded && tuple.header.xmax.is_multi) {
    superseded = co_await did_commit(backend_, backend_.server().multixacts.known_updater(tuple.header.xmax));
  }
  co_return !superseded ? TmResult::ok : item().ctid == tid_ ? TmResult::deleted : TmResult::updated;
}

/// Locks count while their holder runs; an update also counts once committed.
sim::Task<Lockers> RowClaim::surviving_lockers() {
  Lockers survivors;
  const TupleHeader header = *item().header;
  if (header.xmax_hint == Hint::invalid) {
    co_return survivors;
  }
  if (header.xmax.is_multi) {
    const bool is_running = co_await any_locker_running(backend_, header.xmax);
    if (!is_running && !header.xmax.updates) {
      co_return survivors;
    }
  }
  const Lockers lockers = co_await lockers_of(backend_, header.xmax);
  for (const Locker& locker : lockers) {
    bool counts = co_await is_in_progress(backend_, locker.xid);
    if (!counts && locker.updates) {
      counts = co_await did_commit(backend_, locker.xid);
    }
    if (counts) {
      survivors.push_back(locker);
    }
  }
  co_return survivors;
}

sim::Task<Xmax> RowClaim::xmax_with(Locker claim) {
  if (backend_.checked_key != nullptr) {
    table_.last_checked_key = backend_.checked_key;
  }
  Lockers lockers = co_await surviving_lockers();
  const Xmax old = item().header->xmax;
  if (lockers.empty() || (!old.is_multi && old.xid == claim.xid)) {
    claim.mode = lockers.empty() ? claim.mode : std::max(claim.mode, old.mode);
    co_return Xmax{claim};
  }
  if (std::ranges::find(lockers, claim) != lockers.end()) {
    co_return old;
  }
  lockers.push_back(claim);
  co_return co_await backend_.server().multixacts.create(
      backend_, table_.id(), std::move(lockers),
      backend_.checked_key != nullptr ? backend_.checked_key : table_.last_checked_key);
}

sim::Task<> RowClaim::release() {
  co_await pin_.content_lock().release(backend_);
  if (std::exchange(has_tuple_lock_, false)) {
    co_await backend_.server().locks.release(backend_, tuple_tag(), tuple_lock_mode());
  }
}

}  // namespace xactsim::postgres

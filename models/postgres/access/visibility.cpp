#include "xactsim/postgres/access/visibility.hpp"

#include "xactsim/postgres/access/glance.hpp"
#include "xactsim/postgres/access/logging.hpp"
#include "xactsim/postgres/predicate/predicate_locks.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/postgres/transam/xid_status.hpp"

namespace xactsim::postgres {
namespace {

enum class Fate : std::uint8_t { own, running, committed, aborted };

/// Models SetHintBits(): a commit is not hinted before its WAL, which ends at `commit`, is on disk, unless the page
/// must wait for later WAL anyway. It is empty for an abort.
sim::Task<> set_hint(Backend& backend, const TupleRef& tuple, Hint& hint, std::optional<Lsn> commit) {
  Server& server = backend.server();
  if (commit > server.wal.flushed() && commit > tuple.table.lsn_of(tuple.tid.block)) {
    return sim::Task<>::ready();
  }
  hint = commit ? Hint::committed : Hint::invalid;
  server.page_lines.write(backend, {tuple.table.id(), tuple.tid}, Symbol::visibility);
  return mark_hinted(backend, tuple.table, tuple.tid.block);
}

sim::Task<Lsn> commit_lsn_of(Backend& backend, Xid xid) {
  return backend.server().strategy(Hook::commit_lsn).commit_lsn(backend, xid);
}

/// What became of `xid`: for `snapshot` if there is one, and otherwise by now. `hint` is null for a MultiXact's member.
sim::Task<Fate> ask_fate(Backend& backend, TupleRef tuple, Xid xid, Hint* hint, SnapshotData* snapshot) {
  const bool is_hinted = hint != nullptr && *hint == Hint::committed;
  // A hint saves the clog lookup, never the question to the snapshot.
  sim::Task<bool> question =
      snapshot != nullptr ? xid_in_snapshot(backend, *snapshot, xid) : is_in_progress(backend, xid);
  const bool running = co_await question;
  const bool has_ended_unseen = running && snapshot != nullptr && xid == backend.caches.fetched_xid &&
                                xid < snapshot->xmax && backend.server().strategy().hints_unseen_outcomes();
  if (is_hinted || (running && !has_ended_unseen)) {
    co_return running ? Fate::running : Fate::committed;
  }
  const bool committed = co_await did_commit(backend, xid);
  if (hint != nullptr) {
    std::optional<Lsn> commit;
    if (committed) {
      commit = co_await commit_lsn_of(backend, xid);
    }
    co_await set_hint(backend, tuple, *hint, commit);
  }
  co_return running ? Fate::running : committed ? Fate::committed : Fate::aborted;
}

sim::Task<Fate> fate_of(Backend& backend, const TupleRef& tuple, Xid xid, Hint* hint, SnapshotData* snapshot) {
  const Hint known = hint != nullptr ? *hint : Hint::none;
  if (known == Hint::invalid) {
    return sim::Task<Fate>::ready(Fate::aborted);
  }
  if (known == Hint::committed && (snapshot == nullptr || xid < snapshot->xmin)) {
    return sim::Task<Fate>::ready(Fate::committed);
  }
  if (known == Hint::none && backend.transaction().is_own(xid)) {
    return sim::Task<Fate>::ready(Fate::own);
  }
  return ask_fate(backend, tuple, xid, hint, snapshot);
}

sim::Task<Fate> inserter_fate(Backend& backend, const TupleRef& tuple, SnapshotData* snapshot = nullptr) {
  return fate_of(backend, tuple, tuple.header.xmin, &tuple.header.xmin_hint, snapshot);
}

/// Models HeapTupleGetUpdateXid(), which reads a MultiXact's members.
sim::Task<Xid> updater_of(Backend& backend, Xmax xmax) {
  MultiXactLog& multixacts = backend.server().multixacts;
  if (xmax.is_multi) {
    co_await multixacts.read(backend, xmax);
  }
  co_return multixacts.known_updater(xmax);
}

sim::Task<Lockers> members_of(Backend& backend, Xmax xmax) {
  MultiXactLog& multixacts = backend.server().multixacts;
  const bool has_any = co_await multixacts.read(backend, xmax);
  if (!has_any) {
    co_return Lockers{};
  }
  co_return multixacts.known_members(xmax.xid);
}

sim::Task<Fate> multi_deleter_fate(Backend& backend, TupleRef tuple, SnapshotData* snapshot) {
  const Xid updater = co_await updater_of(backend, tuple.header.xmax);
  co_return co_await fate_of(backend, tuple, updater, nullptr, snapshot);
}

/// A version that nobody has updated or deleted reads as one whose deleter aborted.
sim::Task<Fate> deleter_fate(Backend& backend, const TupleRef& tuple, SnapshotData* snapshot = nullptr) {
  TupleHeader& header = tuple.header;
  if (!header.may_be_superseded()) {
    return sim::Task<Fate>::ready(Fate::aborted);
  }
  return header.xmax.is_multi ? multi_deleter_fate(backend, tuple, snapshot)
                              : fate_of(backend, tuple, header.xmax.xid, &header.xmax_hint, snapshot);
}

/// Only this transaction's own subtransactions have seen the row, so a deleter that is not own has aborted.
sim::Task<Fate> own_row_deleter_fate(Backend& backend, TupleRef tuple) {
  const Xmax xmax = tuple.header.xmax;
  const Xid updater = co_await updater_of(backend, xmax);
  const bool is_own = backend.transaction().is_own(updater);
  if (!is_own && !xmax.is_multi) {
    tuple.header.xmax_hint = Hint::invalid;
  }
  co_return is_own ? Fate::own : Fate::aborted;
}

void count_check(Backend& backend, const TupleRef& tuple) {
  backend.server().page_lines.read(backend, {tuple.table.id(), tuple.tid}, Symbol::visibility);
  backend.charge(Cost::tuple_check);
  ++backend.server().stats.versions_checked;
}

/// Vacuum also asks whether those who only locked the version still run, and hints it if none does.
sim::Task<Fate> deleter_fate_for_vacuum(Backend& backend, TupleRef tuple) {
  TupleHeader& header = tuple.header;
  // It does not first test whether a plain xmax is its own.
  sim::Task<Fate> fate = header.xmax_hint == Hint::none && header.xmax.updates && !header.xmax.is_multi
                             ? ask_fate(backend, tuple, header.xmax.xid, &header.xmax_hint, nullptr)
                             : deleter_fate(backend, tuple);
  const Fate deleter = co_await fate;
  if (deleter == Fate::aborted && tuple.header.xmax_hint == Hint::none) {
    sim::Task<bool> question =
        header.xmax.is_multi ? any_locker_running(backend, header.xmax) : is_in_progress(backend, header.xmax.xid);
    const bool locked = co_await question;
    tuple.header.xmax_hint = locked ? Hint::none : Hint::invalid;
  }
  co_return deleter;
}

/// Models HeapCheckForSerializableConflictOut(): it judges the version as vacuum would, and then finds the top xid of
/// the writer that the snapshot does not see. An invisible version that is not `too_new` was replaced long ago.
sim::Task<> look_for_conflict_out(Backend& backend, TupleRef tuple, bool visible, bool too_new) {
  const Fate inserter = co_await inserter_fate(backend, tuple);
  Fate deleter = Fate::aborted;
  if (inserter == Fate::committed) {
    deleter = co_await deleter_fate_for_vacuum(backend, tuple);
  }
  const bool is_live = inserter == Fate::committed && deleter == Fate::aborted;
  const Xid updater = backend.server().multixacts.known_updater(tuple.header.xmax);
  const Xid writer = visible && deleter != Fate::aborted ? updater : tuple.header.xmin;
  const bool is_dead =
      inserter == Fate::aborted || (deleter == Fate::committed && updater < backend.transaction_xmin());
  if (!is_dead && !(is_live && visible) && writer >= backend.transaction_xmin() &&
      writer != backend.transaction().top_xid_if_any()) {
    const Xid top = co_await backend.server().strategy(Hook::topmost).topmost(backend, writer);
    if (Observer* observer = backend.server().observer) {
      observer->conflict_traced(backend, writer, top);
    }
    if (top >= backend.transaction_xmin() && top != backend.transaction().top_xid_if_any()) {
      co_await backend.server().predicate_locks->check_conflict_out(backend, tuple.table.id(), top, visible || too_new);
    }
  }
}

sim::Task<bool> test_mvcc(Backend& backend, TupleRef tuple, const Snapshot& snapshot) {
  const TupleHeader& header = tuple.header;
  Server& server = backend.server();
  const sim::Duration cpu_before = backend.process().cpu_time();
  const Fate inserter = co_await inserter_fate(backend, tuple, &snapshot.data());
  Fate deleter = Fate::aborted;
  bool visible = inserter == Fate::committed || (inserter == Fate::own && header.cmin < snapshot.command_id());
  if (visible) {
    sim::Task<Fate> fate = inserter == Fate::own && header.may_be_superseded()
                               ? own_row_deleter_fate(backend, tuple)
                               : deleter_fate(backend, tuple, &snapshot.data());
    deleter = co_await fate;
    visible = deleter != Fate::committed && (deleter != Fate::own || header.cmax >= snapshot.command_id());
  }
  backend.new_versions_passed += inserter == Fate::running ? 1 : 0;
  backend.xid_lookup_time += backend.process().cpu_time() - cpu_before;
  if (server.observer != nullptr && !backend.proc.recovery_conflict) {
    server.observer->visibility_tested(
        backend, snapshot.data(),
        {tuple.table.id(), tuple.tid, header.xmin, server.multixacts.known_updater(header.xmax)}, visible);
  }
  if (is_serializable_on(backend, tuple.table)) {
    co_await look_for_conflict_out(backend, tuple, visible, inserter == Fate::running);
  }
  co_return visible;
}

/// A would-be writer asks whether any member still runs before it asks what became of the updater.
sim::Task<Fate> present_multi_deleter_fate(Backend& backend, Xmax xmax) {
  const Xid updater = co_await updater_of(backend, xmax);
  if (backend.transaction().is_own(updater)) {
    co_return Fate::own;
  }
  const bool running = co_await any_locker_running(backend, xmax);
  if (running) {
    co_return Fate::running;
  }
  const bool committed = co_await did_commit(backend, updater);
  co_return committed ? Fate::committed : Fate::aborted;
}

}  // namespace

sim::Task<Lockers> lockers_of(Backend& backend, Xmax xmax) {
  return xmax.is_multi ? members_of(backend, xmax) : sim::Task<Lockers>::ready({xmax});
}

sim::Task<bool> any_locker_running(Backend& backend, Xmax xmax) {
  const Lockers lockers = co_await lockers_of(backend, xmax);
  if (std::ranges::any_of(lockers, [&](const Locker& locker) { return backend.transaction().is_own(locker.xid); })) {
    co_return true;
  }
  for (const Locker& locker : lockers) {
    const bool running = co_await is_in_progress(backend, locker.xid);
    if (running) {
      co_return true;
    }
  }
  co_return false;
}

sim::Task<bool> satisfies_mvcc(Backend& backend, TupleRef tuple, const Snapshot& snapshot) {
  count_check(backend, tuple);
  const bool is_untouched = tuple.header.xmin == kFrozenXid && !tuple.header.xmax.updates;
  if (is_untouched) {
    return sim::Task<bool>::ready(true);
  }
  Glance glance{backend, snapshot.data()};
  if (const std::optional<bool> visible = may_go_by_hints(backend) ? glance.at(tuple.header) : std::nullopt) {
    glance.book();
    return sim::Task<bool>::ready(*visible);
  }
  return test_mvcc(backend, tuple, snapshot);
}

sim::Task<Updatability> satisfies_update(Backend& backend, TupleRef tuple, CommandId command) {
  count_check(backend, tuple);
  TupleHeader& header = tuple.header;
  const Fate inserter = co_await inserter_fate(backend, tuple);
  if (inserter == Fate::own && header.cmin >= command) {
    co_return Updatability::self_modified;
  }
  const bool asks_members = header.xmax.is_multi && header.may_be_superseded();
  Fate deleter = Fate::aborted;
  if (asks_members) {
    deleter = co_await present_multi_deleter_fate(backend, header.xmax);
  } else {
    deleter = co_await deleter_fate(backend, tuple);
  }
  if (deleter != Fate::aborted) {
    co_return deleter == Fate::own ? Updatability::self_modified
    : deleter == Fate::running     ? Updatability::claimed
                                   : Updatability::superseded;
  }
  if (header.xmax_hint != Hint::invalid) {
    const bool locked = co_await any_locker_running(backend, header.xmax);
    if (locked) {
      co_return Updatability::claimed;
    }
    // PostgreSQL asks how a lone locker ended, although the answer changes nothing.
    if (!header.xmax.is_multi) {
      co_await did_commit(backend, header.xmax.xid);
    }
    header.xmax_hint = Hint::invalid;
  }
  co_return Updatability::free;
}

sim::Task<DirtyVerdict> satisfies_dirty(Backend& backend, TupleRef tuple) {
  count_check(backend, tuple);
  const Fate inserter = co_await inserter_fate(backend, tuple);
  if (inserter == Fate::aborted || inserter == Fate::running) {
    co_return inserter == Fate::running ? DirtyVerdict{true, tuple.header.xmin} : DirtyVerdict{};
  }
  const Fate deleter = co_await deleter_fate(backend, tuple);
  if (deleter == Fate::running) {
    co_return DirtyVerdict{true, backend.server().multixacts.known_updater(tuple.header.xmax)};
  }
  co_return DirtyVerdict{deleter == Fate::aborted};
}

sim::Task<VacuumVerdict> satisfies_vacuum(Backend& backend, TupleRef tuple) {
  using Kind = VacuumVerdict::Kind;
  const Fate inserter = co_await inserter_fate(backend, tuple);
  if (inserter == Fate::aborted) {
    co_return VacuumVerdict{Kind::dead};
  }
  const Xid xid = backend.server().multixacts.known_updater(tuple.header.xmax);
  if (inserter != Fate::committed) {
    co_return VacuumVerdict{Kind::live, xid};
  }
  const Fate deleter = co_await deleter_fate_for_vacuum(backend, tuple);
  if (deleter != Fate::committed) {
    co_return VacuumVerdict{Kind::live, deleter == Fate::aborted ? kInvalidXid : xid};
  }
  const bool removable = co_await is_removable(backend, xid);
  co_return VacuumVerdict{removable ? Kind::dead : Kind::recently_dead, xid};
}

sim::Task<bool> is_surely_dead(Backend& backend, const TupleHeader& header) {
  if (header.xmin_hint != Hint::committed || !header.xmax.updates || header.xmax_hint != Hint::committed) {
    return sim::Task<bool>::ready(header.xmin_hint == Hint::invalid);
  }
  return is_removable(backend, header.xmax.xid);
}

sim::Task<> hint_finished_xmax(Backend& backend, TupleRef tuple) {
  TupleHeader& header = tuple.header;
  if (header.xmax_hint != Hint::none) {
    co_return;
  }
  bool committed = false;
  if (header.xmax.updates) {
    committed = co_await did_commit(backend, header.xmax.xid);
  }
  std::optional<Lsn> commit;
  if (committed) {
    commit = co_await commit_lsn_of(backend, header.xmax.xid);
  }
  co_await set_hint(backend, tuple, header.xmax_hint, commit);
}

}  // namespace xactsim::postgres

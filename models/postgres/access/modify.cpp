#include <algorithm>

#include "xactsim/postgres/access/index_insert.hpp"
#include "xactsim/postgres/access/logging.hpp"
#include "xactsim/postgres/access/placement.hpp"
#include "xactsim/postgres/access/row_claim.hpp"
#include "xactsim/postgres/predicate/predicate_locks.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

TupleHeader header_by(Xid xid, CommandId command) { return {.xmin = xid, .cmin = command, .xmin_hint = Hint::none}; }

void observe_creation(Backend& backend, const Table& table, Tid tid) {
  if (Observer* observer = backend.server().observer) {
    observer->version_created(backend, table.id(), tid);
  }
}

void observe_claim(Backend& backend, const Table& table, Tid tid, Locker writer) {
  if (Observer* observer = backend.server().observer) {
    observer->row_claimed(backend, table.id(), tid, writer);
  }
}

void observe_addition(Backend& backend, Table& table, const Values& values) {
  Server& server = backend.server();
  if (server.observer != nullptr && backend.transaction().isolation() == Isolation::serializable &&
      server.has_table(table.id())) {
    server.observer->row_added(backend, table, values);
  }
}

/// If the write must not be made, lets go of the pages that it holds, and throws. Either may be null.
sim::Task<> check_for_conflict_in(Backend& backend, PredicateTarget target, const TargetPage* page, RowClaim* claim) {
  const bool may_write = co_await backend.server().predicate_locks->check_conflict_in(backend, target);
  if (!may_write && page != nullptr) {
    co_await page->pin.content_lock().release(backend);
  }
  if (!may_write && claim != nullptr) {
    co_await claim->release();
  }
  PredicateLocks::throw_if_failed(backend);
}

sim::Task<std::optional<Tid>> insert_row(Backend& backend, Table& table, Values values, bool speculative) {
  const Xid xid = co_await backend.transaction().current_xid();
  const TargetPage target = co_await find_page_with_room(backend, table);
  if (is_serializable_on(backend, table)) {
    co_await check_for_conflict_in(backend, {table.id()}, &target, nullptr);
  }
  const Tid tid = table.next_free_tid(target.block);
  backend.charge(Cost::heap_insert);
  observe_creation(backend, table, tid);
  ++backend.transaction().row_counts(table.id()).inserted;
  HeapChange change = NewVersion{tid, header_by(xid, backend.transaction().command_id()), false, values};
  co_await change_table(backend, table, std::move(change));
  co_await target.pin.content_lock().release(backend);

  backend.server().past->note_insert(backend, table, values);
  const bool indexed = co_await insert_index_entries(backend, table, tid, values, speculative);
  if (indexed) {
    observe_addition(backend, table, values);
    co_return tid;
  }
  co_await target.pin.content_lock().acquire(backend, LwMode::exclusive);
  change = Retraction{tid};
  ++backend.transaction().row_counts(table.id()).deleted;
  co_await change_table(backend, table, std::move(change));
  co_await target.pin.content_lock().release(backend);
  co_return std::nullopt;
}

/// Claims a version in order to update or delete it. Unless the result is `ok`, the claim is released again.
sim::Task<TmResult> claim_for_write(Backend& backend, RowClaim& claim) {
  Server& server = backend.server();
  const TmResult result = co_await claim.acquire();
  if (result != TmResult::ok) {
    co_await claim.release();
    co_return result;
  }
  co_await server.multixacts.set_oldest_member(backend);
  co_return result;
}

/// Whoever still has the old version locked has the new one locked too. A MultiXact passes on whole, even with
/// an updater that aborted, whom later readers then look up.
TupleHeader successor_header(const RowClaim& claim, Xid xid, CommandId command) {
  TupleHeader header = header_by(xid, command);
  const TupleHeader& old = *claim.item().header;
  if (claim.lockers_remain() && old.xmax_hint != Hint::invalid) {
    header.xmax = old.xmax;
    header.xmax.mode = old.xmax.is_multi ? old.xmax.mode : TupleLockMode::key_share;
    header.xmax_hint = Hint::none;
  }
  return header;
}

/// Models log_heap_update(): within a page, the columns before the first changed one and after the last are left out.
/// Logical decoding needs the whole row.
int unlogged_bytes(const Backend& backend, const Table& table, const Values& before, const Values& after) {
  const std::vector<int>& ends = table.def().column_ends;
  if (ends.size() != after.size() ||
      static_cast<WalLevel>(backend.server().config.settings.wal_level) == WalLevel::logical) {
    return 0;
  }
  int first_changed_byte = -1;
  int changed_bytes = 0;
  for (std::size_t column = 0; column < ends.size(); ++column) {
    if (!(before[column] == after[column])) {
      first_changed_byte = first_changed_byte >= 0 ? first_changed_byte : column == 0 ? 0 : ends[column - 1];
      changed_bytes = ends[column] - first_changed_byte;
    }
  }
  return std::max(table.def().data_bytes - changed_bytes, 0);
}

sim::Task<TargetPage> leave_page(Backend& backend, Table& table, const RowClaim& claim, NewXmax lock) {
  HeapChange change = lock;
  co_await change_table(backend, table, std::move(change));
  co_await claim.pin().content_lock().release(backend);
  co_return co_await find_page_with_room(backend, table, &claim.pin(), lock.tid.block);
}

sim::Task<TmResult> delete_row(Backend& backend, Table& table, Tid tid, CommandId command, bool moves) {
  const Xid xid = co_await backend.transaction().current_xid();
  const Locker writer{xid, TupleLockMode::exclusive, true};
  RowClaim claim{backend, table, tid, {writer.mode, true, command}};
  const TmResult result = co_await claim_for_write(backend, claim);
  if (result == TmResult::ok) {
    if (is_serializable_on(backend, table)) {
      co_await check_for_conflict_in(backend, {table.id(), tid.block, tid.offset}, nullptr, &claim);
    }
    observe_claim(backend, table, tid, writer);
    const Xmax xmax = co_await claim.xmax_with(writer);
    backend.charge(Cost::heap_lock);
    backend.transaction().row_counts(table.id()).add({.deleted = 1, .under_multixact = xmax.is_multi ? 1.0 : 0.0});
    HeapChange change = NewXmax{tid, xmax, command, xid, moves};
    co_await change_table(backend, table, std::move(change));
    co_await claim.release();
  }
  co_return result;
}

}  // namespace

sim::Task<Tid> heap_insert(Backend& backend, Table& table, Values values) {
  const std::optional<Tid> tid = co_await insert_row(backend, table, std::move(values), false);
  co_return *tid;
}

sim::Task<std::optional<Tid>> heap_insert_speculative(Backend& backend, Table& table, Values values) {
  return insert_row(backend, table, std::move(values), true);
}

sim::Task<UpdateResult> heap_update(Backend& backend, Table& table, Tid tid, Values values, CommandId command) {
  const Xid xid = co_await backend.transaction().current_xid();
  const Values before = table.values(tid);
  bool changes_index = false;
  bool changes_summary = false;
  for (const Index& index : table.indexes()) {
    const bool allows_hot = index.def().summarizes() && backend.server().version.summaries_allow_hot;
    (allows_hot ? changes_summary : changes_index) |= index.is_affected(before, values);
  }
  const bool changes_key = changes_index && std::ranges::any_of(table.indexes(), [&](const Index& index) {
                             return index.def().is_key() && index.key_differs(before, values);
                           });
  const Locker writer{xid, changes_key ? TupleLockMode::exclusive : TupleLockMode::no_key_exclusive, true};

  RowClaim claim{backend, table, tid, {writer.mode, true, command}};
  const TmResult result = co_await claim_for_write(backend, claim);
  if (result != TmResult::ok) {
    co_return UpdateResult{result, tid, writer.mode};
  }
  TupleHeader header = successor_header(claim, xid, command);
  Xmax xmax = co_await claim.xmax_with(writer);
  backend.server().past->note_update(table, tid.block, backend.transaction().top_xid_if_any());
  const bool stays = table.free_bytes(tid.block) >= table.layout().tuple_bytes();
  std::optional<TargetPage> other;
  if (!stays) {
    // The old version is marked as locked while its page is let go to find another.
    const Locker stand_in{xid, writer.mode, false};
    const Xmax locked = co_await claim.xmax_with(stand_in);
    other = co_await leave_page(backend, table, claim, NewXmax{tid, locked});
    if (claim.item().header->xmax != locked) {  // Someone took FOR KEY SHARE meanwhile.
      header.xmax = claim.item().header->xmax;
      header.xmax_hint = Hint::none;
      xmax = co_await claim.xmax_with(writer);
    }
  }
  if (is_serializable_on(backend, table)) {
    co_await check_for_conflict_in(backend, {table.id(), tid.block, tid.offset}, other ? &*other : nullptr, &claim);
  }
  observe_claim(backend, table, tid, writer);

  const bool is_hot = stays && !changes_index;
  const Tid new_tid = table.next_free_tid(stays ? tid.block : other->block);
  ServerStats& stats = backend.server().stats;
  ++stats.updates;
  stats.hot_updates += is_hot ? 1 : 0;
  backend.transaction()
      .row_counts(table.id())
      .add({.updated = 1,
            .moved = stays ? 0.0 : 1.0,
            .reindexed = changes_index ? 1.0 : 0.0,
            .not_hot = is_hot ? 0.0 : 1.0,
            .under_multixact = xmax.is_multi ? 1.0 : 0.0});
  backend.charge(Cost::heap_write);
  observe_creation(backend, table, new_tid);
  HeapChange change = VersionUpdate{{tid, xmax, command, xid},
                                    {new_tid, header, is_hot, values},
                                    stays ? unlogged_bytes(backend, table, before, values) : 0};
  co_await change_table(backend, table, std::move(change));
  if (other) {
    co_await other->pin.content_lock().release(backend);
  }
  co_await claim.release();
  if (!is_hot || changes_summary) {
    co_await insert_index_entries(backend, table, new_tid, values, false, &before, is_hot);
  }
  if (changes_index) {
    observe_addition(backend, table, values);
  }
  co_return UpdateResult{TmResult::ok, new_tid, writer.mode};
}

sim::Task<TmResult> heap_delete(Backend& backend, Table& table, Tid tid, CommandId command) {
  return delete_row(backend, table, tid, command, false);
}

sim::Task<TmResult> heap_delete_moved(Backend& backend, Table& table, Tid tid, CommandId command) {
  return delete_row(backend, table, tid, command, true);
}

}  // namespace xactsim::postgres

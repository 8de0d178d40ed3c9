#include "xactsim/postgres/access/hot_chain.hpp"

#include "xactsim/postgres/access/glance.hpp"
#include "xactsim/postgres/predicate/predicate_locks.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

/// The simulator then waits for all of a chain's cache misses at once, and not for one after the other.
void prefetch_chain(const Server& server, const Table& table, Tid tid) {
  const Page* page = table.written_page(tid.block);
  // The link of a version whose updater aborted may lead anywhere, even in a circle.
  for (std::size_t left = page != nullptr ? page->items.size() : 0; left > 0; --left) {
    const Page::Item* item = page->find(tid.offset);
    if (item == nullptr) {
      return;
    }
    __builtin_prefetch(item->tuple.get());
    server.page_lines.prefetch({table.id(), tid});
    if (!item->has_hot_successor) {
      return;
    }
    tid = item->ctid;
  }
}

/// The same as testing them one by one, but faster: moves `tid` past the versions of a chain that a glance shows to be
/// superseded and that have a successor, and returns how many.
int pass_superseded(Backend& backend, Table& table, Tid& tid, const SnapshotData& snapshot) {
  Server& server = backend.server();
  const Page* page = table.written_page(tid.block);
  int count = 0;
  Glance glance{backend, snapshot};
  const auto is_superseded = [&](const TupleHeader& header) {
    return header.xmin_hint == Hint::committed && header.xmax_hint == Hint::committed && header.xmin < snapshot.xmin &&
           glance.at(header) == false;
  };
  for (ItemView item = table.view(page, tid); item.has_hot_successor && is_superseded(*item.header); ++count) {
    const ItemView next = table.view(page, item.ctid);
    if (next.state != ItemState::normal || next.header->xmin != item.header->xmax.xid) {
      break;
    }
    server.page_lines.read(backend, {table.id(), tid}, Symbol::visibility);
    tid = item.ctid;
    item = next;
  }
  backend.charge(Cost::tuple_check, count);
  server.stats.versions_checked += count;
  return count;
}

}  // namespace

sim::Task<ChainSearch> search_hot_chain(Backend& backend, Table& table, Tid root, const Pin& pin,
                                        const Snapshot* snapshot, bool takes_predicate_lock) {
  co_await pin.content_lock().acquire(backend, LwMode::shared);
  pin.read_header();
  ChainSearch search;
  Tid tid = root;
  ItemView item = table.view(tid);
  if (item.state == ItemState::redirect) {
    tid = item.ctid;
    item = table.view(tid);
  } else if (item.heap_only) {  // Vacuum has given the line pointer to another row since the entry was read.
    item = {};
  }
  if (item.has_hot_successor) {
    prefetch_chain(backend.server(), table, tid);
  }
  // A slot that pruning freed may hold another row by now, hence the check of xmin.
  for (Xid expected_xmin = kInvalidXid;
       item.state == ItemState::normal && (expected_xmin == kInvalidXid || item.header->xmin == expected_xmin);) {
    if (!search.all_dead && item.has_hot_successor && snapshot != nullptr && may_go_by_hints(backend)) {
      search.passed += pass_superseded(backend, table, tid, snapshot->data());
      item = table.view(tid);
    }
    const TupleRef tuple{table, tid, *item.header};
    DirtyVerdict verdict;
    if (snapshot != nullptr) {
      verdict.exists = co_await satisfies_mvcc(backend, tuple, *snapshot);
    } else {
      verdict = co_await satisfies_dirty(backend, tuple);
    }
    if (verdict.exists) {
      if (takes_predicate_lock && is_serializable_on(backend, table)) {
        backend.server().predicate_locks->lock_row(backend, tuple);
      }
      search = {tid, verdict.depends_on, false, search.passed};
      break;
    }
    ++search.passed;
    if (search.all_dead) {
      search.all_dead = co_await is_surely_dead(backend, *item.header);
    }
    if (!item.is_hot_updated()) {
      break;
    }
    expected_xmin = backend.server().multixacts.known_updater(item.header->xmax);
    tid = item.ctid;
    item = table.view(tid);
  }
  // A standby cannot trust its own horizon. It drops an entry once the primary has pruned the whole chain.
  if (backend.in_recovery()) {
    search.all_dead = tid == root && item.state == ItemState::dead;
  }
  backend.versions_passed += search.passed;
  co_await pin.content_lock().release(backend);
  co_return search;
}

sim::Task<bool> is_dead_chain(Backend& backend, Table& table, Tid root) {
  const ItemView first = table.view(root);
  Tid tid = first.state == ItemState::redirect ? first.ctid : root;
  Xid expected_xmin = kInvalidXid;
  for (ItemView item = table.view(tid);
       item.state == ItemState::normal && (expected_xmin == kInvalidXid || item.header->xmin == expected_xmin);
       item = table.view(tid)) {
    const TupleRef tuple{table, tid, *item.header};
    backend.charge(Cost::tuple_check);
    const VacuumVerdict verdict = co_await satisfies_vacuum(backend, tuple);
    if (verdict.kind != VacuumVerdict::Kind::dead || !item.is_hot_updated()) {
      co_return verdict.kind == VacuumVerdict::Kind::dead;
    }
    expected_xmin = backend.server().multixacts.known_updater(item.header->xmax);
    tid = item.ctid;
  }
  co_return true;
}

std::optional<Tid> collect_entries(Table& table, int index, const Key& key, std::optional<Tid> after, std::size_t limit,
                                   Tids& tids) {
  tids.clear();
  table.indexes()[index].collect(key, after, limit, tids);
  const std::size_t count = tids.size();
  const std::optional<Tid> last = count == limit ? std::optional{tids.back()} : std::nullopt;
  for (std::size_t i = 0; i < count; ++i) {
    if (const std::optional<Tid> moved = table.implicit().moved_version_of(tids[i])) {
      tids.push_back(*moved);
    }
  }
  if (tids.size() > count && !std::ranges::is_sorted(tids)) {
    std::ranges::sort(tids);
  }
  if (tids.size() > 1) {
    table.prefetch(tids);
  }
  return last;
}

}  // namespace xactsim::postgres

#include "xactsim/postgres/access/index_insert.hpp"

#include <algorithm>
#include <limits>

#include "xactsim/postgres/access/btree.hpp"
#include "xactsim/postgres/access/full_leaf.hpp"
#include "xactsim/postgres/access/hot_chain.hpp"
#include "xactsim/postgres/access/logging.hpp"
#include "xactsim/postgres/access/prune.hpp"
#include "xactsim/postgres/access/version_meter.hpp"
#include "xactsim/postgres/heap/leaf_entries.hpp"
#include "xactsim/postgres/predicate/predicate_locks.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

bool can_collide(const Index& index, const Key& key) {
  return index.def().unique && !key.empty() && std::ranges::none_of(key, [&](const Datum& part) {
           return (part.is_null() && !index.def().nulls_collide) || part.is_unknown();
         });
}

/// Only `for_any` is an index scan. For `for_second`, the first settled row found does not count. An unchanged key can
/// have no duplicate, so where nobody counts the time, `latest_only` just leaves the usual hints.
enum class Check : std::uint8_t { before_inserting, for_any, for_second, latest_only };

/// Models _bt_check_unique(). No time passes between its last look at the index and its return, since a key's entries
/// may go on past the leaf that is locked.
sim::Task<ChainSearch> find_duplicate(Backend& backend, Table& table, int index, const Key& key, Check check) {
  bool passes_one = check == Check::for_second;
  bool has_passed_skipped = false;
  Tids checked;
  IndexStep step{.cpu_before = backend.process().cpu_time(), .blks_read_before = backend.blks_read, .key = &key};
  const VersionMeter meter{backend};
  DoomedEntries doomed{table, index, table.indexes()[index].shape().clock()};
  for (Tids entries;;) {
    collect_entries(table, index, key, std::nullopt, std::numeric_limits<std::size_t>::max(), entries);
    Tids fresh;
    std::ranges::set_difference(entries, checked, std::back_inserter(fresh));
    if (fresh.empty()) {
      if (step.versions_passed > 0 && !std::exchange(has_passed_skipped, true)) {
        const sim::Instant before = backend.now();
        co_await backend.server().past->check_unique(backend, table, step);
        if (backend.now() > before) {
          continue;
        }
      }
      meter.book(1);
      co_return ChainSearch{.passed = static_cast<int>(step.versions_passed)};
    }
    if (check == Check::latest_only && fresh.size() > 2) {
      fresh.erase(fresh.begin(), fresh.end() - 2);
    }
    for (const Tid entry : fresh) {
      if (table.is_killed(index, entry)) {
        continue;
      }
      backend.server().stats.idx_tup_read += check == Check::for_any ? 1 : 0;
      const Pin pin{backend, table.id(), entry.block};
      co_await pin.read_in(heap_page(table, entry.block));
      co_await prune_on_access(backend, table, entry.block, pin);
      const ChainSearch search = co_await search_hot_chain(backend, table, entry, pin, nullptr);
      step.versions_passed += search.passed;
      // Vacuum may have given the line pointer to another row since the entry was read.
      if (search.found && !table.indexes()[index].surely_holds(table.values(*search.found), key)) {
        continue;
      }
      if (search.found && (search.depends_on != kInvalidXid || !std::exchange(passes_one, false))) {
        co_return search;
      }
      if (search.all_dead) {
        doomed.add(key, entry);
      }
    }
    checked = entries;
  }
}

sim::Task<std::optional<Tid>> look_up_key(Backend& backend, Table& table, int index, const Key& key, WaitPolicy wait,
                                          Check check) {
  for (;;) {
    // A deferrable key's first check is part of the insertion, which has descended already.
    if (wait == WaitPolicy::block) {
      backend.charge(Cost::index_descent);
      const std::int64_t first = table.indexes()[index].shape().leaf_of(key, kFirstTid);
      const Pin leaf = co_await descend_to_leaf(backend, table, index, first, LwMode::shared);
      co_await leaf.content_lock().release(backend);
    }
    ChainSearch search;
    if (can_collide(table.indexes()[index], key)) {
      search = co_await find_duplicate(backend, table, index, key, check);
    }
    if (search.depends_on == kInvalidXid || wait != WaitPolicy::block) {
      co_return search.found;
    }
    co_await xact_lock_table_wait(backend, search.depends_on);
  }
}

/// Models _bt_doinsert(). Returns the row in the way, if there is one, and then adds nothing.
sim::Task<ChainSearch> insert_entry(Backend& backend, Table& table, int number, Tid tid, const Key& key,
                                    bool is_unchanged, bool is_further_row) {
  Index& index = table.indexes()[number];
  BTreeShape& shape = index.shape();
  std::int64_t locked = shape.leaf_of(key, tid);
  backend.charge(is_further_row || shape.is_last(locked) ? Cost::index_append : Cost::index_insert);
  Pin leaf = co_await descend_to_leaf(backend, table, number, locked, LwMode::exclusive);
  // It may have split meanwhile.
  while (shape.leaf_of(key, tid) != locked) {
    co_await leaf.content_lock().release(backend);
    locked = shape.leaf_of(key, tid);
    leaf = co_await step_to_leaf(backend, table, number, locked, LwMode::exclusive);
  }
  ChainSearch search;
  if (can_collide(index, key) && !index.def().deferrable) {
    const bool is_brief =
        is_unchanged && index.def().is_plain() && backend.server().past->may_try_latest_first(backend);
    search =
        co_await find_duplicate(backend, table, number, key, is_brief ? Check::latest_only : Check::before_inserting);
  }
  if (!search.found) {
    HeapChange change = IndexInsertion{number, key, tid};
    co_await change_table(backend, table, std::move(change));
    if (shape.touch(key, tid).is_overfull()) {
      IndexPlace added{key, tid};
      co_await make_room_on_leaf(backend, table, number, std::move(added), is_unchanged || search.passed > 0);
    }
  }
  co_await leaf.content_lock().release(backend);
  co_return search;
}

}  // namespace

sim::Task<std::optional<Tid>> find_conflict(Backend& backend, Table& table, int index, const Values& values) {
  if (!table.indexes()[index].holds(values)) {
    co_return std::nullopt;
  }
  const Key key = table.indexes()[index].key_of(values);
  backend.server().past->note_search(table);
  co_return co_await look_up_key(backend, table, index, key, WaitPolicy::block, Check::for_any);
}

sim::Task<bool> has_duplicate(Backend& backend, Table& table, int index, const Values& values, WaitPolicy wait) {
  const Key key = table.indexes()[index].key_of(values);
  const std::optional<Tid> second = co_await look_up_key(backend, table, index, key, wait, Check::for_second);
  co_return second.has_value();
}

SqlError duplicate_key_error(const Table& table, int index) {
  return {sqlstate::kUniqueViolation,
          "duplicate key value violates unique constraint \"" + table.def().indexes[index].name + "\""};
}

sim::Task<bool> insert_index_entries(Backend& backend, Table& table, Tid tid, const Values& values, bool speculative,
                                     const Values* before, bool only_summaries) {
  const bool is_further_row = std::exchange(backend.caches.statement_indexed, &table) == &table;
  for (int number = 0; number < std::ssize(table.indexes()); ++number) {
    Index& index = table.indexes()[number];
    if ((only_summaries && !index.def().summarizes()) || !index.holds(values)) {
      continue;
    }
    const Key key = index.key_of(values);
    const bool is_unchanged = before != nullptr && !index.key_differs(*before, values);
    ChainSearch search;
    if (index.def().summarizes() && index.summaries().covers(tid.block, key[0])) {
      backend.charge(Cost::index_descent);
    } else {
      search = co_await insert_entry(backend, table, number, tid, key, is_unchanged, is_further_row);
    }
    while (search.depends_on != kInvalidXid && !speculative) {
      co_await xact_lock_table_wait(backend, search.depends_on);
      search = co_await insert_entry(backend, table, number, tid, key, is_unchanged, is_further_row);
    }
    // A duplicate that a SERIALIZABLE transaction has looked for in vain is reported as the conflict that it is.
    if (is_serializable_on(backend, table)) {
      co_await backend.server().predicate_locks->check_entry(backend, table, number, key, tid);
      PredicateLocks::throw_if_failed(backend);
    }
    if (search.found && speculative) {
      co_return false;
    }
    if (search.found) {
      throw duplicate_key_error(table, number);
    }
  }
  co_return true;
}

}  // namespace xactsim::postgres

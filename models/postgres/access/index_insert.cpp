#include "xactsim/postgres/access/index_insert.hpp"

#include <algorithm>
#include <limits>

#include "xactsim/postgres/access/hot_chain.hpp"
#include "xactsim/postgres/access/logging.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

bool can_collide(const Index& index, const Key& key) {
  return index.def().unique && !key.empty() &&
         std::ranges::none_of(key, [](const Datum& part) { return part.is_null() || part.is_unknown(); });
}

/// Models _bt_check_unique(). No time passes between its last look at the index and its return, which stands in
/// for the lock on the leaf page.
sim::Task<ChainSearch> find_duplicate(Backend& backend, Table& table, int index, const Key& key) {
  Tids checked;
  for (Tids entries;;) {
    collect_entries(table, index, key, std::nullopt, std::numeric_limits<std::size_t>::max(), entries);
    Tids fresh;
    std::ranges::set_difference(entries, checked, std::back_inserter(fresh));
    if (fresh.empty()) {
      co_return ChainSearch{};
    }
    for (const Tid entry : fresh) {
      if (table.is_killed(index, entry)) {
        continue;
      }
      const Pin pin{backend, table.id(), entry.block};
      const ChainSearch search = co_await search_hot_chain(backend, table, entry, pin, nullptr);
      if (search.found) {
        co_return search;
      }
      if (search.all_dead) {
        table.kill_entry(index, key, entry);
      }
    }
    checked = entries;
  }
}

sim::Task<std::optional<Tid>> find_settled_duplicate(Backend& backend, Table& table, int index, const Key& key) {
  for (;;) {
    const ChainSearch search = co_await find_duplicate(backend, table, index, key);
    if (search.depends_on == kInvalidXid) {
      co_return search.found;
    }
    co_await xact_lock_table_wait(backend, search.depends_on);
  }
}

}  // namespace

sim::Task<std::optional<Tid>> find_conflict(Backend& backend, Table& table, int index, const Values& values) {
  const Key key = table.indexes()[index].key_of(values);
  backend.charge(Cost::index_descent);
  if (!can_collide(table.indexes()[index], key)) {
    co_return std::nullopt;
  }
  co_return co_await find_settled_duplicate(backend, table, index, key);
}

sim::Task<bool> insert_index_entries(Backend& backend, Table& table, Tid tid, const Values& values, bool speculative) {
  for (int number = 0; number < std::ssize(table.indexes()); ++number) {
    const Index& index = table.indexes()[number];
    Key key = index.key_of(values);
    backend.charge(Cost::index_insert);
    if (can_collide(index, key) && speculative) {
      const ChainSearch search = co_await find_duplicate(backend, table, number, key);
      if (search.found) {
        co_return false;
      }
    } else if (can_collide(index, key)) {
      const std::optional<Tid> duplicate = co_await find_settled_duplicate(backend, table, number, key);
      if (duplicate) {
        throw SqlError{sqlstate::kUniqueViolation,
                       "duplicate key value violates unique constraint \"" + index.def().name + "\""};
      }
    }
    HeapChange change = IndexInsertion{number, std::move(key), tid};
    co_await change_table(backend, table, std::move(change));
  }
  co_return true;
}

}  // namespace xactsim::postgres

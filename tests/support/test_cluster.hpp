#pragma once

#include <doctest/doctest.h>

#include <optional>
#include <string_view>

#include "xactsim/postgres/access/access.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/strategies/check/checker.hpp"
#include "xactsim/strategies/registry.hpp"

namespace xactsim::postgres {

inline ClusterConfig test_config(std::string_view design = "always-set", int version = 15) {
  ClusterConfig config;
  config.primary.machine = {.cores = 256, .costs = machine::Costs::uniform(100)};
  config.primary.version = version;
  strategies::Registry::built_in().find(design)->configure(config.primary.strategy);
  return config;
}

/// t (id PRIMARY KEY, v), with ids from 1 and every v 0: 226 rows to a full page.
inline TableDef test_table(std::int64_t rows = 1000, int fillfactor = 100) {
  return {.name = "t",
          .data_bytes = 8,
          .fillfactor = fillfactor,
          .indexes = {{"t_pkey", {0}, true}},
          .rows = {{rows, {Series{}, Datum::integer(0)}}}};
}

/// A cluster under the checker, which a test drives one step at a time.
class TestCluster {
 public:
  explicit TestCluster(const ClusterConfig& config = test_config(), TableDef table = test_table())
      : catalog_{std::move(table)}, cluster{simulator, config, catalog_, 1, &checker} {}
  /// For a test that takes liberties, such as reading pages that nobody wrote.
  struct Unchecked {};
  explicit TestCluster(Unchecked /*tag*/, const ClusterConfig& config = test_config())
      : catalog_{test_table()}, cluster{simulator, config, catalog_, 1} {}

  /// Lets up to `span` pass, and says whether the task is done.
  template <typename T>
  bool finishes(sim::Task<T>& task, sim::Duration span = std::chrono::milliseconds{10}) {
    for (const sim::Instant end = simulator.now() + span; !task.await_ready() && simulator.now() < end;) {
      simulator.run(simulator.now() + std::max<sim::Duration>(span / 1000, std::chrono::microseconds{5}));
    }
    return task.await_ready();
  }
  template <typename T>
  T run(sim::Task<T> task) {
    REQUIRE((finishes(task) || finishes(task, std::chrono::hours{1})));
    return task.await_resume();
  }

  /// A backend in a new transaction. It takes a thread when it first needs one.
  Backend& begin(Role role = Role::primary) {
    Backend& backend = cluster.connect(role);
    backend.transaction().start();
    return backend;
  }
  void savepoints(Backend& backend, int count) {
    for (int i = 0; i < count; ++i) {
      backend.transaction().begin_subtransaction();
    }
  }
  Xid xid(Backend& backend) { return run(backend.transaction().current_xid()); }
  void commit(Backend& backend) { run(backend.transaction().commit()); }
  /// Completes an xid, which puts all earlier ones inside the next snapshot.
  void burn_xid() {
    Backend& backend = begin();
    xid(backend);
    commit(backend);
  }

  ServerStats stats(Role role = Role::primary) const { return cluster.stats(role); }
  std::int64_t accesses(SlruKind kind = SlruKind::subtransaction, Role role = Role::primary) const {
    return stats(role).of(kind).accesses();
  }

  sim::Simulator simulator;
  strategies::Checker checker;

 private:
  Catalog catalog_;

 public:
  Cluster cluster;
};

inline KeyRange with_id(std::int64_t id) { return {.equal = {Datum::integer(id)}}; }

/// SELECT v FROM t WHERE id = ..., or -1 if there is no such row.
inline sim::Task<std::int64_t> read_row(Backend& backend, std::int64_t id) {
  const Snapshot snapshot = co_await backend.transaction().snapshot();
  Scan scan{backend, open_table(backend, 0), snapshot, 0, with_id(id)};
  std::int64_t value = -1;
  for (bool found = co_await scan.next(); found; found = co_await scan.next()) {
    CHECK(value == -1);
    value = scan.column(1).as_integer();
  }
  co_return value;
}

/// UPDATE t SET v = v + 1 WHERE id = ..., under READ COMMITTED; or with `lock`, SELECT ... FOR that mode.
inline sim::Task<> write_row(Backend& backend, std::int64_t id, std::optional<TupleLockMode> lock = {}) {
  const Snapshot snapshot = co_await backend.transaction().snapshot();
  Table& table = open_table(backend, 0);
  Scan scan{backend, table, snapshot, 0, with_id(id)};
  const bool found = co_await scan.next();
  REQUIRE(found);
  const LockRequest request{lock.value_or(TupleLockMode::no_key_exclusive), WaitPolicy::block, true,
                            snapshot.command_id()};
  for (Tid tid = scan.tid();;) {
    if (!lock) {
      Values values = fetch_values(table, tid);
      values[1] = Datum::integer(values[1].as_integer() + 1);
      const UpdateResult update = co_await heap_update(backend, table, tid, values, snapshot.command_id());
      if (update.result == TmResult::ok) {
        break;
      }
    }
    const LockResult locked = co_await heap_lock_tuple(backend, table, tid, request);
    REQUIRE(locked.result == TmResult::ok);
    tid = locked.tid;
    if (lock) {
      break;
    }
  }
  backend.transaction().command_counter_increment();
}

}  // namespace xactsim::postgres

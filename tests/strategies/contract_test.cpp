// What every design must do. A design that is added to the registry is tested here without further ado.

#include "support/test_cluster.hpp"
#include "xactsim/sim/random.hpp"

namespace xactsim::postgres {
namespace {

using namespace std::chrono_literals;

/// Runs `test` for each design, with a standby, from ordinary xids and across a clog page's edge and wraparound.
template <typename Test>
void for_each_design(Test test) {
  const strategies::Registry registry = strategies::Registry::built_in();
  for (const strategies::Design& design : registry.designs()) {
    for (const Xid next_xid : {Xid{1000}, Xid{32768 - 2}, (Xid{1} << 32) - 2}) {
      CAPTURE(design.name);
      CAPTURE(next_xid);
      ClusterConfig config = test_config(design.name);
      config.next_xid = next_xid;
      config.standby = config.primary;
      TestCluster db{config};
      test(db);
    }
  }
}

/// What a new transaction reads, which must be the same on both servers.
std::int64_t read_on_both(TestCluster& db, std::int64_t id) {
  db.run(db.cluster.catch_up_standby());
  const std::int64_t value = db.run(read_row(db.begin(), id));
  CHECK(db.run(read_row(db.begin(Role::standby), id)) == value);
  return value;
}

TEST_CASE("a subtransaction's write is invisible until its top transaction commits, overflowed or not") {
  for (const int depth : {1, 64, 65, 80}) {
    for_each_design([&](TestCluster& db) {
      Backend& writer = db.begin();
      db.savepoints(writer, 1);
      db.run(write_row(writer, 1));
      db.savepoints(writer, depth - 1);
      db.run(write_row(writer, 2));
      db.run(writer.transaction().release_subtransaction());
      db.burn_xid();
      CHECK(read_on_both(db, 1) + read_on_both(db, 2) == 0);
      CHECK(db.run(read_row(writer, 2)) == 1);
      db.commit(writer);
      CHECK(read_on_both(db, 1) + read_on_both(db, 2) == 2);
    });
  }
}

TEST_CASE("a rolled-back subtransaction stays undone when its parent commits") {
  for_each_design([](TestCluster& db) {
    Backend& writer = db.begin();
    db.run(write_row(writer, 1));
    db.savepoints(writer, 2);
    db.run(write_row(writer, 2));
    db.run(writer.transaction().release_subtransaction());
    db.run(writer.transaction().abort_subtransaction());
    db.commit(writer);
    CHECK(read_on_both(db, 1) == 1);
    CHECK(read_on_both(db, 2) == 0);
  });
}

TEST_CASE("a snapshot keeps its view after the transactions that it saw running commit") {
  for_each_design([](TestCluster& db) {
    Backend& writer = db.begin();
    db.savepoints(writer, 70);
    db.run(write_row(writer, 1));
    db.burn_xid();
    Backend& reader = db.begin();
    reader.transaction().set_isolation(Isolation::repeatable_read);
    CHECK(db.run(read_row(reader, 1)) == 0);
    db.commit(writer);
    CHECK(read_on_both(db, 1) == 1);
    CHECK(db.run(read_row(reader, 1)) == 0);
  });
}

TEST_CASE("a waiter for a released subtransaction's row waits for the top transaction, then builds on its update") {
  for (const int depth : {1, 70}) {
    for_each_design([&](TestCluster& db) {
      Backend& holder = db.begin();
      db.savepoints(holder, depth);
      db.run(write_row(holder, 1));
      db.run(holder.transaction().release_subtransaction());
      db.burn_xid();
      Backend& waiter = db.begin();
      sim::Task<> update = write_row(waiter, 1);
      CHECK_FALSE(db.finishes(update));
      CHECK(waiter.wait_event() == WaitEvent::lock_transactionid);
      db.commit(holder);
      REQUIRE(db.finishes(update, 200us));
      db.commit(waiter);
      CHECK(read_on_both(db, 1) == 2);
    });
  }
}

TEST_CASE("rolling back an open subtransaction frees its row at once") {
  for_each_design([](TestCluster& db) {
    Backend& holder = db.begin();
    db.savepoints(holder, 1);
    db.run(write_row(holder, 1));
    sim::Task<> update = write_row(db.begin(), 1);
    CHECK_FALSE(db.finishes(update));
    db.run(holder.transaction().abort_subtransaction());
    CHECK(db.finishes(update, 200us));
  });
}

TEST_CASE("the horizon stays at the oldest running xid, and moves on when that ends") {
  for_each_design([](TestCluster& db) {
    Backend& holder = db.begin();
    const Xid oldest = db.xid(holder);
    db.burn_xid();
    CHECK(db.cluster.status(Role::primary).horizon == oldest);
    db.commit(holder);
    CHECK(db.cluster.status(Role::primary).horizon == db.cluster.status(Role::primary).next_xid);
  });
}

sim::Task<> increment_repeatedly(Backend& backend, int times) {
  sim::Random random{1, static_cast<std::uint64_t>(backend.id())};
  for (int i = 0; i < times; ++i) {
    Transaction& transaction = backend.transaction();
    for (std::int64_t depth = random.between(0, 9) == 0 ? 66 : random.between(0, 2); depth > 0; --depth) {
      transaction.begin_subtransaction();
    }
    transaction.begin_subtransaction();
    co_await write_row(backend, 1);
    co_await transaction.abort_subtransaction();
    co_await write_row(backend, 1);
    co_await transaction.commit();
    transaction.start();
  }
}

TEST_CASE("racing increments of one row lose nothing") {
  for_each_design([](TestCluster& db) {
    std::vector<sim::Task<>> writers;
    writers.reserve(6);
    for (int i = 0; i < 6; ++i) {
      writers.push_back(increment_repeatedly(db.begin(), 25));
    }
    for (sim::Task<>& writer : writers) {
      db.run(std::move(writer));
    }
    CHECK(read_on_both(db, 1) == 6 * 25);
    CHECK(db.checker.counts().row_waits > 0);
  });
}

}  // namespace
}  // namespace xactsim::postgres

#include "support/test_cluster.hpp"

namespace xactsim::postgres {
namespace {

using namespace std::chrono_literals;

TEST_CASE("the first waiter for a row waits on the xid, and later ones on the tuple lock") {
  TestCluster db;
  db.run(write_row(db.begin(), 1));
  Backend& first = db.begin();
  Backend& second = db.begin();
  sim::Task<> first_update = write_row(first, 1);
  CHECK_FALSE(db.finishes(first_update));
  sim::Task<> second_update = write_row(second, 1);
  CHECK_FALSE(db.finishes(second_update));
  CHECK(first.wait_event() == WaitEvent::lock_transactionid);
  CHECK(second.wait_event() == WaitEvent::lock_tuple);
}

TEST_CASE("FOR KEY SHARE does not hold up an update, and carries over to its new version") {
  TestCluster db;
  db.run(write_row(db.begin(), 1, TupleLockMode::key_share));
  Backend& updater = db.begin();
  db.run(write_row(updater, 1));
  db.commit(updater);
  sim::Task<> exclusive = write_row(db.begin(), 1, TupleLockMode::exclusive);
  CHECK_FALSE(db.finishes(exclusive));
}

TEST_CASE("locking a held row again after an aborted update of it makes no further MultiXact") {
  TestCluster db{test_config(), test_table(1000, 50)};
  Backend& backend = db.begin();
  db.run(write_row(backend, 1, TupleLockMode::no_key_exclusive));
  db.savepoints(backend, 1);
  db.run(write_row(backend, 1));
  db.run(backend.transaction().abort_subtransaction());
  db.savepoints(backend, 1);
  db.run(write_row(backend, 1, TupleLockMode::share));
  CHECK(db.stats().multixacts == 1);
}

TEST_CASE("a deadlock fails whoever has waited for deadlock_timeout first") {
  TestCluster db;
  Backend& a = db.begin();
  Backend& b = db.begin();
  db.run(write_row(a, 1));
  db.run(write_row(b, 2));
  sim::Task<> a_waits = write_row(a, 2);
  CHECK_FALSE(db.finishes(a_waits));
  sim::Task<> b_waits = write_row(b, 1);
  CHECK_FALSE(db.finishes(a_waits, 980ms));
  REQUIRE(db.finishes(a_waits, 15ms));
  CHECK_THROWS_WITH(a_waits.await_resume(), "deadlock detected");
  db.run(a.transaction().abort());
  db.run(std::move(b_waits));
  CHECK(db.stats().deadlocks == 1);
}

TEST_CASE("lock_timeout ends a wait") {
  TestCluster db;
  db.run(write_row(db.begin(), 1));
  Backend& waiter = db.begin();
  waiter.settings.lock_timeout = 5ms;
  CHECK_THROWS_WITH(db.run(write_row(waiter, 1)), "canceling statement due to lock timeout");
}

TEST_CASE("a strong table lock waits for fast-path locks, and later weak ones queue behind it") {
  TestCluster db;
  const LockTag table = LockTag::of_relation(0);
  Backend& reader = db.begin();
  db.run(reader.transaction().lock(table, LockMode::access_share));
  Backend& changer = db.begin();
  sim::Task<bool> strong = changer.transaction().lock(table, LockMode::access_exclusive);
  CHECK_FALSE(db.finishes(strong));
  sim::Task<bool> weak = db.begin().transaction().lock(table, LockMode::access_share);
  db.commit(reader);
  CHECK(db.finishes(strong));
  CHECK_FALSE(db.finishes(weak));
  db.commit(changer);
  CHECK(db.finishes(weak));
}

TEST_CASE("thousands of open savepoints that wrote exhaust the lock table") {
  TestCluster db;
  Backend& backend = db.begin();
  db.savepoints(backend, 7000);
  db.xid(backend);
  db.savepoints(backend, 9000);
  CHECK_THROWS_AS(db.xid(backend), SqlError);
}

}  // namespace
}  // namespace xactsim::postgres

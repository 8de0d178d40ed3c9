#include "support/test_cluster.hpp"

namespace xactsim::postgres {
namespace {

ClusterConfig with_standby(WalLevel wal_level = WalLevel::replica) {
  ClusterConfig config = test_config();
  config.primary.settings.wal_level = static_cast<std::int64_t>(wal_level);
  config.standby = config.primary;
  return config;
}

bool standby_is_overflowed(TestCluster& db) {
  db.run(db.cluster.catch_up_standby());
  return db.cluster.status(Role::standby).snapshots_overflowed;
}

TEST_CASE("a standby overflows at the 64th subxid, rolled-back ones included, until every older xid has ended") {
  TestCluster db{with_standby()};
  Backend& older = db.begin();
  db.run(write_row(older, 2));
  Backend& writer = db.begin();
  for (int i = 0; i < 64; ++i) {
    CHECK_FALSE(standby_is_overflowed(db));
    db.savepoints(writer, 1);
    db.run(write_row(writer, 1));
    db.run(writer.transaction().abort_subtransaction());
  }
  CHECK_FALSE(writer.proc.overflowed);
  db.commit(writer);
  CHECK(standby_is_overflowed(db));
  db.commit(older);
  CHECK_FALSE(standby_is_overflowed(db));
}

TEST_CASE("under wal_level = logical one savepoint overflows a standby, unless the top level wrote first") {
  for (const bool top_writes : {false, true}) {
    TestCluster db{with_standby(WalLevel::logical)};
    Backend& writer = db.begin();
    if (top_writes) {
      db.run(write_row(writer, 2));
    }
    db.savepoints(writer, 1);
    db.run(write_row(writer, 1));
    CHECK(standby_is_overflowed(db) == !top_writes);
  }
}

TEST_CASE("pruning on the primary cancels an old snapshot on the standby, unless it sends feedback") {
  for (const bool feedback : {false, true}) {
    ClusterConfig config = with_standby();
    config.standby->settings.hot_standby_feedback = feedback ? 1 : 0;
    TestCluster db{config, test_table(1000, 50)};
    Backend& reader = db.begin(Role::standby);
    reader.transaction().set_isolation(Isolation::repeatable_read);
    db.run(read_row(reader, 1));
    for (int i = 0; i < 3; ++i) {
      Backend& writer = db.begin();
      db.run(write_row(writer, 1));
      db.commit(writer);
    }
    db.run(db.cluster.catch_up_standby());
    if (feedback) {
      CHECK(db.run(read_row(reader, 1)) == 0);
    } else {
      CHECK(db.simulator.now().since_start() > std::chrono::seconds{30});
      CHECK_THROWS_WITH(db.run(read_row(reader, 1)), "canceling statement due to conflict with recovery");
    }
  }
}

/// The locks and buckets that replaying one lockless commit visits, beside a transaction with 50 locks.
double visited_by_a_commit(LockReplay design, bool flag) {
  ClusterConfig config = with_standby();
  config.standby->strategy.lock_replay = design;
  config.standby->strategy.lock_replay_flag = flag;
  TestCluster db{config};
  Backend& creator = db.begin();
  for (int i = 0; i < 50; ++i) {
    db.run(log_create_relation(creator));
  }
  db.burn_xid();
  db.run(db.cluster.catch_up_standby());
  return db.stats(Role::standby).cpu_s[static_cast<std::size_t>(Symbol::standby_release_locks)] / 100e-9;
}

TEST_CASE("only one list makes every commit's replay visit every lock, and the flag spares even that") {
  CHECK(visited_by_a_commit(LockReplay::list, false) == doctest::Approx(50));
  CHECK(visited_by_a_commit(LockReplay::buckets, false) == doctest::Approx(1));
  CHECK(visited_by_a_commit(LockReplay::bloom, false) == doctest::Approx(2));
  CHECK(visited_by_a_commit(LockReplay::hash, false) == doctest::Approx(1));
  CHECK(visited_by_a_commit(LockReplay::list, true) == 0);
}

TEST_CASE("a checkpoint writes and truncates the SLRUs on both servers") {
  TestCluster db{with_standby()};
  db.burn_xid();
  db.simulator.run(sim::Instant{} + std::chrono::seconds{301});
  for (const Role role : {Role::primary, Role::standby}) {
    CHECK(db.stats(role).of(SlruKind::transaction).blks_written == 1);
    CHECK(db.stats(role).of(SlruKind::subtransaction).truncates == 1);
  }
}

}  // namespace
}  // namespace xactsim::postgres

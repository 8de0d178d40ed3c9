#include "support/test_cluster.hpp"

namespace xactsim::postgres {
namespace {

ClusterConfig with_lwlock(LwLockKind kind) {
  ClusterConfig config = test_config();
  config.primary.strategy.lwlock = kind;
  return config;
}

TEST_CASE("a shared locker overtakes a sleeping exclusive one, unless the lock is fair") {
  for (const LwLockKind kind : {LwLockKind::cas, LwLockKind::fetch_add, LwLockKind::fair}) {
    TestCluster db{with_lwlock(kind)};
    LwLock lock{WaitEvent::proc_array};
    db.run(lock.acquire(db.begin(), LwMode::shared));
    sim::Task<> exclusive = lock.acquire(db.begin(), LwMode::exclusive);
    CHECK_FALSE(db.finishes(exclusive));
    sim::Task<> latecomer = lock.acquire(db.begin(), LwMode::shared);
    CHECK(db.finishes(latecomer) == (kind != LwLockKind::fair));
    CHECK(db.cluster.status(Role::primary).longest_lwlock_wait_event == WaitEvent::proc_array);
  }
}

TEST_CASE("a release wakes every shared waiter behind a shared one, and passes over the exclusive ones") {
  TestCluster db;
  LwLock lock{WaitEvent::proc_array};
  Backend& holder = db.begin();
  db.run(lock.acquire(holder, LwMode::exclusive));
  std::vector<sim::Task<>> waiters;
  for (const LwMode mode : {LwMode::shared, LwMode::exclusive, LwMode::shared}) {
    waiters.push_back(lock.acquire(db.begin(), mode));
    CHECK_FALSE(db.finishes(waiters.back()));
  }
  db.run(lock.release(holder));
  CHECK(db.finishes(waiters[0]));
  CHECK_FALSE(db.finishes(waiters[1]));
  CHECK(db.finishes(waiters[2]));
}

struct Room {
  LwLock lock{WaitEvent::proc_array};
  int readers = 0;
  int writers = 0;
  int clashes = 0;
};

sim::Task<> enter_repeatedly(Backend& backend, Room& room) {
  for (int i = 0; i < 200; ++i) {
    const bool writes = (i + backend.id()) % 3 == 0;
    co_await room.lock.acquire(backend, writes ? LwMode::exclusive : LwMode::shared);
    room.clashes += room.writers + (writes ? room.readers : 0);
    ++(writes ? room.writers : room.readers);
    backend.charge(Cost::row, i % 7);
    co_await backend.process().sync();
    --(writes ? room.writers : room.readers);
    co_await room.lock.release(backend);
  }
}

TEST_CASE("under every design and retry rule, with preemption, the lock excludes and nobody is left asleep") {
  for (const LwLockKind kind : {LwLockKind::cas, LwLockKind::fetch_add, LwLockKind::fair}) {
    for (const machine::CasRetry retry : {machine::CasRetry::keep_line, machine::CasRetry::requeue}) {
      ClusterConfig config = with_lwlock(kind);
      config.primary.machine.cores = 5;
      config.primary.machine.cas_retry = retry;
      config.primary.machine.perturbation = 0.01;
      TestCluster db{config};
      Room room;
      int done = 0;
      const auto visit = [&](Backend& backend) -> sim::Task<> {
        co_await enter_repeatedly(backend, room);
        co_await backend.process().leave();
        ++done;
      };
      for (int i = 0; i < 8; ++i) {
        db.simulator.spawn(visit(db.begin()));
      }
      db.simulator.run(sim::Instant{} + std::chrono::seconds{20});
      CHECK(done == 8);
      CHECK(room.clashes == 0);
      CHECK_FALSE(room.lock.is_held());
      CHECK(db.stats().lwlocks[static_cast<std::size_t>(WaitEvent::proc_array)].waits > 0);
    }
  }
}

TEST_CASE("an abort under an LWLock, and the release of a free one, are faults of the model") {
  TestCluster test;
  Backend& backend = test.begin();
  LwLock lock{WaitEvent::buffer_content};
  test.run(lock.acquire(backend, LwMode::shared));
  CHECK_THROWS_AS(test.run(backend.transaction().abort()), std::logic_error);
  test.run(lock.release(backend));
  CHECK_NOTHROW(test.run(backend.transaction().abort()));
  CHECK_THROWS_AS(test.run(lock.release(backend)), std::logic_error);
}

}  // namespace
}  // namespace xactsim::postgres

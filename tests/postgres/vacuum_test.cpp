#include "xactsim/postgres/vacuum/vacuum.hpp"

#include "support/test_cluster.hpp"
#include "xactsim/postgres/vacuum/table_status.hpp"

namespace xactsim::postgres {
namespace {

using namespace std::chrono_literals;

struct VacuumFixture {
  /// Rows 1 to `rows`, in one transaction.
  void update(int rows, bool commits = true) {
    Backend& writer = test.begin();
    for (int id = 1; id <= rows; ++id) {
      test.run(write_row(writer, id));
    }
    test.run(commits ? writer.transaction().commit() : writer.transaction().abort());
  }
  void vacuum_table(bool freezes = false) {
    Backend& backend = test.begin();
    test.run(vacuum(backend, server.table(0), vacuum_options(server.config.settings, freezes)));
    test.commit(backend);
  }
  TableStatus status() { return status_of_table(server, 0); }

  TestCluster test;
  Server& server = test.cluster.server(Role::primary);
};

TEST_CASE_FIXTURE(VacuumFixture, "vacuum removes superseded and aborted versions, and no live row") {
  update(100);
  update(50, false);
  CHECK(status().dead_versions > 0);
  vacuum_table();
  CHECK(status().dead_versions == 0);
  CHECK(status().live_rows == 1000);
  CHECK(status().vacuums == 1);
  Backend& reader = test.begin();
  CHECK(test.run(read_row(reader, 1)) == 1);
  CHECK(test.run(read_row(reader, 101)) == 0);
}

TEST_CASE_FIXTURE(VacuumFixture, "vacuum keeps what an old snapshot sees, until that is gone") {
  Backend& old = test.begin();
  std::optional<Snapshot> snapshot = test.run(old.transaction().snapshot());
  update(100);
  vacuum_table();
  CHECK(status().dead_versions == 100);
  snapshot.reset();
  test.commit(old);
  vacuum_table();
  CHECK(status().dead_versions == 0);
}

TEST_CASE_FIXTURE(VacuumFixture, "only a freezing vacuum gets a table's age past its young xids") {
  update(10);
  for (int count = 0; count < 20; ++count) {
    test.burn_xid();
  }
  test.simulator.run(test.simulator.now() + 1s);  // Until those commits are flushed, no hint may be set.
  vacuum_table();
  CHECK(server.wraparound.xid_age(server.table_stats[0]) == 21);
  vacuum_table(true);
  CHECK(server.wraparound.xid_age(server.table_stats[0]) == 0);
}

TEST_CASE_FIXTURE(VacuumFixture, "the cost delay is slept off in proportion to the pages") {
  Backend& backend = test.begin();
  VacuumThrottle throttle{backend, {.delay = 2ms, .cost = 200}};
  const sim::Instant start = backend.now();
  for (int page = 0; page < 2000; ++page) {
    test.run(throttle.pass(1));
  }
  CHECK(sim::to_seconds(backend.now() - start) == doctest::Approx(0.020).scale(0).epsilon(0.1));
}

}  // namespace
}  // namespace xactsim::postgres

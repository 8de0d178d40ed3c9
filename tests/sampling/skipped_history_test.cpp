#include "xactsim/sampling/skipped_history.hpp"

#include "support/test_cluster.hpp"
#include "xactsim/postgres/vacuum/table_status.hpp"
#include "xactsim/postgres/vacuum/vacuum.hpp"

namespace xactsim::sampling {
namespace {

using namespace postgres;

struct HistoryFixture {
  HistoryFixture() { server.past = &history; }

  void update(std::int64_t id) {
    Backend& writer = test.begin();
    test.run(write_row(writer, id));
    test.commit(writer);
  }
  void vacuum_table() {
    Backend& backend = test.begin();
    test.run(vacuum(backend, server.table(0), vacuum_options(server.config.settings)));
    test.commit(backend);
  }
  TableStatus status() { return status_of_table(server, 0); }

  TestCluster test;
  Server& server = test.cluster.server(Role::primary);
  SkippedHistory history{server, 1};
};

TEST_CASE_FIXTURE(HistoryFixture, "skipped xids lie between the real ones, and add to their ages") {
  const Xid before = server.xids.next();
  test.burn_xid();
  history.note(5000, {});
  const Xid after = server.xids.next();
  CHECK(history.xids().position_of(after) - history.xids().position_of(before) == 5001);
  CHECK(history.xids().id_at(history.xids().position_of(before)) == before);
  CHECK(history.xids().id_at(history.xids().position_of(after)) == after);
  CHECK(history.xids().id_at(history.xids().position_of(after) - 2500) == after);
  CHECK(server.wraparound.ages().xids == 5001);
}

TEST_CASE_FIXTURE(HistoryFixture, "skipped inserts count as rows and pages, but no scan returns them") {
  const TableStatus before = status();
  history.note(2260, {{.inserted = 2260}});
  CHECK(status().live_rows == before.live_rows + 2260);
  CHECK(status().size_bytes == before.size_bytes + 10 * PageLayout::kPageBytes);
  CHECK(test.run(read_row(test.begin(), 1001)) == -1);
}

TEST_CASE_FIXTURE(HistoryFixture,
                  "vacuum removes skipped rollbacks behind an old snapshot, and their count is a guess") {
  const Snapshot snapshot = test.run(test.begin().transaction().snapshot());
  for (int stretch = 0; stretch < 3; ++stretch) {
    test.burn_xid();
    history.note(1000, {{.aborted = 1000}});
  }
  CHECK(status().dead_versions == 3000);
  CHECK_FALSE(status().knows_dead_versions);
  vacuum_table();
  CHECK(status().dead_versions == 0);
}

TEST_CASE_FIXTURE(HistoryFixture,
                  "skipped versions cost readers, and outlive vacuum, while an old snapshot holds them") {
  Backend& old = test.begin();
  std::optional<Snapshot> snapshot = test.run(old.transaction().snapshot());
  for (int count = 0; count < 10; ++count) {
    update(1);
  }
  history.note(10'000, {{.updated = 10'000, .moved = 10'000, .not_hot = 10'000}});
  CHECK(test.run(read_row(test.begin(), 1)) == 10);
  CHECK(history.versions_charged() == doctest::Approx(10'000).epsilon(0.05));
  vacuum_table();
  CHECK(status().dead_versions == 10'010);

  snapshot.reset();
  for (Backend& backend : server.backends()) {
    test.commit(backend);
  }
  vacuum_table();
  CHECK(status().dead_versions == 0);
}

}  // namespace
}  // namespace xactsim::sampling

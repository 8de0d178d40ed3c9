#include <numeric>

#include "support/test_cluster.hpp"
#include "xactsim/postgres/heap/table.hpp"
#include "xactsim/sim/error.hpp"
#include "xactsim/sim/random.hpp"

namespace xactsim::postgres {
namespace {

void update_and_commit(TestCluster& db, Backend& backend, int times) {
  for (int i = 0; i < times; ++i) {
    db.run(write_row(backend, 1));
    db.commit(backend);
    backend.transaction().start();
  }
}

/// UPDATE t SET v = v + 1 over `range`; gives how many rows it wrote.
sim::Task<std::int64_t> update_range(Backend& backend, KeyRange range) {
  const Snapshot snapshot = co_await backend.transaction().snapshot();
  Table& table = open_table(backend, 0);
  Scan scan{backend, table, snapshot, 0, std::move(range)};
  const RangeWrite write{.assign = [](Values& row) { row[1] = Datum::integer(row[1].as_integer() + 1); }};
  std::int64_t rows = co_await scan.write_untouched(write);
  for (bool found = co_await scan.next(); found; found = co_await scan.next()) {
    Values values = scan.values();
    write.assign(values);
    co_await heap_update(backend, table, scan.tid(), values, snapshot.command_id());
    ++rows;
  }
  backend.transaction().command_counter_increment();
  co_return rows;
}

sim::Task<std::vector<std::int64_t>> scan_column(Backend& backend, int index, KeyRange range, int column) {
  const Snapshot snapshot = co_await backend.transaction().snapshot();
  Scan scan = index < 0 ? Scan{backend, open_table(backend, 0), snapshot}
                        : Scan{backend, open_table(backend, 0), snapshot, index, std::move(range)};
  std::vector<std::int64_t> values;
  for (bool found = co_await scan.next(); found; found = co_await scan.next()) {
    values.push_back(scan.column(column).as_integer());
  }
  co_return values;
}

KeyRange between(std::int64_t low, std::int64_t high) {
  return {.low = {{Datum::integer(low)}}, .high = {{Datum::integer(high)}}};
}

TEST_CASE("a page holds as many rows as PostgreSQL's does") {
  CHECK(PageLayout{test_table(0, 100)}.rows_per_page() == 226);
  CHECK(PageLayout{test_table(0, 50)}.rows_per_page() == 113);
  CHECK(PageLayout{TableDef{.name = "pgbench_accounts", .data_bytes = 97}}.rows_per_page() == 61);
}

TEST_CASE("pruning keeps a hot row on its page, unless a long transaction holds the horizon back") {
  for (const bool held_back : {false, true}) {
    TestCluster db{test_config(), test_table(1000, 50)};
    if (held_back) {
      db.xid(db.begin());
    }
    update_and_commit(db, db.begin(), 200);
    // The page has room for 113 more versions, and the row then moves once.
    CHECK(db.stats().hot_updates == (held_back ? 199 : 200));
    CHECK((db.stats().prunes == 0) == held_back);
    CHECK(db.run(read_row(db.begin(), 1)) == 200);
  }
}

TEST_CASE("the first reader of a committed row asks clog, and its hint spares the next") {
  TestCluster db;
  update_and_commit(db, db.begin(), 1);
  const std::int64_t before = db.accesses(SlruKind::transaction);
  db.run(read_row(db.begin(), 1));
  db.run(read_row(db.begin(), 1));
  CHECK(db.accesses(SlruKind::transaction) == before + 1);
}

TEST_CASE("an insert waits for a running insert of the same key, and fails only if that commits") {
  for (const bool commits : {false, true}) {
    TestCluster db;
    const Values row{Datum::integer(5000), Datum::integer(0)};
    Backend& first = db.begin();
    db.run(heap_insert(first, open_table(first, 0), row));
    sim::Task<Tid> second = heap_insert(db.begin(), open_table(first, 0), row);
    CHECK_FALSE(db.finishes(second));
    db.run(commits ? first.transaction().commit() : first.transaction().abort());
    if (commits) {
      CHECK_THROWS_AS(db.run(std::move(second)), SqlError);
    } else {
      CHECK_NOTHROW(db.run(std::move(second)));
    }
  }
}

TEST_CASE("an update of a billion rows stores only a few pages") {
  ClusterConfig config = test_config();
  config.primary.machine.costs[machine::Cost::atomic] = 5;  // As on real hardware: each row takes dozens.
  TestCluster db{config, test_table(1'000'000'000)};
  Backend& writer = db.begin();
  CHECK(db.run(update_range(writer, between(5, 999'999'990))) == 999'999'986);
  CHECK(open_table(writer, 0).written_blocks().size() < 6);
  CHECK(db.run(read_row(db.begin(), 123'456'789)) == 0);
  db.commit(writer);
  CHECK(db.run(read_row(db.begin(), 123'456'789)) == 1);
  CHECK(db.run(read_row(db.begin(), 4)) == 0);
  CHECK_THROWS_AS(db.run(update_range(db.begin(), between(5, 999'999'990))), sim::InputError);
}

TEST_CASE("rows written in bulk read, update and replay like any others") {
  for (const int fillfactor : {100, 70}) {
    ClusterConfig config = test_config();
    config.standby = config.primary;
    TestCluster db{config, test_table(25'000, fillfactor)};
    Backend& writer = db.begin();
    db.run(write_row(writer, 12'000));
    CHECK(db.run(update_range(writer, between(1, 25'000))) == 25'000);
    db.run(write_row(writer, 20'000));
    db.commit(writer);
    db.run(db.cluster.catch_up_standby());
    for (const Role role : {Role::primary, Role::standby}) {
      const std::vector<std::int64_t> values = db.run(scan_column(db.begin(role), -1, {}, 1));
      CHECK(values.size() == 25'000);
      CHECK(std::accumulate(values.begin(), values.end(), std::int64_t{0}) == 25'002);
      CHECK(db.run(read_row(db.begin(role), 20'000)) == 2);
    }
  }
}

TEST_CASE("a computed index finds the rows that a filter finds, in order, for any series and range") {
  sim::Random random{1};
  for (int trial = 0; trial < 40; ++trial) {
    const Series series{random.between(-5, 5), random.between(1, 3), random.between(0, 9), random.between(1, 4),
                        random.between(0, 2) * 3};
    TableDef table = test_table(random.between(1, 900));
    table.rows[0].columns[1] = series;
    table.indexes.push_back({"t_v", {1}});
    KeyRange range = between(random.between(-8, 10), random.between(0, 30));
    range.low->inclusive = random.between(0, 1) == 1;
    range.backward = random.between(0, 1) == 1;

    std::vector<std::int64_t> expected;
    for (std::int64_t row = 0; row < table.rows[0].count; ++row) {
      const std::int64_t value = series.at(row);
      if (value >= range.low->value.as_integer() + (range.low->inclusive ? 0 : 1) &&
          value <= range.high->value.as_integer()) {
        expected.push_back(value);
      }
    }
    std::ranges::sort(expected, [&](std::int64_t a, std::int64_t b) { return range.backward ? b < a : a < b; });
    TestCluster db{test_config(), table};
    CAPTURE(trial);
    CHECK(db.run(scan_column(db.begin(), 1, range, 1)) == expected);
  }
}

}  // namespace
}  // namespace xactsim::postgres

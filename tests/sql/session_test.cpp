#include <doctest/doctest.h>

#include "sql/fixture.hpp"

namespace xactsim::pgsql::testing {
namespace {

constexpr const char* kCounters =
    "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT g, 0 FROM generate_series(1, 10) g;"
    "CREATE TABLE t_2 (id int); INSERT INTO t_2 VALUES (22);";

}  // namespace

TEST_CASE("under READ COMMITTED a waiting UPDATE goes on from the row's newest version") {
  SqlFixture server{kCounters};
  server.ask("BEGIN; UPDATE t SET v = v + 1 WHERE id = 1");
  CHECK(server.ask("UPDATE t SET v = v + 10 WHERE id = 1 RETURNING v", 1) == "waiting");
  server.ask("COMMIT");
  CHECK(server.answers[1] == "1 [11]");
}

TEST_CASE("the re-check leaves out a row that has stopped matching, and a LIMIT then takes the next") {
  SqlFixture server{kCounters};
  server.ask("BEGIN; UPDATE t SET v = 1 WHERE id = 1");
  server.ask("DELETE FROM t WHERE id = 1 AND v = 0 RETURNING id", 1);
  server.ask("SELECT id FROM t WHERE v = 0 ORDER BY id LIMIT 1 FOR UPDATE", 2);
  server.ask("COMMIT");
  CHECK(server.answers[1] == "0");
  CHECK(server.answers[2] == "1 [2]");
}

TEST_CASE("under REPEATABLE READ a waiting UPDATE fails if the holder commits, and goes on if it rolls back") {
  for (const auto& [ending, answer] : {std::pair{"COMMIT", "error 40001"}, std::pair{"ROLLBACK", "1 [10]"}}) {
    SqlFixture server{kCounters};
    server.ask("BEGIN; UPDATE t SET v = 1 WHERE id = 1");
    server.ask("BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE t SET v = v + 10 WHERE id = 1 RETURNING v", 1);
    server.ask(ending);
    CHECK(server.answers[1] == answer);
  }
}

TEST_CASE("an upsert waits for a running insert of its key, and then updates that row") {
  SqlFixture server{kCounters};
  server.ask("BEGIN; INSERT INTO t VALUES (50, 1)");
  CHECK(server.ask("INSERT INTO t VALUES (50, 5) ON CONFLICT (id) DO UPDATE SET v = t.v + excluded.v RETURNING v", 1) ==
        "waiting");
  server.ask("COMMIT");
  CHECK(server.answers[1] == "1 [6]");
}

TEST_CASE("a query takes two snapshots, or three if Parse and Bind are both sent") {
  for (const auto& [protocol, snapshots] :
       {std::pair{Protocol::kSimple, 2}, std::pair{Protocol::kExtended, 3}, std::pair{Protocol::kPrepared, 2}}) {
    SqlFixture server{kCounters};
    server.ask("SELECT v FROM t WHERE id = 1", 0, protocol);
    CHECK(server.stats().snapshots == snapshots);
  }
}

TEST_CASE("a condition that an index serves reads only the rows that it names") {
  for (const auto& [query, versions] :
       {std::pair{"SELECT * FROM t WHERE id = 1 OR id BETWEEN 7 AND 8", 3},
        std::pair{"SELECT * FROM t WHERE (id, v) IN ((1, 0), (2, 0))", 2},
        std::pair{"SELECT * FROM (SELECT * FROM t) s JOIN t USING (id) WHERE s.id = 4", 2},
        std::pair{"SELECT * FROM t ORDER BY id DESC LIMIT 2", 2}, std::pair{"SELECT max(id) FROM t", 1},
        std::pair{"SELECT * FROM t WHERE id + 0 = 1", 10}}) {
    SqlFixture server{kCounters};
    server.ask("UPDATE t SET v = 0");
    server.ask("VACUUM t");
    server.ask("BEGIN; DELETE FROM t WHERE id = 5; ROLLBACK");  // No row of an all-visible page would be checked.
    const std::int64_t before = server.stats().versions_checked;
    server.ask(query);
    INFO(std::string{query});
    CHECK(server.stats().versions_checked - before == versions);
  }
}

TEST_CASE("an UPDATE of a hundred million rows gives each its new value") {
  SqlFixture server{kCounters, {{"t", 100'000'000}}};
  server.set("delta", Datum::integer(7));
  server.ask("UPDATE t SET v = id + :delta WHERE id > 5");
  for (int i = 0; i < 100 && server.answers[0] == "waiting"; ++i) {
    server.ask("SELECT 1", 1);
  }
  server.set("delta", Datum::integer(0));
  CHECK(server.ask("SELECT sum(v) FROM t WHERE id IN (5, 6, 50000000, 99999999)") == "1 [150000026]");
}

TEST_CASE("a variable may be a value, or part of a string, a name or a DO block") {
  SqlFixture server{kCounters};
  server.set("n", Datum::integer(2));
  CHECK(server.ask("SELECT :n::int + 1, 'row :n', '12:30', (ARRAY[5, 6])[:n] -- :other") == "1 [3|row 2|12:30|6]");
  CHECK(server.ask("SELECT id FROM t_:n") == "1 [22]");
  CHECK(server.ask("BEGIN; SAVEPOINT s:n; RELEASE s2; COMMIT") == "0");
  CHECK(server.ask("DO $$ BEGIN UPDATE t SET v = :n WHERE id <= :n; END $$; SELECT sum(v) FROM t") == "1 [4]");
  CHECK(server.ask("SET lock_timeout = :n; SELECT :n") == "1 [2]");
  CHECK(server.ask("CREATE TEMP TABLE w:n (a int); INSERT INTO w:n VALUES (1) RETURNING a") == "1 [1]");
  server.set("n", Datum::integer(3));
  CHECK(server.ask("SELECT * FROM w:n") == "error 42P01");
}

TEST_CASE("text in a variable is pasted as SQL under the simple protocol, and is a value under the others") {
  SqlFixture server{kCounters};
  server.set("what", Datum::text("max(id)"));
  server.set("source", Datum::text("t_2"));
  CHECK(server.ask("SELECT :what FROM :source") == "1 [22]");
  CHECK(server.ask("SELECT :what", 0, Protocol::kExtended) == "1 [max(id)]");
}

TEST_CASE("runaway recursion and loops end in a real server's errors") {
  SqlFixture server{"CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN f(); END';"};
  CHECK(server.ask("SELECT f()") == "error 54001");
  CHECK(server.ask("SET statement_timeout = 1; DO 'BEGIN LOOP END LOOP; END'") == "error 57014");
}

TEST_CASE("a command's traits tell a plain read from one that may write, hold state or sleep") {
  Database database{{.pgbench_scale = 1}};
  const auto traits = [&](const char* text) {
    return traits_of(database.compile({"", text}, [](std::string_view) { return std::nullopt; }));
  };
  const CommandTraits read = traits("SELECT aid, bid + 1 AS next, abs(1), 2 FROM pgbench_accounts");
  CHECK_FALSE((read.may_write || read.may_hold_state || read.may_sleep));
  CHECK(read.columns == std::vector<std::vector<std::string>>{{"aid", "next", "abs", "?column?"}});
  CHECK(traits("SELECT 1 FROM pgbench_accounts FOR KEY SHARE").may_write);
  CHECK(traits("DO 'BEGIN PERFORM pg_sleep(1); END'").may_sleep);
  CHECK(traits("SELECT pg_advisory_lock(1)").may_hold_state);
}

}  // namespace xactsim::pgsql::testing

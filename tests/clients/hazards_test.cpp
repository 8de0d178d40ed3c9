#include "xactsim/sampling/hazards.hpp"

#include <doctest/doctest.h>

#include "clients/experiments.hpp"
#include "xactsim/workload/clients/conduct.hpp"

namespace xactsim::workload::testing {
namespace {

using Kind = sampling::Obstacle::Kind;
using Kinds = std::vector<std::optional<Kind>>;

constexpr const char* kSchema = R"(
CREATE TABLE a (id int PRIMARY KEY, n int);
CREATE TABLE b (id int PRIMARY KEY, n int);
CREATE TABLE child (id serial PRIMARY KEY, a int REFERENCES a);
CREATE TABLE noted (id int PRIMARY KEY, n int);
CREATE TABLE parted (id int PRIMARY KEY, n int) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE b SET n = 1 WHERE id = NEW.id; RETURN NEW; END';
CREATE TRIGGER note AFTER UPDATE ON noted FOR EACH ROW EXECUTE FUNCTION note();
)";

std::string change(const std::string& table, const std::string& key) {
  return "UPDATE " + table + " SET n = n + 1 WHERE id = " + key + ";\n";
}

std::string block(const std::string& body) { return "BEGIN;\n" + body + "COMMIT;\n"; }

/// Each script is a group, in which :i and :j are drawn anew in each pass.
Kinds hazards_in(const std::vector<std::string>& scripts, std::size_t connections = 4) {
  Experiment experiment = experiment_of({});
  experiment.schema.ddl = {"schema.sql", kSchema};
  pgsql::Database database{experiment.schema};
  std::vector<sampling::Group> groups;
  for (const std::string& script : scripts) {
    const Group group = group_of("app", "\\set i random(1, 99)\n\\set j random(1, 99)\n" + script);
    sampling::Group& sampled = groups.emplace_back(sampling::Group{.name = "app", .connections = connections});
    sampled.conduct = conduct_of(GroupPlan{experiment, group, database}, experiment.cluster);
    sampled.rarest_calls = sampled.conduct.conditional_commands.empty() ? sampled.rarest_calls : 0;
  }
  Kinds kinds;
  for (const std::optional<sampling::Obstacle>& hazard : sampling::hazards_of(groups)) {
    kinds.push_back(hazard ? std::optional{hazard->kind} : std::nullopt);
  }
  return kinds;
}

void check_each(const std::vector<std::string>& scripts, std::optional<Kind> kind) {
  for (const std::string& script : scripts) {
    INFO(script);
    CHECK(hazards_in({script}).front() == kind);
  }
}

TEST_CASE("scripts that lock rows in one order, and do the same in each pass, have no hazard") {
  check_each(
      {block(change("a", ":i") + change("b", ":j")), change("a", ":i") + change("a", ":j"),
       block("SELECT n FROM a WHERE id = :i FOR UPDATE;\n" + change("a", ":i")),
       block(change("a", "1") + change("a", "1")), change("parted", ":i"), change("noted", ":i"),
       "DELETE FROM b WHERE id IN (SELECT id FROM b ORDER BY id LIMIT 5 FOR UPDATE SKIP LOCKED);",
       "INSERT INTO a VALUES (:i, 0) ON CONFLICT (id) DO UPDATE SET n = 1;",
       "\\repeat 3\n" + block(change("a", ":i")) + "\\endrepeat\n",
       "\\set k 0\n\\repeat 9\n\\set k :k + 1\n\\if :k < :scale\nSELECT 1;\n\\endif\n\\endrepeat\n",
       "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT n FROM a WHERE id = :i;\nCOMMIT;",
       "BEGIN ISOLATION LEVEL READ COMMITTED;\n" + change("a", ":i") + "COMMIT;", change("a", ":i") + "\\sleep 1 ms"},
      std::nullopt);
}

TEST_CASE("two rows of one table in one transaction may deadlock, however they are reached") {
  check_each(
      {block(change("a", ":i") + change("a", ":j")), block(change("a", ":i") + "\\set i :j\n" + change("a", ":i")),
       block("\\repeat 2\n\\set k random(1, 9)\n" + change("a", ":k") + "\\endrepeat\n"),
       "UPDATE a SET n = 1 WHERE id IN (:i, :j);", "SELECT 1 FROM a WHERE n = :i FOR UPDATE;",
       "UPDATE a SET n = 1 WHERE id = :i \\; UPDATE a SET n = 1 WHERE id = :j;",
       "INSERT INTO a VALUES (:i, 0), (:j, 0) ON CONFLICT (id) DO UPDATE SET n = 1;",
       block(change("parted", ":i") + "/* xactsim: approximate */ " + change("parted_0", ":j")),
       block("SELECT pg_advisory_xact_lock(:i);\nSELECT pg_advisory_xact_lock(:j);\n"),
       "DO 'BEGIN FOR k IN 1..2 LOOP UPDATE a SET n = 1 WHERE id = (random() * 9)::int; END LOOP; END';"},
      Kind::deadlocks);
}

TEST_CASE("tables that are locked in opposite orders may deadlock, which takes two connections") {
  const std::string forth = block(change("a", ":i") + change("b", ":j"));
  CHECK(hazards_in({forth, block(change("b", ":i") + change("a", ":j"))}, 1) ==
        Kinds{Kind::deadlocks, Kind::deadlocks});
  CHECK(hazards_in({change("noted", ":i"), block(change("b", ":i") + change("noted", ":j"))}) ==
        Kinds{Kind::deadlocks, Kind::deadlocks});
  CHECK(hazards_in({forth, forth}) == Kinds(2));
  CHECK(hazards_in({block(change("a", ":i") + change("a", ":j"))}, 1) == Kinds(1));
}

TEST_CASE("a write that keeps its snapshot or will not wait may fail") {
  check_each({"BEGIN ISOLATION LEVEL REPEATABLE READ;\n" + change("a", ":i") + "COMMIT;",
              block("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;\n" + change("a", ":i")),
              "SELECT 1 FROM a WHERE id = :i FOR UPDATE NOWAIT;", "SET statement_timeout = 5;\nSELECT 1;"},
             Kind::may_fail);
}

TEST_CASE("a shared row is no hazard, though a foreign key's check is a branch") {
  check_each({"SELECT 1 FROM a WHERE id = :i FOR SHARE;"}, std::nullopt);
  check_each({"INSERT INTO child (a) VALUES (:i);"}, Kind::rare_branch);
}

TEST_CASE("a branch that has not been seen, and a loop whose length varies, may do what no window holds") {
  check_each({"\\if :i = 7\nSELECT 1;\n\\endif\n", "\\if :i > 1\n\\else\nSELECT 1;\n\\endif\n",
              "\\set n CASE WHEN :i = 1 THEN 70 ELSE 1 END\n\\repeat :n\nSELECT 1;\n\\endrepeat\n",
              "\\set n 1\n\\if :i = 1\n\\set n 70\n\\endif\n\\repeat :n\nSELECT 1;\n\\endrepeat\n",
              "\\set scale :scale + 1\n\\if :scale % 9999 = 0\nSELECT 1;\n\\endif\n",
              "SELECT 3 AS n \\gset\n\\repeat :n\nSELECT 1;\n\\endrepeat\n",
              "DO 'BEGIN IF random() < 0.0001 THEN PERFORM 1; END IF; END';"},
             Kind::rare_branch);
}

TEST_CASE("whoever may wait for a group with a hazard must run too, and nobody else") {
  CHECK(hazards_in({block(change("a", ":i") + "\\sleep 1 s\n"), change("a", ":i"), change("b", ":i"), kRead}) ==
        Kinds{Kind::holds_locks, Kind::holds_locks, std::nullopt, std::nullopt});
  CHECK(hazards_in({block("LOCK a;\n"), kRead}) == Kinds{Kind::holds_locks, Kind::holds_locks});
}

}  // namespace
}  // namespace xactsim::workload::testing

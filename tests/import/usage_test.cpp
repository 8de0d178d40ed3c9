#include <doctest/doctest.h>

#include "xactsim/sql/sql.hpp"
#include "xactsim/sql/usage/inferred_schema.hpp"
#include "xactsim/sql/usage/statement_facts.hpp"

namespace xactsim::pgsql {
namespace {

constexpr const char* kJobs = R"(
    CREATE TYPE app.state AS ENUM ('new', 'done');
    CREATE DOMAIN cents AS int;
    CREATE TABLE jobs (id bigserial PRIMARY KEY, state app.state, price cents CHECK (price BETWEEN 10 AND 20),
                       tags text[], due text);
    ALTER TABLE jobs ALTER due TYPE timestamptz;
    CREATE TABLE old_jobs () INHERITS (jobs);)";

TEST_CASE("a column has its type's name through a domain, an ALTER and inheritance") {
  const Database database{{.ddl = {{"schema.sql", kJobs}}}};
  const SchemaFacts schema{database.schema()};
  for (const char* name : {"jobs", "old_jobs"}) {
    const TableFacts& table = *schema.find("", name);
    CHECK(table.find("id")->is_integer());
    CHECK(table.find("state")->enum_type == R"("app"."state")");
    CHECK(table.find("state")->choices == std::vector<std::string>{"new", "done"});
    CHECK(table.find("price")->type == "int4");
    CHECK(table.find("price")->checked == 15);
    CHECK(builtin_named(table.find("tags")->type).literal == "'{}'");
    CHECK(table.find("due")->is_time());
  }
}

TEST_CASE("a statement's parameters get the columns that they are stored in or compared with") {
  using Role = SlotFacts::Role;
  const Database database{{.ddl = {{"schema.sql", kJobs}}}};
  const SchemaFacts schema{database.schema()};
  const StatementFacts facts =
      facts_of("UPDATE jobs j SET state = $1 WHERE j.id = $2 AND due < $3", {false, true, true}, schema);

  CHECK(facts.verb == "update");
  CHECK((facts.locks && facts.keyed && facts.selective));
  CHECK(facts.slots[0].role == Role::kAssigned);
  CHECK(facts.slots[1].role == Role::kEqual);
  CHECK(facts.slots[1].reference == R"("j"."id")");
  CHECK(facts.slots[2].role == Role::kUpperBound);
  CHECK(facts.slots[2].narrows);
}

TEST_CASE("a table is inferred from what is searched for, stored and upserted") {
  const std::vector<SeenStatement> statements{
      {"WITH c AS (SELECT 1) UPDATE carts SET total = $1, seen = now() FROM c WHERE id = $2 AND NOT paid",
       {{"numeric"}, {"", 500}}},
      {"INSERT INTO carts (a, b) VALUES ($1, $2) ON CONFLICT (a, b) DO NOTHING", {{"text"}, {}}},
      {"SELECT 1 FROM carts WHERE owner = $1", {{"", 40}}},
      {"SELECT FROM WHERE"}};

  CHECK(inferred_schema(statements, {}).ddl->text == R"(CREATE TABLE "carts" (
    "id" bigserial PRIMARY KEY,
    "a" text,
    "b" bigint,
    "owner" bigint,
    "paid" boolean DEFAULT false,
    "seen" timestamptz,
    "total" numeric,
    UNIQUE ("a", "b")
);
CREATE INDEX ON "carts" ("owner");
)");
}

TEST_CASE("a DO block's variables are no columns, and a temporary table is not inferred") {
  const std::vector<SeenStatement> statements{
      {"CREATE TEMP TABLE scratch (a int)"},
      {"DO $$ DECLARE x int; BEGIN UPDATE t SET n = x WHERE id = $1 RETURNING n INTO x; "
       "INSERT INTO scratch VALUES (x); END $$",
       {{"", 9}}}};

  CHECK(inferred_schema(statements, {}).ddl->text ==
        "CREATE TABLE \"t\" (\n    \"id\" bigserial PRIMARY KEY,\n    \"n\" bigint\n);\n");
}

TEST_CASE("the names that a statement makes up are told from those of the schema") {
  const NameUses names = names_in("SELECT lower(u.name) AS shown FROM users u");
  CHECK(names.aliases == std::set<std::string>{"shown", "u"});
  CHECK(names.references == std::set<std::string>{"name", "u", "users"});
  CHECK(names.real == std::set<std::string>{"lower"});
}

}  // namespace
}  // namespace xactsim::pgsql

#include "xactsim/sql/parse/transaction_control.hpp"

#include <doctest/doctest.h>

#include <utility>

namespace xactsim::pgsql {
namespace {

using enum TransactionControl::Kind;

TEST_CASE("each spelling of transaction control is known, in any case and past comments") {
  const std::vector<std::pair<std::string, TransactionControl::Kind>> cases{
      {"BEGIN", begin},
      {"/* app */ start transaction read only", begin},
      {"Commit Work;", commit},
      {"END", commit},
      {"PREPARE TRANSACTION 'a'", commit},
      {"ROLLBACK", rollback},
      {"-- why\nABORT", rollback},
      {"ROLLBACK; SELECT 1 AS to", rollback},
      {"SAVEPOINT s", savepoint},
      {"RELEASE s", release},
      {"ROLLBACK TO s", rollback_to},
      {"ROLLBACK WORK TO SAVEPOINT s", rollback_to},
      {"SET TRANSACTION READ ONLY", set_transaction},
      {"COMMIT PREPARED 'a'", none},
      {"ROLLBACK PREPARED 'a'", none},
      {"PREPARE p AS SELECT 1", none},
      {"SET lock_timeout = 1", none},
      {"DO $$ BEGIN COMMIT; END $$", none},
      {"\"begin\"", none},
      {"", none}};
  for (const auto& one : cases) {
    CAPTURE(one.first);
    CHECK(control_of(one.first).kind == one.second);
  }
}

TEST_CASE("a savepoint's name is folded unless it is quoted, and keeps its variables") {
  CHECK(control_of("SAVEPOINT Outer_1;").savepoint == "outer_1");
  CHECK(control_of("RELEASE SAVEPOINT\"My point\"").savepoint == "My point");
  CHECK(control_of("ROLLBACK TO s:i; SELECT 1").savepoint == "s:i");
  CHECK(control_of("SAVEPOINT :name").savepoint == ":name");
  CHECK(control_of("COMMIT WORK").savepoint.empty());
}

TEST_CASE("a block is open after BEGIN and after a chain, whatever else a message holds") {
  CHECK(in_block_after("BEGIN; SELECT CASE WHEN true THEN 1 END;", false));
  CHECK(in_block_after("ROLLBACK TO s", true));
  CHECK(in_block_after("COMMIT AND CHAIN", true));
  CHECK(in_block_after("ROLLBACK; BEGIN", true));
  CHECK_FALSE(in_block_after("ROLLBACK AND NO CHAIN", true));
  CHECK_FALSE(in_block_after("BEGIN; SELECT 1; ABORT", false));
  CHECK_FALSE(in_block_after("SELECT start FROM t", false));
}

}  // namespace
}  // namespace xactsim::pgsql

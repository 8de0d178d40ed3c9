// Written against the headers of 0.1.0, and passes when built with them. It must never need an edit.
#include <doctest/doctest.h>

#include <sstream>

#include "xactsim/cli/answers/commands.hpp"
#include "xactsim/cli/answers/findings.hpp"
#include "xactsim/cli/answers/sensitivity.hpp"
#include "xactsim/cli/check/commands.hpp"
#include "xactsim/cli/commands/parse.hpp"
#include "xactsim/cli/import/observed.hpp"
#include "xactsim/cli/live/commands.hpp"
#include "xactsim/cli/live/export.hpp"
#include "xactsim/cli/live/median.hpp"
#include "xactsim/cli/live/verify.hpp"
#include "xactsim/cli/report/result_json.hpp"
#include "xactsim/cli/report/result_text.hpp"
#include "xactsim/cli/study/measure.hpp"
#include "xactsim/cli/text/resources.hpp"
#include "xactsim/workload/clients/simulate.hpp"
#include "xactsim/workload/pgbench/text.hpp"
#include "xactsim/workload/sql/parse/parser.hpp"
#include "xactsim/workload/sql/parse/psql_file.hpp"

namespace {

using namespace xactsim;
using namespace xactsim::cli;
using namespace xactsim::workload;

static_assert(pgbench::trimmed(" a ") == "a");

const strategies::Registry kRegistry = strategies::Registry::built_in();

Scenario past_the_cliff() {
  return load_scenario("subxid-overflow",
                       {{"nsubx", 80}, {"duration", "2ms"}, {"warmup", 0}, parse_override(R"(observed={"tps": 5e8})")},
                       kRegistry);
}

TEST_CASE("a result's JSON has its findings, and the observed figures beside the simulated") {
  const Scenario scenario = past_the_cliff();
  const Result result = simulate(scenario.experiment);
  const Json json = result_json(scenario, result);

  CHECK(json["findings"] == findings(scenario, result));
  CHECK(json.at_path("findings.0.cause") == "subtrans");
  CHECK(findings_text(json).find("[critical] On the primary") != std::string::npos);
  CHECK(json["observed"] == observed_beside_simulated(scenario, result));
  CHECK(observed_text(json["observed"]).ends_with("differs\n"));
  CHECK_THROWS_AS(check_observed(Json::object({{"tsp", 5}})), sim::InputError);
}

TEST_CASE("a measurement is the first seed's result, and JSON with statistics") {
  const auto [first, json] = measure(past_the_cliff(), {.seeds = 2}, 1);
  CHECK(json.at_path("statistics.seeds") == 2);
  CHECK(json.at_path("statistics.groups.readers.tps.values.0") == first.groups.back().throughput.tps);
}

TEST_CASE("sensitivity is JSON, which can be printed") {
  const Json input = Json::parse(R"({"clients": {"a": {"builtin": "select-only", "transactions": 2}}})", "input");
  const Json effects = sensitivity(make_scenario("one reader", input, {}, kRegistry), 1);
  CHECK(effects.at_path("costs.0.doubled.change_percent").as_number() < -1);
  CHECK(sensitivity_text(effects).find(effects.at_path("costs.0.cost").text()) != std::string::npos);
}

TEST_CASE("commands come in lists, and run on parsed arguments") {
  std::ostringstream out;
  Context context{kRegistry, out, out};
  CHECK(answer_commands().at(1).name == "advise");
  CHECK(check_commands().at(0).name == "check");
  const Command collect = live_commands().at(0);
  CHECK(collect.run(parse_arguments(collect, {}), context) == ExitStatus::kDone);
  CHECK(out.str() == find_resource("cli/import/collect.sql"));
  CHECK(resources_under("cli/commands/starter/").size() == 3);
  CHECK_THROWS_WITH(live::verify_throughput({{"a", "b"}, {}}, context),
                    "--throughput takes one scenario; use --vary for several points");
}

TEST_CASE("a plan for a real server keeps its name") {
  const Scenario scenario = past_the_cliff();
  const live::Plan plan = live::make_plan(scenario, scenario.experiment);
  CHECK(live::exported_files(plan).contains("run.sh"));
  CHECK(live::median({4, 1, 2, 9}) == 3);
}

TEST_CASE("the SQL layer's text is a file, a line and the text, and a schema may be several of them") {
  sql::Database database{
      {.files = {{"a.sql", 1, "CREATE TABLE a (id int);"}, {"b.sql", 1, "CREATE TABLE b (id int);"}}}};
  const auto no_variables = [](std::string_view) { return std::nullopt; };
  CHECK(traits_of(database.compile({"s.sql", 1, "INSERT INTO a SELECT * FROM b"}, no_variables)).may_write);
  CHECK_THROWS_WITH(sql::parse_sql({"s.sql", 7, "SELEC"}), doctest::Contains("s.sql:7:"));

  const sql::SourceText second =
      sql::split_psql_file({.file = "f", .line = 3, .text = "SELECT 1;\nSELECT 2;"}).at(1).source;
  CHECK(second.line == 4);
}

}  // namespace

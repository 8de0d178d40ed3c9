// libFuzzer's entry to the reader that $XACTSIM_READER names. Any input may be refused with an
// InputError; any other exception, a crash, a sanitizer's report or a hang is a fault.
#include <cstdlib>
#include <fstream>
#include <map>

#include "xactsim/app/import/draft.hpp"
#include "xactsim/app/scenario/files.hpp"
#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/app/text/text_file.hpp"
#include "xactsim/sql/sql.hpp"
#include "xactsim/workload/pgbench/script.hpp"
#include "xactsim/workload/simulate.hpp"

namespace xactsim::app {
namespace {

/// The scenario lies among the built-ins, so whatever file it names, the disk is not read.
Scenario load_in_memory(const std::string& json, std::map<std::string, std::string> files) {
  static const strategies::Registry registry = strategies::Registry::built_in();
  const Scenario unchecked{.input = Json::parse(json, "input"),
                           .files = std::make_shared<ScenarioFiles>(
                               ScenarioFiles::Place{"scenarios/subxid-overflow", true, std::move(files)}),
                           .registry = &registry};
  Scenario scenario = unchecked.with({});
  for (const Axis& axis : scenario.sweep) {
    scenario.with({{axis.key, axis.values.back()}});
  }
  return scenario;
}

void fuzz_scenario(std::string_view bytes) { load_in_memory(decode_text(bytes, "input"), {}); }

void fuzz_conf(std::string_view bytes) {
  load_in_memory(R"({"clients": {"a": {"idle": true}}, "postgres": {"conf": "input"}})",
                 {{"input", decode_text(bytes, "input")}});
}

void fuzz_script(std::string_view bytes) {
  workload::pgbench::VariableNames names;
  const auto script = workload::pgbench::parse_script("input", decode_text(bytes, "input"), names);
  pgsql::Database database{{.pgbench_scale = 1}};
  for (const auto& command : script.commands) {
    database.compile({"input", command.text, command.line}, [](std::string_view name) { return name.size() % 4; });
  }
}

/// Takes a script past its reader, to meet itself in a second client.
void fuzz_run(std::string_view bytes) {
  const std::string json = R"({"machine": {"cores": 2}, "schema": {"file": "schema.sql"}, "duration": "1ms",
                               "clients": {"a": {"script": "input", "count": 2}}})";
  const std::string schema = R"(CREATE TABLE t (id int PRIMARY KEY, v int, note text);
                                CREATE TABLE c (id serial PRIMARY KEY, t_id int REFERENCES t ON DELETE CASCADE);
                                INSERT INTO t SELECT g, 0, 'x' FROM generate_series(1, 20) AS g;)";
  workload::simulate(load_in_memory(json, {{"input", decode_text(bytes, "input")}, {"schema.sql", schema}}).experiment);
}

void fuzz_schema(std::string_view bytes) {
  const pgsql::Database database{{.ddl = {{"input", decode_text(bytes, "input")}}}};
}

void fuzz_log(std::string_view bytes) {
  std::ofstream{"input.log", std::ios::binary} << bytes;
  draft_from_logs({"input.log"}, std::nullopt);
}

}  // namespace
}  // namespace xactsim::app

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace xactsim::app;
  static const auto reader =
      std::map<std::string, void (*)(std::string_view)>{{"scenario", fuzz_scenario}, {"conf", fuzz_conf},
                                                        {"script", fuzz_script},     {"run", fuzz_run},
                                                        {"schema", fuzz_schema},     {"log", fuzz_log}}
          .at(std::getenv("XACTSIM_READER"));
  try {
    reader({data, size});
  } catch (const xactsim::sim::InputError&) {
    return 0;
  }
  return 0;
}

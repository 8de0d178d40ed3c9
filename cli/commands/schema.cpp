#include <ostream>

#include "xactsim/app/report/json_schema.hpp"
#include "xactsim/cli/command_list.hpp"

namespace xactsim::cli {

Command schema_command() {
  return {.name = "schema",
          .summary = "print the JSON Schema of scenarios, for editors",
          .examples = {"xactsim schema > scenario.schema.json"},
          .run = [](const Arguments& /*arguments*/, Context& context) {
            context.out << app::scenario_json_schema(context.registry).pretty() << '\n';
            return ExitStatus::kDone;
          }};
}

}  // namespace xactsim::cli

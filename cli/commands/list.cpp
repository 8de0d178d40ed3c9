#include <fmt/core.h>

#include <ostream>

#include "xactsim/cli/commands/commands.hpp"
#include "xactsim/cli/scenario/machines.hpp"
#include "xactsim/cli/text/resources.hpp"
#include "xactsim/cli/text/table.hpp"

namespace xactsim::cli {
namespace {

/// Kind -> name -> what it is.
Json catalogue(const strategies::Registry& registry) {
  Json scenarios = Json::object();
  for (const std::string& name : builtin_scenarios()) {
    const std::string file = fmt::format("scenarios/{}/scenario.json", name);
    scenarios.set(name, Json::parse(*find_resource(file), file)["title"]);
  }
  Json designs = Json::object();
  for (const strategies::Design& design : registry.designs()) {
    designs.set(design.name, design.summary);
  }
  Json machines = Json::object();
  for (const auto& [name, profile] : builtin_profiles().members()) {
    machines.set(name, profile["description"]);
  }
  return Json::object({{"scenarios", scenarios}, {"strategies", designs}, {"machines", machines}});
}

ExitStatus list_built_ins(const Arguments& arguments, Context& context) {
  const Json all = catalogue(context.registry);
  if (arguments.has("names")) {
    for (const auto& scenario : all["scenarios"].members()) {
      context.out << scenario.key << '\n';
    }
  } else if (arguments.text("format") == "json") {
    context.out << all.pretty() << '\n';
  } else {
    for (const auto& [kind, heading] : {std::pair{"scenarios", "Scenarios (xactsim run NAME)"},
                                        {"strategies", "\nStrategies (--set strategy.subtrans=NAME)"},
                                        {"machines", "\nMachine profiles (--set machine.profile=NAME)"}}) {
      std::vector<Row> rows;
      for (const auto& [name, about] : all[kind].members()) {
        rows.push_back({name, about.is_null() ? "" : about.text()});
      }
      context.out << heading << '\n' << text_table(rows, "  ");
    }
  }
  return ExitStatus::kDone;
}

}  // namespace

Command list_command() {
  return {.name = "list",
          .summary = "list the built-in scenarios, strategies and machine profiles",
          .options = {{"format", "text|json", "how to print them (default: text)"},
                      {"names", "", "print only the scenarios' names, one a line"}},
          .examples = {"xactsim list"},
          .run = list_built_ins};
}

}  // namespace xactsim::cli

// The commands that hand out what is built in: list, init and schema.
#include <fmt/core.h>

#include <ostream>

#include "xactsim/cli/commands/commands.hpp"
#include "xactsim/cli/report/json_schema.hpp"
#include "xactsim/cli/scenario/machines.hpp"
#include "xactsim/cli/text/resources.hpp"
#include "xactsim/cli/text/table.hpp"
#include "xactsim/cli/text/text_file.hpp"
#include "xactsim/cli/text/words.hpp"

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

ExitStatus write_starter(const Arguments& arguments, Context& context) {
  namespace fs = std::filesystem;
  std::string source = "cli/commands/starter/";
  if (arguments.has("from")) {
    const std::optional<std::string> name = match_name(arguments.text("from"), builtin_scenarios());
    if (!name) {
      throw sim::InputError{{"--from", 0},
                            unknown_name("built-in scenario", arguments.text("from"), builtin_scenarios())};
    }
    source = fmt::format("scenarios/{}/", *name);
  }
  const fs::path folder = arguments.operands.empty() ? "" : arguments.operands[0];
  const std::vector<Resource> files = resources_under(source);
  for (const Resource& file : files) {
    if (const fs::path target = folder / file.path.substr(source.size()); fs::exists(target)) {
      throw sim::InputError{{target.string(), 0}, "already exists, so nothing was written; name another folder"};
    }
  }
  for (const Resource& file : files) {
    write_file(folder / file.path.substr(source.size()), file.text);
  }
  write_file(folder / "scenario.schema.json", scenario_json_schema(context.registry).pretty() + "\n");
  const std::string scenario = shell_word((folder / "scenario.json").string());
  context.out << fmt::format("Wrote {0} and its scripts. Try:\n  xactsim run {0}\n  xactsim sweep {0}\n", scenario);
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

Command init_command() {
  return {.name = "init",
          .operands = {"[DIR]"},
          .summary = "write a scenario to start from",
          .description =
              "Writes scenario.json, its scripts, and a JSON Schema for editors into DIR, by default the "
              "working directory. It never overwrites a scenario or a script.",
          .options = {{"from", "NAME", "copy this built-in scenario instead"}},
          .examples = {"xactsim init my-study", "xactsim init cliff --from subxid-overflow"},
          .run = write_starter};
}

Command schema_command() {
  return {.name = "schema",
          .summary = "print the JSON Schema of scenarios, for editors",
          .examples = {"xactsim schema > scenario.schema.json"},
          .run = [](const Arguments& /*arguments*/, Context& context) {
            context.out << scenario_json_schema(context.registry).pretty() << '\n';
            return ExitStatus::kDone;
          }};
}

}  // namespace xactsim::cli

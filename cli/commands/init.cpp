// A scenario to start from, and the JSON Schema that helps to edit it.
#include <fmt/core.h>

#include <ostream>

#include "xactsim/cli/commands/commands.hpp"
#include "xactsim/cli/report/json_schema.hpp"
#include "xactsim/cli/scenario/files.hpp"
#include "xactsim/cli/text/resources.hpp"
#include "xactsim/cli/text/text_file.hpp"
#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {
namespace {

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

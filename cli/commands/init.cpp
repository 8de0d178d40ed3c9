// A scenario to start from, and the JSON Schema that helps to edit it.
#include <fmt/core.h>

#include <ostream>

#include "xactsim/app/report/json_schema.hpp"
#include "xactsim/app/scenario/files.hpp"
#include "xactsim/app/text/resources.hpp"
#include "xactsim/app/text/text_file.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/outputs.hpp"

namespace xactsim::cli {
namespace {

ExitStatus write_starter(const Arguments& arguments, Context& context) {
  namespace fs = std::filesystem;
  std::string source = "app/scenario/starter/";
  if (arguments.has("from")) {
    const std::optional<std::string> name = app::match_name(arguments.text("from"), app::builtin_scenarios());
    if (!name) {
      throw sim::InputError{{"--from", 0},
                            app::unknown_name("built-in scenario", arguments.text("from"), app::builtin_scenarios())};
    }
    source = fmt::format("scenarios/{}/", *name);
  }
  const fs::path folder = arguments.operands.empty() ? "" : arguments.operands[0];
  const std::vector<app::Resource> files = app::resources_under(source);
  const fs::path json_schema = folder / "scenario.schema.json";
  const Outputs outputs{arguments};
  for (const app::Resource& file : files) {
    outputs.check_new(folder / file.path.substr(source.size()));
  }
  outputs.check_own(json_schema, OwnFile::json_schema);
  for (const app::Resource& file : files) {
    app::write_file(folder / file.path.substr(source.size()), file.text);
  }
  app::write_file(json_schema, app::scenario_json_schema(context.registry).pretty() + "\n");
  const std::string scenario = app::shell_word((folder / "scenario.json").string());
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
              "working directory. Without --force, it replaces no scenario or script.",
          .options = {{"from", "NAME", "copy this built-in scenario instead"}, force_option()},
          .examples = {"xactsim init my-study", "xactsim init cliff --from subxid-overflow"},
          .run = write_starter};
}

}  // namespace xactsim::cli

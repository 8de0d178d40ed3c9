#include <fmt/core.h>

#include <ostream>

#include "xactsim/app/import/draft.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"

namespace xactsim::cli {
namespace {

ExitStatus run_import(const Arguments& arguments, Context& context) {
  const bool stats = arguments.has("stats");
  if (stats && (arguments.operands.size() > 1 || arguments.has("schema"))) {
    throw sim::InputError{"--stats takes one file, and no --schema"};
  }
  app::Draft draft =
      stats ? app::draft_from_stats(arguments.operands.front())
            : app::draft_from_logs(arguments.operands,
                                   arguments.has("schema") ? std::optional{arguments.text("schema")} : std::nullopt);
  draft.scenario.set("assumptions", app::Json::array_of(draft.assumptions));
  const app::Scenario checked =
      app::make_scenario("the imported scenario", draft.scenario, draft.files, context.registry)
          .with(overrides_from(arguments));
  draft.files["scenario.json"] = checked.input.pretty() + '\n';
  const std::filesystem::path folder = arguments.text("out", "imported");
  write_new_files(folder, draft.files, arguments);
  context.out << draft.summary << "\nassumed:\n";
  for (const std::string& assumption : draft.assumptions) {
    context.out << "  - " << app::printable(assumption) << '\n';
  }
  context.out << fmt::format("\nNext: xactsim run {}\n", app::shell_word((folder / "scenario.json").native()));
  return ExitStatus::kDone;
}

}  // namespace

Command import_command() {
  return {.name = "import",
          .operands = {"FILE..."},
          .summary = "make a scenario from a server log or from the output of collect.sql",
          .description =
              "Reads stderr, csvlog and jsonlog files, oldest first, or - for standard input. Writes a scenario and "
              "scripts with the log's mix, rate, pauses and key skew, and none of its literals.",
          .options = {{"stats", "", "FILE is the output of collect.sql"},
                      {"schema", "FILE", "the output of pg_dump --schema-only (default: infer the tables)"},
                      {"out", "DIR", "where to write (default: imported)", 'o'},
                      force_option(),
                      set_option()},
          .examples = {"xactsim import postgresql.log --schema schema.sql",
                       "xactsim import --stats stats.txt --set machine.vcpus=64"},
          .run = run_import};
}

}  // namespace xactsim::cli

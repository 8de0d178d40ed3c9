#include "xactsim/app/live/export.hpp"

#include <fmt/core.h>

#include <ostream>

#include "xactsim/app/scenario/files.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/outputs.hpp"

namespace xactsim::cli {
namespace {

ExitStatus run_export(const Arguments& arguments, Context& context) {
  const app::Scenario scenario = scenario_from(arguments, context);
  const app::live::RealPlan plan = app::live::make_plan(scenario, scenario.experiment);
  const std::map<std::string, std::string> files = app::live::exported_files(plan);
  const std::filesystem::path folder = arguments.text("out", "exported");
  Outputs{arguments, scenario.files->paths_read()}.write_new(folder, files);
  using std::filesystem::perms;
  std::filesystem::permissions(folder / "run.sh", perms::owner_exec | perms::group_exec | perms::others_exec,
                               std::filesystem::perm_options::add);
  print_warnings(plan.warnings, context);
  for (const auto& [name, text] : files) {
    context.out << (folder / name).native() << '\n';
  }
  context.out << fmt::format("Give a test server the settings in postgresql.conf, point PGHOST at it, and run {}\n",
                             app::shell_word((folder / "run.sh").native()));
  return ExitStatus::kDone;
}

}  // namespace

Command export_command() {
  return {
      .name = "export",
      .operands = {"SCENARIO"},
      .summary = "write a scenario as plain pgbench scripts and the commands that run them",
      .description =
          "run.sh creates its own database on the server that PGHOST names, runs the groups in order, and drops it.",
      .options = {{"out", "DIR", "where to write (default: exported)", 'o'}, force_option(), set_option()},
      .examples = {"xactsim export subxid-overflow --set nsubx=80"},
      .run = run_export};
}

}  // namespace xactsim::cli

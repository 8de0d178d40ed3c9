#include "xactsim/cli/live/commands.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <ostream>

#include "xactsim/cli/import/draft.hpp"
#include "xactsim/cli/live/calibrate.hpp"
#include "xactsim/cli/live/export.hpp"
#include "xactsim/cli/live/verify.hpp"
#include "xactsim/cli/text/resources.hpp"
#include "xactsim/cli/text/text_file.hpp"
#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {
namespace {

/// Writes nothing if that would change a file that is there, unless --force is given.
void write_new_files(const std::filesystem::path& folder, const std::map<std::string, std::string>& files,
                     const Arguments& arguments) {
  for (const auto& [name, text] : files) {
    std::error_code ignored;
    if (!arguments.has("force") && std::filesystem::exists(folder / name, ignored) &&
        read_text_file(folder / name) != text) {
      throw sim::InputError{{folder / name, 0}, "this exists; give another --out, or --force to replace it"};
    }
  }
  for (const auto& [name, text] : files) {
    write_file(folder / name, text);
  }
}

ExitStatus run_import(const Arguments& arguments, Context& context) {
  const bool stats = arguments.has("stats");
  if (stats && (arguments.operands.size() > 1 || arguments.has("schema"))) {
    throw sim::InputError{"--stats takes one file, and no --schema"};
  }
  Draft draft = stats
                    ? draft_from_stats(arguments.operands.front())
                    : draft_from_logs(arguments.operands,
                                      arguments.has("schema") ? std::optional{arguments.text("schema")} : std::nullopt);
  draft.scenario.set("assumptions", Json::array_of(draft.assumptions));
  const Scenario checked = make_scenario("the imported scenario", draft.scenario, draft.files, context.registry)
                               .with(overrides_from(arguments));
  draft.files["scenario.json"] = checked.input.pretty() + '\n';
  const std::filesystem::path folder = arguments.text("out", "imported");
  write_new_files(folder, draft.files, arguments);
  context.out << draft.summary << "\nassumed:\n";
  for (const std::string& assumption : draft.assumptions) {
    context.out << "  - " << printable(assumption) << '\n';
  }
  context.out << fmt::format("\nNext: xactsim run {}\n", shell_word((folder / "scenario.json").native()));
  return ExitStatus::kDone;
}

ExitStatus run_export(const Arguments& arguments, Context& context) {
  const Scenario scenario = scenario_from(arguments, context);
  const live::Plan plan = live::make_plan(scenario, scenario.experiment);
  const std::map<std::string, std::string> files = live::exported_files(plan);
  const std::filesystem::path folder = arguments.text("out", "exported");
  write_new_files(folder, files, arguments);
  using std::filesystem::perms;
  std::filesystem::permissions(folder / "run.sh", perms::owner_exec | perms::group_exec | perms::others_exec,
                               std::filesystem::perm_options::add);
  print_warnings(plan.warnings, context);
  for (const auto& [name, text] : files) {
    context.out << (folder / name).native() << '\n';
  }
  context.out << fmt::format("Give a test server the settings in postgresql.conf, point PGHOST at it, and run {}\n",
                             shell_word((folder / "run.sh").native()));
  return ExitStatus::kDone;
}

ExitStatus run_verify(const Arguments& arguments, Context& context) {
  if (arguments.has("throughput")) {
    return live::verify_throughput(arguments, context);
  }
  for (const char* option : {"vary", "seconds", "rounds", "max-error"}) {
    if (arguments.has(option)) {
      throw sim::InputError{fmt::format("--{} needs --throughput", option)};
    }
  }
  return live::verify_counts(arguments, context);
}

}  // namespace

std::vector<Command> live_commands() {
  const Option force{"force", "", "replace files that are there"};
  const Option bindir{"bindir", "DIR",
                      "the folder with postgres and pgbench (default: the newest that Debian installed)"};
  return {
      {"collect",
       {},
       "print collect.sql, which samples a real server's counters",
       "The script is read-only and needs only pg_monitor. Its output is for import --stats.",
       {},
       {"xactsim collect | psql -X -v seconds=30 > stats.txt"},
       [](const Arguments&, Context& context) {
         context.out << find_resource("cli/import/collect.sql").value();
         return ExitStatus::kDone;
       }},
      {"import",
       {"FILE..."},
       "make a scenario from a server log or from the output of collect.sql",
       "Reads stderr, csvlog and jsonlog files, oldest first, or - for standard input. Writes a scenario and scripts "
       "with the "
       "log's mix, rate, pauses and key skew, and none of its literals.",
       {{"stats", "", "FILE is the output of collect.sql"},
        {"schema", "FILE", "the output of pg_dump --schema-only (default: infer the tables)"},
        {"out", "DIR", "where to write (default: imported)", 'o'},
        force,
        set_option()},
       {"xactsim import postgresql.log --schema schema.sql", "xactsim import --stats stats.txt --set machine.vcpus=64"},
       run_import},
      {"export",
       {"SCENARIO"},
       "write a scenario as plain pgbench scripts and the commands that run them",
       "run.sh creates its own database on the server that PGHOST names, runs the groups in order, and drops it.",
       {{"out", "DIR", "where to write (default: exported)", 'o'}, force, set_option()},
       {"xactsim export subxid-overflow --set nsubx=80"},
       run_export},
      {"verify",
       {"SCENARIO..."},
       "run a scenario on a throw-away PostgreSQL and compare it with the simulation",
       "Prints real beside simulated xids, overflows, MultiXacts and SLRU accesses, and exits with 1 if they differ. "
       "It uses only a cluster that it creates and removes.",
       {set_option(),
        bindir,
        {"format", "text|json", "json is one line for each scenario"},
        {"timeout", "N", "seconds that one real run may take (default: 600)"},
        {"throughput", "", "compare transactions a second, not counts"},
        {"vary", "KEY=VALUES", "with --throughput: points, as for sweep; the last key makes a curve"},
        {"seconds", "N", "with --throughput: the least length of a real run (default: 3)"},
        {"rounds", "N", "with --throughput: runs of each point (default: 3)"},
        {"max-error", "PERCENT", "with --throughput: exit with 1 if the median error is larger"}},
       {"xactsim verify subxid-overflow --set schema.pgbench_scale=1",
        "xactsim verify --throughput app.json --set machine.profile=machine.json --vary clients.app.count=1:64:x2"},
       run_verify},
      {"calibrate",
       {},
       "measure this machine and write its profile",
       "Times cache-line transfers, atomics, wake-ups, page reads and fsync, then single statements on a throw-away "
       "PostgreSQL with one client. Takes about a minute; keep the machine otherwise idle.",
       {{"out", "FILE", "where to write (default: machine.json)", 'o'},
        force,
        bindir,
        {"rounds", "N", "rounds of all the probes (default: 7)"}},
       {"xactsim calibrate --out this-machine.json"},
       live::calibrate},
  };
}

}  // namespace xactsim::cli

#include <ostream>

#include "xactsim/app/answers/check_output.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/watching.hpp"

namespace xactsim::cli {
namespace {

ExitStatus run_check(const Arguments& arguments, Context& context) {
  constexpr std::int64_t kMaxSeed = 9'000'000'000'000'000'000;
  const app::Scenario scenario = scenario_from(arguments, context);
  print_warnings(scenario.warnings, context);
  app::CheckOptions options{.scenario_workload = arguments.text("workload") != "random",
                            .random_workloads = arguments.text("workload") != "scenario",
                            .jobs = jobs_from(arguments),
                            .xid_leaps = !arguments.has("no-leaps")};
  if (arguments.has("seed")) {
    options.first_seed = arguments.value("seed").as_integer(0, kMaxSeed);
    options.seeds = 1;
  }
  options.seeds = arguments.integer("seeds", options.seeds, 1, 100'000);
  options.snapshots = arguments.integer("snapshots", options.snapshots, 1, kMaxSeed);

  const app::CheckReport report = app::check_design(scenario, options);
  context.out << (wants_json(arguments) ? app::check_json(report).pretty() + "\n" : app::check_text(report));
  return report.shortest ? ExitStatus::kCheckFailed : ExitStatus::kDone;
}

}  // namespace

Command check_command() {
  return {
      .name = "check",
      .operands = {"SCENARIO"},
      .summary = "look for wrong answers from a design",
      .description =
          "Runs the scenario, and random workloads under its designs, beside an independent record of who committed "
          "when. Each seed shakes the timings differently, and two in three start just before a clog page ends or xids "
          "wrap around. All runs make frequent checkpoints, and the random ones leap over xids, so that their low bits "
          "come again. It says what it exercised, and warns of what it did not. On a violation it prints the shortest "
          "history found, and exits with 1.",
      .options = {set_option(),
                  {"seeds", "N", "how many seeds to try; 24 by default"},
                  {"seed", "N", "the first seed; alone, the only one"},
                  {"workload", "both|scenario|random", "what to run with each seed"},
                  {"snapshots", "N", "ends each run after so many snapshots; 10000 by default"},
                  {"no-leaps", "", "hand out every xid in turn, for a design that cannot skip any"},
                  {"format", "text|json", "how to print the outcome"},
                  jobs_option(),
                  memory_option()},
      .examples = {"xactsim check savepoint-writers --set strategy.subtrans=csn",
                   "xactsim check zipfian-update --set strategy.subtrans=csn --set strategy.csn.clog_first=false"},
      .run = run_check};
}

}  // namespace xactsim::cli

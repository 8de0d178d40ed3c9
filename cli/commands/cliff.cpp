#include <ostream>

#include "xactsim/app/answers/cliff_output.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/watching.hpp"

namespace xactsim::cli {
namespace {

ExitStatus run_cliff(const Arguments& arguments, Context& context) {
  if (arguments.all("vary").size() != 1) {
    throw sim::InputError{"cliff needs one --vary KEY, such as --vary nsubx or --vary clients.app.count=1:1000"};
  }
  app::CliffOptions options{
      .vary = arguments.text("vary"), .group = arguments.text("group"), .jobs = jobs_from(arguments)};
  if (arguments.has("metric")) {
    options.metric =
        arguments.text("metric") == app::name_of(app::Metric::kP99) ? app::Metric::kP99 : app::Metric::kTps;
  }
  app::Scenario scenario = scenario_from(arguments, context);
  app::Watch watch{start_watching(arguments, context)};
  scenario.watch = &watch;
  const app::CliffReport report = app::locate_cliff(scenario, options);
  watch.clear();
  print_warnings(report.warnings, context);
  context.out << (wants_json(arguments) ? app::cliff_json(report).pretty() + "\n" : app::cliff_text(report));
  return report.partial ? ExitStatus::kInterrupted : ExitStatus::kDone;
}

}  // namespace

Command cliff_command() {
  return {
      .name = "cliff",
      .operands = {"SCENARIO"},
      .summary = "search for the value at which throughput or p99 latency breaks",
      .description =
          "Tries a coarse range of values for one key, bisects where the curve falls, checks any step on two more "
          "seeds, and says how far the scenario's own value is from there, or that there is no cliff in range.",
      .options = {{"vary", "KEY[=FROM:TO]", "what to vary; by default over a wide range around its present value"},
                  set_option(),
                  group_option(),
                  {"metric", "tps|p99", "what to watch; by default p99 for a group with a rate, and otherwise tps"},
                  jobs_option(),
                  memory_option(),
                  {"format", "text|json", "how to print the answer"}},
      .examples = {"xactsim cliff subxid-overflow --vary nsubx",
                   "xactsim cliff zipfian-update --vary clients.clients.count=1:1000"},
      .run = run_cliff,
  };
}

}  // namespace xactsim::cli

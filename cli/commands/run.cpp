#include <ostream>

#include "xactsim/cli/answers/fail_if.hpp"
#include "xactsim/cli/answers/sensitivity.hpp"
#include "xactsim/cli/answers/trace.hpp"
#include "xactsim/cli/commands/commands.hpp"
#include "xactsim/cli/import/observed.hpp"
#include "xactsim/cli/report/result_text.hpp"
#include "xactsim/cli/scenario/fields.hpp"
#include "xactsim/cli/study/folder.hpp"
#include "xactsim/cli/text/text_file.hpp"
#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {
namespace {

std::optional<workload::TraceWindow> trace_window(const Arguments& arguments, const workload::Experiment& experiment) {
  if (!arguments.has("trace")) {
    if (arguments.has("trace-from") || arguments.has("trace-for")) {
      throw sim::InputError{"--trace-from and --trace-for need --trace FILE"};
    }
    return std::nullopt;
  }
  workload::TraceWindow window;
  if (arguments.has("trace-from")) {
    window.from = as_duration(arguments.value("trace-from"));
  }
  if (arguments.has("trace-for")) {
    window.length = as_duration(arguments.value("trace-for"));
  }
  if (experiment.duration && window.from >= *experiment.duration) {
    arguments.value("trace-from").fail("the run ends before then, at " + duration_text(*experiment.duration));
  }
  return window;
}

std::string run_text(const Json& result, const Arguments& arguments) {
  std::string text = result_text(result);
  if (!result["observed"].items().empty()) {
    text += "\n" + observed_text(result["observed"]);
  }
  if (arguments.has("report-per-command")) {
    text += statements_text(result);
  }
  if (arguments.has("sensitivity")) {
    text += "\n" + sensitivity_text(result["sensitivity"]);
  }
  return text + findings_text(result);
}

}  // namespace

std::vector<Option> measuring_options() {
  return {
      {"seeds", "N", "run N seeds, and give means with 95% intervals"},
      {"precision", "P%", "add seeds until each TPS interval is within P% of its mean, up to --seeds (default 100)"},
      {"no-sampling", "", "simulate all of a long run in full detail"},
      {"fail-if", "CONDITION", "exit with 1 if it holds, such as overflow, unhealthy, 'tps<1000' or 'p99>20'"},
      jobs_option()};
}

Repeats repeats_from(const Arguments& arguments) {
  if (!arguments.has("precision")) {
    return {static_cast<int>(arguments.integer("seeds", 1, 1, kMaxSeeds)), 0};
  }
  const std::string text{trimmed(arguments.text("precision"))};
  const double percent = text.ends_with('%') ? parse_number(text.substr(0, text.size() - 1)).value_or(0) : 0;
  if (percent <= 0 || percent >= 100) {
    throw sim::InputError{"--precision: expected a percentage between 0 and 100 with its sign, such as 2%, not " +
                          text};
  }
  return {static_cast<int>(arguments.integer("seeds", 100, 2, kMaxSeeds)), percent / 100};
}

std::vector<Option> run_options() {
  std::vector<Option> options{set_option(),
                              {"format", "text|json", "how to print the result (default: text)"},
                              {"out", "DIR", "also write DIR/result.json, for plot, report and compare"},
                              {"sensitivity", "", "halve and double each assumed cost, and say what changes"},
                              {"trace", "FILE", "write a window of statements, lock waits and I/O that Perfetto opens"},
                              {"trace-from", "TIME", "where in the measured time that window starts (default: 0)"},
                              {"trace-for", "TIME", "its length (default: 10ms)"}};
  for (Option& option : measuring_options()) {
    options.push_back(std::move(option));
  }
  return options;
}

bool report_met_conditions(const Arguments& arguments, const Json& result, Context& context) {
  const std::vector<std::string> met = met_conditions(arguments.all("fail-if"), result);
  const std::string point = result["point"].is_null() ? "" : " at " + result["point"].dump();
  for (const std::string& line : met) {
    context.err << "xactsim: --fail-if " << printable(line + point) << '\n';
  }
  return !met.empty();
}

ExitStatus run_and_print(Scenario scenario, const Arguments& arguments, Context& context) {
  check_conditions(arguments.all("fail-if"));
  const std::filesystem::path result_file = arguments.has("out") ? run_result_file(arguments.text("out")) : "";
  scenario.experiment.trace = trace_window(arguments, scenario.experiment);
  auto [first, result] = measure(scenario, repeats_from(arguments), jobs_from(arguments));
  if (arguments.has("sensitivity")) {
    result.set("sensitivity", sensitivity(scenario, jobs_from(arguments)));
  }

  print_warnings(scenario.warnings, context);
  print_warnings(first.warnings, context);
  if (arguments.has("progress")) {
    context.err << timeline_text(result);
  }
  context.out << (arguments.text("format") == "json" ? result.pretty() + "\n" : run_text(result, arguments));
  if (!result_file.empty()) {
    write_file(result_file, result.pretty() + "\n");
  }
  if (arguments.has("trace")) {
    write_file(arguments.text("trace"), trace_json(first));
  }
  return report_met_conditions(arguments, result, context) ? ExitStatus::kCheckFailed : ExitStatus::kDone;
}

Command run_command() {
  return {
      .name = "run",
      .operands = {"SCENARIO"},
      .summary = "simulate a scenario once",
      .description =
          "Prints a summary like pgbench's for each group of clients, then each server's wait events, pg_stat_slru "
          "and CPU profile, and what they show. The scenario's sweep is ignored. Given a saved result, it repeats it.",
      .options = run_options(),
      .examples = {"xactsim run subxid-overflow --set nsubx=80",
                   "xactsim run app.json --set clients.web.count=200 --seeds 5 --format json",
                   "xactsim run standby-collapse --out incident && xactsim plot incident"},
      .run = [](const Arguments& arguments, Context& context) {
        return run_and_print(scenario_from(arguments, context), arguments, context);
      }};
}

}  // namespace xactsim::cli

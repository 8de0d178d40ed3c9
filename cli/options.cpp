#include "xactsim/cli/options.hpp"

#include <fmt/core.h>

#include <ostream>

#include "xactsim/app/answers/fail_if.hpp"
#include "xactsim/app/study/parallel.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/cli/watching.hpp"

namespace xactsim::cli {

Option set_option() {
  return {"set", "KEY=VALUE",
          "change a parameter, or a key by its dotted path; VALUE is JSON or else a string, and null removes the key"};
}

Option jobs_option() { return {"jobs", "N", "simulations to run at once (default: one for each processor)"}; }

Option group_option() {
  return {"group", "NAME", "the group whose speed to judge by, if not the one that the command picks"};
}

Option force_option() { return {"force", "", "replace files that xactsim would otherwise refuse to"}; }

Option bindir_option() {
  return {"bindir", "DIR", "the folder with postgres and pgbench (default: the newest that Debian installed)"};
}

Option sweep_format_option() { return {"format", "text|jsonl|csv", "how to print the points (default: text)"}; }

std::vector<Option> measuring_options() {
  return {
      {"seeds", "N", "run N seeds, and give means with 95% intervals"},
      {"precision", "P%", "add seeds until each TPS interval is within P% of its mean, up to --seeds (default 100)"},
      {"no-sampling", "", "simulate all of a long run in full detail"},
      {"fail-if", "CONDITION", "exit with 1 if it holds, such as harm, unhealthy, overflow, 'tps<1000' or 'p99>20'"},
      jobs_option(),
      memory_option(),
      force_option()};
}

std::vector<app::Override> overrides_from(const Arguments& arguments) {
  std::vector<app::Override> overrides;
  for (const std::string& text : arguments.all("set")) {
    overrides.push_back(app::parse_override(text));
  }
  if (arguments.has("no-sampling")) {
    overrides.push_back({"sampling", "off"});
  }
  return overrides;
}

app::Scenario scenario_from(const Arguments& arguments, const Context& context) {
  return app::load_scenario(arguments.operands.at(0), overrides_from(arguments), context.registry);
}

int jobs_from(const Arguments& arguments) {
  constexpr int kMaxJobs = 1024;
  return static_cast<int>(arguments.integer("jobs", app::usable_processors(), 1, kMaxJobs));
}

app::Repeats repeats_from(const Arguments& arguments) {
  if (!arguments.has("precision")) {
    return {static_cast<int>(arguments.integer("seeds", 1, 1, app::kMaxSeeds)), 0, arguments.has("seeds")};
  }
  const std::string text{sim::trimmed(arguments.text("precision"))};
  const double percent = text.ends_with('%') ? app::parse_number(text.substr(0, text.size() - 1)).value_or(0) : 0;
  if (percent <= 0 || percent >= 100) {
    throw sim::InputError{"--precision: expected a percentage between 0 and 100 with its sign, such as 2%, not " +
                          text};
  }
  return {static_cast<int>(arguments.integer("seeds", 100, 2, app::kMaxSeeds)), percent / 100};
}

std::vector<app::Axis> axes_from(const Arguments& arguments) {
  std::vector<app::Axis> axes;
  for (const std::string& text : arguments.all("vary")) {
    axes.push_back(app::parse_axis(text));
  }
  return axes;
}

bool wants_json(const Arguments& arguments) { return arguments.text("format") == "json"; }

bool report_met_conditions(const Arguments& arguments, const app::Json& result, Context& context) {
  const std::vector<std::string> met = app::met_conditions(arguments.all("fail-if"), result);
  const std::string point = result["point"].is_null() ? "" : " at " + result["point"].dump();
  for (const std::string& line : met) {
    context.err << "xactsim: --fail-if " << app::printable(line + point) << '\n';
  }
  return !met.empty();
}

std::function<void(std::int64_t)> round_printer(std::int64_t rounds, Context& context) {
  return [rounds, &context](std::int64_t round) { context.err << fmt::format("round {} of {}\n", round, rounds); };
}

void print_warnings(const std::vector<std::string>& warnings, Context& context) {
  for (const std::string& warning : warnings) {
    context.err << "xactsim: warning: " << app::printable(warning) << '\n';
  }
}

}  // namespace xactsim::cli

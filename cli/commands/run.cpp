#include <ostream>

#include "xactsim/cli/commands/commands.hpp"
#include "xactsim/cli/report/result_text.hpp"
#include "xactsim/cli/scenario/fields.hpp"
#include "xactsim/cli/study/folder.hpp"
#include "xactsim/cli/text/text_file.hpp"
#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {

std::vector<Option> measuring_options() {
  return {
      {"seeds", "N", "run N seeds, and give means with 95% intervals"},
      {"precision", "P%", "add seeds until each TPS interval is within P% of its mean, up to --seeds (default 100)"},
      {"no-sampling", "", "simulate all of a long run in full detail"},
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

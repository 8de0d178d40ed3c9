#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/single_run.hpp"

namespace xactsim::cli {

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

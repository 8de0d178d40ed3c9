#include <ostream>

#include "xactsim/app/answers/advice_output.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/watching.hpp"

namespace xactsim::cli {
namespace {

ExitStatus run_advise(const Arguments& arguments, Context& context) {
  app::Scenario scenario = scenario_from(arguments, context);
  app::AdviceOptions options{.group = arguments.text("group"),
                             .unreleased = arguments.has("unreleased"),
                             .jobs = jobs_from(arguments),
                             .overrides = overrides_from(arguments)};
  if (arguments.has("seeds")) {
    options.seeds = arguments.value("seeds").as_integer(2, app::kMostAdviceSeeds);
  }
  app::Watch watch{start_watching(arguments, context)};
  scenario.watch = &watch;
  const app::Advice advice = app::advise(scenario, options);
  watch.clear();
  print_warnings(advice.warnings, context);
  context.out << (wants_json(arguments) ? app::advice_json(advice).pretty() + "\n" : app::advice_text(advice));
  return advice.partial ? ExitStatus::kInterrupted : ExitStatus::kDone;
}

}  // namespace

Command advise_command() {
  return {
      .name = "advise",
      .operands = {"SCENARIO"},
      .summary = "try the fixes that apply, and rank them by how they mend the harm that was found",
      .description =
          "Tries changes to the application, such as fewer savepoints, shorter locks or spread-out hot rows, and to "
          "the server, such as larger buffers or a newer version. It says what each gains and costs, and how to "
          "reproduce it.",
      .options = {set_option(),
                  group_option(),
                  {"seeds", "N", "runs of each fix, for its interval; by default 2 or 3, and 6 where in doubt"},
                  {"unreleased", "", "also try designs that no released PostgreSQL has"},
                  jobs_option(),
                  memory_option(),
                  {"format", "text|json", "how to print the advice"}},
      .examples = {"xactsim advise subxid-overflow --set nsubx=80"},
      .run = run_advise,
  };
}

}  // namespace xactsim::cli

#include <ostream>

#include "xactsim/app/text/text_file.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/sim/error.hpp"
#include "xactsim/workload/isolation/tester.hpp"

namespace xactsim::cli {
namespace {

/// The server that --set describes. A scenario must have clients, but the spec's sessions take their place.
app::Scenario server_for_spec(const Arguments& arguments, const Context& context) {
  using app::Json;
  const std::vector<app::Override> overrides = overrides_from(arguments);
  for (const app::Override& each : overrides) {
    if (!each.key.starts_with("postgres") && !each.key.starts_with("strategy") && !each.key.starts_with("machine")) {
      throw sim::InputError{"--set " + each.key + ": a spec takes only keys under postgres, strategy and machine"};
    }
  }
  const Json group = Json::object({{"builtin", "select-only"}, {"transactions", 1}});
  return app::make_scenario("the options", Json::object({{"clients", Json::object({{"sessions", group}})}}), {},
                            context.registry, overrides);
}

ExitStatus run_isolation(const Arguments& arguments, Context& context) {
  const std::string& file = arguments.operands.at(0);
  const app::Scenario server = server_for_spec(arguments, context);
  print_warnings(server.warnings, context);
  const workload::isolation::SpecOutcome outcome = workload::isolation::run_spec(
      workload::isolation::parse_spec({file, app::read_text_file(file)}), server.experiment.cluster);
  for (const std::string& step : outcome.unused_steps) {
    context.err << "unused step name: " << step << "\n";
  }
  context.out << outcome.output;
  print_warnings(outcome.warnings, context);
  return ExitStatus::kDone;
}

}  // namespace

Command isolation_command() {
  return {
      .name = "isolation",
      .operands = {"SPEC"},
      .summary = "run a test written for PostgreSQL's isolationtester",
      .description =
          "Runs each permutation of the spec on the model, under any design, and prints what isolationtester would. "
          "A warning names each thing for which a real server might print something else. If the spec needs "
          "something that is not modelled, it says what, and exits with 2.",
      .options = {set_option()},
      .examples = {"xactsim isolation overflow.spec --set strategy.subtrans=csn"},
      .run = run_isolation};
}

}  // namespace xactsim::cli

#include <fmt/core.h>

#include <ostream>

#include "xactsim/app/live/counts_output.hpp"
#include "xactsim/app/live/throughput_output.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"

namespace xactsim::cli {
namespace {

app::live::RealCluster cluster_from(const Arguments& arguments, app::live::Purpose purpose) {
  return {arguments.text("bindir"), purpose, std::chrono::seconds{arguments.integer("timeout", 600, 1, 86'400)}};
}

ExitStatus run_verify_counts(const Arguments& arguments, Context& context) {
  for (const char* option : {"vary", "seconds", "rounds", "max-error"}) {
    if (arguments.has(option)) {
      throw sim::InputError{fmt::format("--{} needs --throughput", option)};
    }
  }
  std::vector<app::Scenario> scenarios;
  scenarios.reserve(arguments.operands.size());
  for (const std::string& name : arguments.operands) {
    scenarios.push_back(app::load_scenario(name, overrides_from(arguments), context.registry));
  }
  app::live::RealCluster cluster = cluster_from(arguments, app::live::Purpose::kCounting);
  bool all_match = true;
  for (const app::Scenario& scenario : scenarios) {
    const app::live::CountComparison comparison = app::live::compare_counts(scenario, cluster);
    print_warnings(comparison.warnings, context);
    context.out << (wants_json(arguments) ? app::live::counts_json(comparison).dump() + '\n'
                                          : app::live::counts_text(comparison))
                << std::flush;
    all_match = all_match && comparison.matches();
  }
  return all_match ? ExitStatus::kDone : ExitStatus::kCheckFailed;
}

ExitStatus run_verify_throughput(const Arguments& arguments, Context& context) {
  if (arguments.operands.size() > 1) {
    throw sim::InputError{"--throughput takes one scenario; use --vary for several points"};
  }
  const app::Scenario scenario = scenario_from(arguments, context);
  app::live::ThroughputOptions options{.axes = axes_from(arguments)};
  options.seconds = static_cast<double>(arguments.integer("seconds", 3, 1, 3600));
  options.rounds = arguments.integer("rounds", options.rounds, 1, 100);
  options.on_round = round_printer(options.rounds, context);
  const double max_error = arguments.number("max-error", 1e9, 0, 1e9) / 100;

  app::live::RealCluster cluster = cluster_from(arguments, app::live::Purpose::kTiming);
  const app::live::ThroughputComparison comparison = app::live::compare_throughput(scenario, cluster, options);
  print_warnings(comparison.warnings, context);
  context.out << (wants_json(arguments) ? app::live::throughput_json(comparison).dump() + '\n'
                                        : app::live::throughput_text(comparison));
  return comparison.median_shape_error.value_or(comparison.median_error) <= max_error ? ExitStatus::kDone
                                                                                      : ExitStatus::kCheckFailed;
}

}  // namespace

Command verify_command() {
  return {
      .name = "verify",
      .operands = {"SCENARIO..."},
      .summary = "run a scenario on a throw-away PostgreSQL and compare it with the simulation",
      .description =
          "Prints real beside simulated xids, overflows, MultiXacts and SLRU accesses, and exits with 1 if they "
          "differ. "
          "It uses only a cluster that it creates and removes.",
      .options = {set_option(),
                  bindir_option(),
                  {"format", "text|json", "json is one line for each scenario"},
                  {"timeout", "N", "seconds that one real run may take (default: 600)"},
                  {"throughput", "", "compare transactions a second, not counts"},
                  {"vary", "KEY=VALUES", "with --throughput: points, as for sweep; the last key makes a curve"},
                  {"seconds", "N", "with --throughput: the least length of a real run (default: 3)"},
                  {"rounds", "N", "with --throughput: runs of each point (default: 3)"},
                  {"max-error", "PERCENT", "with --throughput: exit with 1 if the median error is larger"}},
      .examples =
          {"xactsim verify subxid-overflow --set schema.pgbench_scale=1",
           "xactsim verify --throughput app.json --set machine.profile=machine.json --vary clients.app.count=1:64:x2"},
      .run = [](const Arguments& arguments, Context& context) {
        return arguments.has("throughput") ? run_verify_throughput(arguments, context)
                                           : run_verify_counts(arguments, context);
      }};
}

}  // namespace xactsim::cli

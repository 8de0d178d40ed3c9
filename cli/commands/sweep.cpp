#include "xactsim/app/study/sweep.hpp"

#include <fmt/core.h>

#include <ostream>
#include <set>

#include "xactsim/app/answers/fail_if.hpp"
#include "xactsim/app/report/sweep_output.hpp"
#include "xactsim/app/scenario/files.hpp"
#include "xactsim/app/study/folder.hpp"
#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/options.hpp"
#include "xactsim/cli/outputs.hpp"
#include "xactsim/cli/watching.hpp"

namespace xactsim::cli {
namespace {

/// A scenario may be valid only with a varied key, as when a setting needs the versions that are swept.
app::Scenario base_scenario(const Arguments& arguments, const std::vector<app::Axis>& varied, const Context& context) {
  try {
    return scenario_from(arguments, context);
  } catch (const sim::InputError&) {
    std::vector<app::Override> overrides = overrides_from(arguments);
    for (const app::Axis& axis : varied) {
      overrides.push_back({axis.key, axis.values.front()});
    }
    return app::load_scenario(arguments.operands[0], overrides, context.registry);
  }
}

/// The scenario's own axes, but for those that a --set holds at one value.
std::vector<app::Axis> own_axes(const app::Scenario& scenario, const std::vector<app::Override>& overrides) {
  std::vector<app::Axis> axes = scenario.sweep;
  if (axes.empty()) {
    throw sim::InputError{{scenario.name, 0},
                          "nothing to sweep; add --vary KEY=A,B,C, or give the scenario a \"sweep\""};
  }
  for (app::Axis& axis : axes) {
    for (const app::Override& change : overrides) {
      if (scenario.path_of(change.key) == scenario.path_of(axis.key, axis.values.front())) {
        axis.values = {change.value};
      }
    }
  }
  return axes;
}

ExitStatus sweep_points(const Arguments& arguments, Context& context) {
  app::check_conditions(arguments.all("fail-if"));
  app::SweepOptions options{.repeats = repeats_from(arguments),
                            .shard = app::Shard::parse(arguments.text("shard", "1/1")),
                            .jobs = jobs_from(arguments),
                            .show_progress = context.err_is_terminal};
  if (arguments.has("out")) {
    options.folder = arguments.text("out");
  }
  const std::vector<app::Axis> varied = axes_from(arguments);
  app::Scenario base = base_scenario(arguments, varied, context);
  app::Watch watch{{.memory = memory_from(arguments)}};
  base.watch = &watch;
  const app::SweepPlan plan{varied.empty() ? own_axes(base, overrides_from(arguments)) : varied};
  std::set<std::string> paths;
  for (const app::Axis& axis : plan.axes()) {
    if (!paths.insert(base.path_of(axis.key, axis.values.front())).second) {
      axis.values.front().fail("this key is varied twice; put all of its values in one list");
    }
  }

  const bool writes_table = options.folder && options.shard.count == 1;
  if (options.folder) {
    Outputs{arguments, base.files->paths_read()}.prepare_sweep_folder(*options.folder, writes_table);
  }

  app::SweepOutput output{arguments.text("format", "text"), context.out};
  bool condition_met = false;
  const std::size_t failed = app::run_sweep(base, plan, options, context.err, [&](const app::Json& result) {
    output.add(result);
    condition_met = report_met_conditions(arguments, result, context) || condition_met;
  });
  output.finish();
  print_warnings(output.warnings(), context);
  if (writes_table && output.size() > 0) {
    app::SweepFolder::open(*options.folder).store_table(output.csv(), output.size());
  }
  if (failed > 0) {
    throw sim::InputError{fmt::format("{} of {} points failed", failed, failed + output.size())};
  }
  return condition_met ? ExitStatus::kCheckFailed : ExitStatus::kDone;
}

}  // namespace

Command sweep_command() {
  std::vector<Option> options{
      set_option(),
      {"vary", "KEY=VALUES",
       "A,B,C or FROM:TO:STEP with both ends, where a step of x2 doubles; replaces the scenario's sweep"},
      sweep_format_option(),
      {"out", "DIR", "keep each point in DIR as it finishes; the same command resumes"},
      {"shard", "I/N", "run only the Ith of N shares of the points; merge joins them"}};
  for (Option& option : measuring_options()) {
    options.push_back(std::move(option));
  }
  return {.name = "sweep",
          .operands = {"SCENARIO"},
          .summary = "simulate a scenario for every combination of some values",
          .description =
              "The first key varies slowest, and every point has the same seed. A point that fails is reported and the "
              "others go on; the exit status is then 2.",
          .options = options,
          .examples =
              {"xactsim sweep subxid-overflow --out cliff && xactsim plot cliff",
               "xactsim sweep app.json --vary clients.web.count=1:512:x2 --vary postgres.version=16,17 --format csv"},
          .run = sweep_points};
}

}  // namespace xactsim::cli

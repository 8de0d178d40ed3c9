// The options that several commands share, and what is done with them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "xactsim/app/study/measure.hpp"
#include "xactsim/cli/command.hpp"

namespace xactsim::cli {

Option set_option();           ///< --set KEY=VALUE
Option jobs_option();          ///< --jobs N
Option group_option();         ///< --group NAME
Option force_option();         ///< --force
Option bindir_option();        ///< --bindir DIR
Option sweep_format_option();  ///< --format text|jsonl|csv
/// --seeds, --precision, --no-sampling, --fail-if, --jobs, --memory and --force.
std::vector<Option> measuring_options();

/// The --set options, in order.
std::vector<app::Override> overrides_from(const Arguments& arguments);
/// The scenario that the first operand names, with every --set applied.
app::Scenario scenario_from(const Arguments& arguments, const Context& context);
/// --jobs, by default the number of processors that this process may use.
int jobs_from(const Arguments& arguments);

app::Repeats repeats_from(const Arguments& arguments);
/// The --vary options, in order.
std::vector<app::Axis> axes_from(const Arguments& arguments);
bool wants_json(const Arguments& arguments);

/// Prints each --fail-if condition that holds, and returns whether any does.
bool report_met_conditions(const Arguments& arguments, const app::Json& result, Context& context);
/// Prints "round 1 of 3" and so on.
std::function<void(std::int64_t)> round_printer(std::int64_t rounds, Context& context);
/// Prints each as "xactsim: warning: ...".
void print_warnings(const std::vector<std::string>& warnings, Context& context);

}  // namespace xactsim::cli

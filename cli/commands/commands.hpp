// The commands of this folder.
#pragma once

#include "xactsim/cli/commands/command.hpp"
#include "xactsim/cli/study/measure.hpp"

namespace xactsim::cli {

Command run_command();
Command sweep_command();
Command merge_command();
Command plot_command();
Command report_command();
Command bench_command();
Command list_command();
Command init_command();
Command schema_command();

Option sweep_format_option();

/// --seeds, --precision, --no-sampling, --fail-if and --jobs.
std::vector<Option> measuring_options();
Repeats repeats_from(const Arguments& arguments);

/// Prints each --fail-if condition that holds, and returns whether any does.
bool report_met_conditions(const Arguments& arguments, const Json& result, Context& context);

/// The options of `run`, and what it does once it has its scenario; `bench` shares both.
std::vector<Option> run_options();
ExitStatus run_and_print(Scenario scenario, const Arguments& arguments, Context& context);

}  // namespace xactsim::cli

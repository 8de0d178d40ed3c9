// The lists of commands, and the entries to single ones, that 0.1.0 had.
#pragma once

#include "xactsim/cli/command_list.hpp"

namespace xactsim::cli {

inline std::vector<Command> answer_commands() { return {cliff_command(), advise_command(), compare_command()}; }
inline std::vector<Command> check_commands() { return {check_command()}; }

inline std::vector<Command> live_commands() {
  return {collect_command(), import_command(), export_command(), verify_command(), calibrate_command()};
}

namespace live {

inline ExitStatus calibrate(const Arguments& arguments, Context& context) {
  return calibrate_command().run(arguments, context);
}

inline ExitStatus verify_counts(const Arguments& arguments, Context& context) {
  Arguments counting = arguments;
  for (const char* option : {"throughput", "vary", "seconds", "rounds", "max-error"}) {
    counting.options.erase(option);
  }
  return verify_command().run(counting, context);
}

inline ExitStatus verify_throughput(const Arguments& arguments, Context& context) {
  Arguments timing = arguments;
  timing.options["throughput"] = {""};
  return verify_command().run(timing, context);
}

}  // namespace live
}  // namespace xactsim::cli

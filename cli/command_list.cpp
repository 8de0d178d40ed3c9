#include "xactsim/cli/command_list.hpp"

namespace xactsim::cli {

std::vector<Command> all_commands() {
  return {run_command(),       sweep_command(),  plot_command(),    report_command(), bench_command(),
          cliff_command(),     advise_command(), compare_command(), check_command(),  isolation_command(),
          collect_command(),   import_command(), export_command(),  verify_command(), calibrate_command(),
          merge_command(),     list_command(),   init_command(),    schema_command(), manual_command(),
          completion_command()};
}

}  // namespace xactsim::cli

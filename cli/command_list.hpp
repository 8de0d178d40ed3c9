// Every command. Each is made in a file of its own under commands/.
#pragma once

#include <vector>

#include "xactsim/cli/command.hpp"

namespace xactsim::cli {

Command run_command();
Command sweep_command();
Command plot_command();
Command report_command();
Command bench_command();
Command cliff_command();
Command advise_command();
Command compare_command();
Command check_command();
Command isolation_command();
Command collect_command();
Command import_command();
Command export_command();
Command verify_command();
Command calibrate_command();
Command merge_command();
Command list_command();
Command init_command();
Command schema_command();
Command manual_command();
Command completion_command();

/// In the order that --help lists them.
std::vector<Command> all_commands();

}  // namespace xactsim::cli

#include <ostream>

#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/help.hpp"

namespace xactsim::cli {

Command completion_command() {
  return {.name = "completion",
          .summary = "print the completion script for bash",
          .examples = {"source <(xactsim completion)"},
          .run = [](const Arguments& /*arguments*/, Context& context) {
            context.out << bash_completion(all_commands());
            return ExitStatus::kDone;
          }};
}

}  // namespace xactsim::cli

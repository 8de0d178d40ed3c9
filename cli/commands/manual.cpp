#include <ostream>

#include "xactsim/cli/command_list.hpp"
#include "xactsim/cli/help.hpp"

namespace xactsim::cli {

Command manual_command() {
  return {.name = "manual",
          .summary = "print the manual page",
          .examples = {"xactsim manual | man -l -"},
          .run = [](const Arguments& /*arguments*/, Context& context) {
            context.out << manual_page(all_commands());
            return ExitStatus::kDone;
          }};
}

}  // namespace xactsim::cli

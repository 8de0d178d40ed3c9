// What `run` and `bench` share: their options, and what they do once they have a scenario.
#pragma once

#include <vector>

#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/cli/command.hpp"

namespace xactsim::cli {

std::vector<Option> run_options();
ExitStatus run_and_print(app::Scenario scenario, const Arguments& arguments, Context& context);

}  // namespace xactsim::cli

#pragma once

#include "xactsim/strategies/registry.hpp"

namespace xactsim::cli {

/// The whole command line. A program with strategies of its own adds them to `registry` and calls this from main().
int run_program(int argc, const char* const* argv, const strategies::Registry& registry);

}  // namespace xactsim::cli

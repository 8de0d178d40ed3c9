// The two halves of `xactsim verify`.
#pragma once

#include "xactsim/cli/commands/command.hpp"

namespace xactsim::cli::live {

/// The logic: counts of xids, overflows, MultiXacts and SLRU accesses.
ExitStatus verify_counts(const Arguments& arguments, Context& context);

/// The costs: transactions a second.
ExitStatus verify_throughput(const Arguments& arguments, Context& context);

}  // namespace xactsim::cli::live

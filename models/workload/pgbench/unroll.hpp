// Turns a script into one that the real pgbench runs.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace xactsim::workload::pgbench {

/// Writes out each \repeat; a script with none comes back unchanged. Throws sim::InputError if a count depends on
/// anything but `parameters` and the \set commands that follow from them alone.
std::string unroll_repeats(const std::string& file, std::string_view text,
                           const std::map<std::string, std::string>& parameters);

}  // namespace xactsim::workload::pgbench

// Writes an outline's statements, loops, branches and pauses in pgbench's language.
#pragma once

#include <set>
#include <string>

#include "xactsim/app/import/scripts/value_text.hpp"

namespace xactsim::app::logs {

/// Lets a statement call functions that the schema does not define.
inline constexpr const char* kCostHint = "/* xactsim: cpu=10us */ ";

/// `hinted` are the patterns that need kCostHint.
std::string script_text(const Outline& outline, const Evidence& evidence, const std::set<std::uint32_t>& hinted,
                        ValueText values);

}  // namespace xactsim::app::logs

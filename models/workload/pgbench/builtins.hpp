// The three workloads that pgbench has built in.
#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace xactsim::workload::pgbench {

struct Builtin {
  std::string_view name;
  std::string_view script;
};

const std::array<Builtin, 3>& builtins();

/// The built-in with that name or, as pgbench allows, the only one that starts with it.
std::optional<Builtin> find_builtin(std::string_view name);

}  // namespace xactsim::workload::pgbench

// The settings that the simulation does not read. Each has a rule for when it could change a run's answer.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

/// What a run must do for a setting to matter.
enum class Matters : std::uint8_t {
  always,
  with_writes,
  with_forced_checkpoints,
  with_many_statements,
  with_standby,
  with_idle_sessions,
  if_it_exists,  ///< PostgreSQL has no setting of that name.
};

struct UnmodelledSettings {
  // Limits that a run may pass, with PostgreSQL's defaults. A boolean is 0 or 1.
  double work_mem_bytes = 0x1p22;
  double parallel_workers_per_gather = 2;
  double jit = 1;
  double jit_above_cost = 100'000;
  /// The settings whose value turns on something that the model lacks.
  std::map<std::string, Matters> departures;

  void set(const std::string& name, const Json& value);
};

/// Whether the setting is one of those limits.
bool is_limit_of_model(const std::string& name);

/// A value that has the same effect on a verdict and tells nothing else. It is empty for most settings.
std::string value_for_sharing(const std::string& name, const Json& value);

}  // namespace xactsim::app

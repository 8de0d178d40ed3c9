// An experiment in the terms of the real tools: SQL, settings, plain scripts and pgbench command lines.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/app/live/server/sandbox.hpp"
#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/sql/parse/psql_file.hpp"

namespace xactsim::app::live {

/// One pgbench.
struct PlannedGroup {
  std::string name;
  std::string label;  ///< Safe in a file name, a shell variable and SQL. It is the application_name too.
  std::vector<std::string> arguments;  ///< All but the length of the run.
  std::string server_options;          ///< PGOPTIONS
  int clients = 1;
  std::optional<std::int64_t> transactions;
  bool on_standby = false;
  bool set_up = false;  ///< Each of its clients prints a line with kReadyMark before a \sleep.
  std::optional<std::size_t> after;
  double start_s = 0;
  std::optional<double> stop_s;

  /// The whole command line, for a run of at most `seconds` unless it is counted in transactions.
  std::vector<std::string> arguments_for(std::int64_t seconds) const;
};

inline constexpr const char* kReadyMark = "debug(script=";
/// pgbench must be given some limit.
inline constexpr std::int64_t kUntilStoppedSeconds = 86'400;

struct RealPlan {
  std::int64_t pgbench_scale = 0;
  std::vector<pgsql::FileStatement> schema;
  RealSettings settings;
  std::optional<RealSettings> standby_settings;
  std::map<std::string, std::string> scripts;
  std::vector<PlannedGroup> groups;  ///< Each comes after the one that it waits for.
  std::optional<double> duration_s;  ///< Warm-up included.
  std::vector<std::string> warnings;
};

/// `experiment` is the scenario's own or a variant of it. Throws sim::InputError.
RealPlan make_plan(const Scenario& scenario, const workload::Experiment& experiment);

/// Whether another group waits for this one.
bool is_set_up(const workload::Experiment& experiment, const workload::Group& group);

}  // namespace xactsim::app::live

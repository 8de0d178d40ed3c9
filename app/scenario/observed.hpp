// A scenario's `observed` block: figures from a real server, for the simulation to be held against.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "xactsim/app/text/json.hpp"
#include "xactsim/postgres/stats.hpp"
#include "xactsim/workload/experiment.hpp"

namespace xactsim::app {

struct Observed {
  struct Slru {
    std::optional<double> blks_hit_per_s;
    std::optional<double> blks_read_per_s;
  };

  workload::Target server = workload::Target::kPrimary;
  std::optional<double> tps;
  std::optional<double> xids_per_s;
  std::optional<double> multixacts_per_s;
  std::array<Slru, postgres::kSlruCount> slru;                   ///< By postgres::SlruKind.
  std::optional<std::map<std::string, double>> active_sessions;  ///< Averages, by wait event or "CPU".
};

/// Throws sim::InputError for an unknown key or a value that is no rate.
Observed read_observed(const Json& block);

}  // namespace xactsim::app

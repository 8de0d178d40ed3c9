// What a run shows, in PostgreSQL's own terms.
#pragma once

#include <array>
#include <string_view>

#include "xactsim/cli/scenario/scenario.hpp"
#include "xactsim/workload/clients/result.hpp"

namespace xactsim::cli {

inline constexpr std::array<std::string_view, 12> kFindingKinds{
    "healthy",   "bottleneck",  "subxid_overflow",   "standby_overflow", "standby_at_risk", "subxid_peak",
    "xmin_held", "slru_misses", "multixact_members", "replay_lag",       "failures",        "rate_not_kept",
};

/// An array of {kind, severity, message, file?, line?, ...}, gravest first; severity is critical, warning or info.
Json findings(const Scenario& scenario, const workload::Result& result);

}  // namespace xactsim::cli

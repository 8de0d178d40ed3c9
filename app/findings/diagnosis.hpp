// What a result shows: the bottleneck, its cause, and the trouble that is near.
#pragma once

#include <vector>

#include "xactsim/app/findings/agreement.hpp"
#include "xactsim/app/findings/finding.hpp"
#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

enum class Verdict : std::uint8_t { healthy, inconclusive, unhealthy };

constexpr std::string_view name_of(Verdict verdict) {
  return std::array{"healthy", "inconclusive", "unhealthy"}.at(static_cast<std::size_t>(verdict));
}

struct Diagnosis {
  std::vector<Finding> findings;         ///< At least one, the most harmful first.
  std::vector<ObservedFigure> observed;  ///< Empty unless the scenario has figures from a real server.
  /// Trouble in a run that is unlike the real load leaves it inconclusive, unless trouble was observed too.
  Verdict verdict = Verdict::inconclusive;
  Harm harm = Harm::none;  ///< The first finding's.
};

Diagnosis diagnose(const Scenario& scenario, const workload::Result& result);

}  // namespace xactsim::app

// The functions of 0.1.0 that gave and took JSON where there are now structs.
#pragma once

#include <algorithm>

#include "xactsim/app/answers/sensitivity_output.hpp"
#include "xactsim/app/report/diagnosis_output.hpp"
#include "xactsim/app/report/result_json.hpp"
#include "xactsim/app/study/measure.hpp"

namespace xactsim::cli {

inline app::Json findings(const app::Scenario& scenario, const workload::Result& result) {
  return app::findings_json(app::diagnose(scenario, result).findings);
}

inline std::string findings_text(const app::Json& result) {
  std::vector<app::Finding> found;
  for (const app::Json& finding : result["findings"].items()) {
    const auto* severity = std::ranges::find(app::kSeverities, finding["severity"].text());
    found.emplace_back().message = finding["message"].text();
    found.back().severity = static_cast<app::Severity>(severity - app::kSeverities.begin());
  }
  return app::findings_text(found);
}

inline void check_observed(const app::Json& block) { app::read_observed(block); }

inline app::Json observed_beside_simulated(const app::Scenario& scenario, const workload::Result& result) {
  return scenario.document["observed"].members().empty() || result.measured_s <= 0
             ? app::Json{}
             : app::observed_json(app::diagnose(scenario, result).observed);
}

inline std::string observed_text(const app::Json& comparison) {
  std::vector<app::ObservedFigure> figures;
  for (const app::Json& row : comparison.items()) {
    figures.push_back(
        {row["measure"].text(), row["observed"].as_number(), row["simulated"].as_number(), row["agrees"].as_bool()});
  }
  return app::observed_text(figures);
}

inline app::Json result_json(const app::Scenario& scenario, const workload::Result& result) {
  return app::result_json(scenario, result, app::diagnose(scenario, result));
}

struct Measurement {
  workload::Result first;
  app::Json json;
};

inline Measurement measure(const app::Scenario& scenario, const app::Repeats& repeats, int jobs) {
  const app::MeasuredRun run = app::measure_seeds(scenario, repeats, jobs);
  return {run.first, app::measured_json(scenario, run)};
}

inline app::Json sensitivity(const app::Scenario& scenario, int jobs) {
  return app::sensitivity_json(app::measure_sensitivity(scenario, jobs));
}

inline std::string sensitivity_text(const app::Json& sensitivity) {
  const auto problems = [](const app::Json& run) {
    app::ProblemKinds kinds;
    for (const app::Json& kind : run["findings"].items()) {
      kinds.insert(kind.text());
    }
    return kinds;
  };
  const auto trial = [&](const app::Json& run) {
    return app::CostEffect::Trial{run["tps"].as_number(), run["change_percent"].as_number(), problems(run)};
  };
  app::Sensitivity typed{sensitivity["group"].text(), sensitivity["tps"].as_number(), problems(sensitivity), {}};
  for (const app::Json& cost : sensitivity["costs"].items()) {
    typed.costs.push_back(
        {cost["cost"].text(), cost["value"].as_number(), trial(cost["halved"]), trial(cost["doubled"])});
  }
  return app::sensitivity_text(typed);
}

}  // namespace xactsim::cli

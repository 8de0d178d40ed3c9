#pragma once

#include "xactsim/app/findings/diagnosis.hpp"
#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

/// The result as docs/results.md describes it. This is what users store, so whatever can show a stored result (the
/// summary, CSV, plots and comparisons) is made from it.
Json result_json(const Scenario& scenario, const workload::Result& result, const Diagnosis& diagnosis);

/// As a result or a machine profile holds them.
Json costs_json(const std::vector<CostInForce>& costs);

}  // namespace xactsim::app

// How well a simulation agrees with what was observed on a real server.
#pragma once

#include <string>
#include <vector>

#include "xactsim/app/scenario/observed.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

struct ObservedFigure {
  std::string measure;
  double observed = 0;
  double simulated = 0;
  bool agrees = false;
};

std::vector<ObservedFigure> compare_with_observed(const Observed& observed, const workload::Experiment& experiment,
                                                  const workload::Result& result);

}  // namespace xactsim::app

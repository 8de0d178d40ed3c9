// Plots and the HTML report are drawn by the Python program in python/, with matplotlib.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

struct Drawing {
  std::string kind;  ///< "plot" or "report".
  std::filesystem::path output;
  std::string group;  ///< If empty, the scenario's hints or the results decide this and x.
  std::string x;
  std::vector<std::string> y{};  ///< Paths into a result, one for each panel, in place of TPS.
  std::string title{};
  std::function<std::string()> best_fix{};  ///< For a report. It is called once all the results have been taken.
  std::string ratio_to{};                   ///< KEY=VALUE, the baseline that each figure is divided by.
  std::vector<std::string> facets{};        ///< The keys whose values get a panel each.
  bool heatmap = false;
  bool log_y = false;
};

/// Draws the results that `produce` hands to its argument, none of which is kept in memory.
/// Throws sim::InputError if Python cannot be started or fails.
void draw_each(const std::function<void(const std::function<void(const Json&)>&)>& produce, const Drawing& drawing);

}  // namespace xactsim::app

// Prometheus's text format.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/app/import/counters/stats_source.hpp"

namespace xactsim::app::counters {

using Labels = std::map<std::string, std::string>;

struct Scrape {
  std::string path;
  std::optional<double> time_s;
  /// By name, less any "_total" at its end. A value that is no finite number is left out.
  std::map<std::string, std::map<Labels, double>> metrics;

  const std::map<Labels, double>& series(const std::string& name) const;
  std::optional<double> sum(const std::string& name) const;
  std::optional<double> max(const std::string& name) const;
};

/// The metrics of PostgreSQL in a file of one scrape, or of several. Throws sim::InputError.
std::vector<Scrape> read_scrapes(const StatsFile& file);

}  // namespace xactsim::app::counters

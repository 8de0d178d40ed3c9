// Judges the costs against a real server: transactions a second.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/app/live/real_cluster.hpp"

namespace xactsim::app::live {

struct ThroughputOptions {
  std::vector<Axis> axes;  ///< The last one makes a curve.
  double seconds = 3;      ///< The least length of a real run.
  std::int64_t rounds = 3;
  std::function<void(std::int64_t round)> on_round;  ///< Called as each begins, counting from 1.
};

struct ComparedThroughput {
  std::vector<Override> point;
  double real_tps = 0;  ///< The median of the rounds.
  std::vector<double> real_tps_by_round;
  double real_transactions_per_cpu_s = 0;
  double simulated_tps = 0;
  double error = 0;                   ///< Simulated over real, less one.
  std::optional<double> shape_error;  ///< The same with each side relative to its curve's first point.
};

struct ThroughputComparison {
  std::vector<ComparedThroughput> points;
  double median_error = 0;
  std::optional<double> median_shape_error;
  std::vector<std::string> warnings;
};

/// `cluster` must be for Purpose::kTiming. Throws sim::InputError if either side finishes no transaction.
ThroughputComparison compare_throughput(const Scenario& given, RealCluster& cluster, const ThroughputOptions& options);

}  // namespace xactsim::app::live

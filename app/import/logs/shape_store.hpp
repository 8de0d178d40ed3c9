// Collects the patterns and shapes of a log's transactions, in bounded memory.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "xactsim/app/import/logs/traffic.hpp"
#include "xactsim/sim/random.hpp"

namespace xactsim::app::logs {

/// A transaction as it is being read. The vectors but `values` have an item for each statement.
struct LoggedTransaction {
  std::vector<std::uint32_t> patterns;
  std::vector<double> pause_before_s;
  std::vector<double> duration_s;
  std::vector<Cell> values;
  std::int64_t savepoints = 0;
  double start_s = 0;
  bool past_limits = false;
};

class ShapeStore {
 public:
  explicit ShapeStore(Traffic& traffic) : traffic_{traffic} {}

  /// Nothing once there are too many. `failure` is an SQLSTATE or empty.
  std::optional<std::uint32_t> pattern_of(const LoggedStatement& statement, const std::string& failure = "");
  void add(const LoggedTransaction& done, double end_s, double open_s, bool is_long);

 private:
  Shape* shape_of(const LoggedTransaction& done, const Folded& folded, bool is_long);
  void sample_values(const LoggedTransaction& done);
  void keep_example(Shape& shape, const LoggedTransaction& done, const Folded& folded);

  Traffic& traffic_;
  std::unordered_map<std::string, std::uint32_t> pattern_index_;
  std::unordered_map<std::size_t, std::uint32_t> family_index_;
  std::map<std::pair<bool, std::vector<std::uint32_t>>, std::size_t> shape_index_;
  sim::Random random_{1};
  // Together with the open transactions, these keep an import under 200 MB, whatever the log holds.
  std::size_t sample_room_ = 2'000'000;
  std::int64_t pattern_room_ = 20 << 20;
  std::int64_t shape_room_ = 20 << 20;
  std::int64_t example_room_ = 24 << 20;
};

}  // namespace xactsim::app::logs

// Whether a stretch of a run was long and even enough for its averages to mean something.
#pragma once

#include <optional>
#include <vector>

#include "xactsim/tally/trend.hpp"
#include "xactsim/workload/driver/testbed.hpp"

namespace xactsim::workload {

/// What the stretch showed of one group.
struct GroupCourse {
  bool is_judged = false;       ///< It does more than idle or hold something open.
  bool carries_weight = false;  ///< It is more than a light load beside the others.
  bool is_counted = false;
  double transactions = 0;
  bool has_too_few = false;
  tally::Trend tps;
  tally::Trend latency_ms;  ///< Only for a group that pauses, whose throughput says little.
  std::optional<Drift> drift;
  bool is_worsening = false;  ///< By the drift, and to the end.
};

struct Course {
  std::vector<GroupCourse> groups;
  bool is_staged = false;  ///< A group began or ended within it. Only the last stage was judged.
  double bloat = 0;        ///< How far the share of CPU time that goes to dead versions has risen, if it still rises.

  [[nodiscard]] bool is_steady() const;
};

/// Collects the stretch.
class Steadiness {
 public:
  explicit Steadiness(Testbed& testbed) : testbed_{testbed} {}
  /// Takes each span as it ends.
  void add(const Span& span);
  [[nodiscard]] Course course() const;

 private:
  struct Slice {
    struct Done {
      double transactions = 0;
      double latency_ms = 0;  ///< In all.
    };
    double length_s = 0;
    int stage = 0;  ///< How many groups had begun, and how many had ended.
    double cpu_s = 0;
    double dead_version_s = 0;
    std::vector<Done> groups;
  };

  /// The slices that are to be judged, joined into batches of about equal length.
  [[nodiscard]] std::vector<Slice> batches() const;

  Testbed& testbed_;
  std::vector<Slice> slices_;
};

/// Adds `steady`, each group's drift and margin, and the warnings and doubts that they call for.
void report_course(const Course& course, Result& result);

}  // namespace xactsim::workload

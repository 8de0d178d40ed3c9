// What holds one group's clients up, which may not be what the server as a whole spends its time on.
#pragma once

#include <string>
#include <vector>

#include "xactsim/app/findings/bottleneck.hpp"
#include "xactsim/workload/experiment.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

/// How a group fails to keep its rate or its latency limit, as a clause; empty if it keeps them.
std::string how_rate_is_missed(const workload::Experiment& experiment, const workload::Result& result,
                               std::size_t group);

struct GroupTime {
  GroupTime(const workload::Experiment& experiment, const workload::Result& result, std::size_t group);

  /// Of all its clients' time, pauses included. It is 0 for a cause that keeps next to no session busy.
  [[nodiscard]] double share(Cause cause) const;

  const workload::GroupResult& group;
  const workload::ServerResult& server;
  TimeByCause active;
  double share_in_server = 1;
  bool is_failing = false;            ///< It does not keep its rate, or times out.
  bool is_limited_by_server = false;  ///< And not by a rate that it keeps.
  bool is_one_off = false;            ///< It is one transaction beside a load.
};

std::vector<GroupTime> times_of_groups(const workload::Experiment& experiment, const workload::Result& result);

}  // namespace xactsim::app

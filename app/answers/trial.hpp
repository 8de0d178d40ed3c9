// Runs variants of a scenario, and boils each run down to the figures of one group.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "xactsim/app/findings/troubles.hpp"
#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/sim/error.hpp"
#include "xactsim/workload/monitor.hpp"

namespace xactsim::app {

/// With no transaction, the latencies are the whole measured time: the least that they can be.
struct Score {
  double tps = 0;
  double mean_ms = 0;
  double p99_ms = 0;
  double failed_share = 0;
  double tps_margin_share = 0;  ///< Half of its 95% interval.
  std::string refusal;          ///< Why the scenario could not run, if it could not.
};

/// A group with a rate does the same work until it can no longer keep up, so its latency tells first.
Metric natural_metric(const workload::Group& group);

/// The index of the group called `name` or, if that is empty, of the one that did the most transactions.
std::size_t judged_group(const workload::Result& result, const std::string& name = "");

Score score_of(const workload::Result& result, std::size_t group);

/// Simulates a scenario for its averages alone, which a long run gives from far fewer windows than its timeline.
/// Throws workload::Interrupted.
workload::Result run_trial(const Scenario& scenario);

/// `summarize` of a trial's result, or else an empty summary with the `refusal` that says why there is none.
template <typename Summarize>
auto try_trial(const Scenario& scenario, Summarize summarize) {
  std::invoke_result_t<Summarize, workload::Result> summary;
  try {
    summary = summarize(run_trial(scenario));
  } catch (const sim::InputError& error) {
    summary.refusal = error.what();
  } catch (const workload::Interrupted&) {
    summary.refusal = "it was interrupted";
  }
  return summary;
}

/// The `xactsim run` line for a scenario with these overrides.
std::string run_command_line(const Scenario& scenario, const std::vector<Override>& overrides);

}  // namespace xactsim::app

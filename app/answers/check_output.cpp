#include "xactsim/app/answers/check_output.hpp"

#include <fmt/format.h>

namespace xactsim::app {
namespace {

const char* workload_of(const Counterexample& example) { return example.is_random_workload ? "random" : "scenario"; }

}  // namespace

Json check_json(const CheckReport& report) {
  Json json = Json::object({{"passed", report.failed_runs == 0},
                            {"runs", report.runs},
                            {"failed_runs", report.failed_runs},
                            {"snapshots", report.counts.snapshots},
                            {"visibility_answers", report.counts.visibility_answers},
                            {"row_claims", report.counts.row_claims},
                            {"row_waits", report.counts.row_waits}});
  if (const std::optional<Counterexample>& example = report.shortest) {
    json.set("violation", Json::object({{"summary", example->violation.what()},
                                        {"seed", example->seed},
                                        {"workload", workload_of(*example)},
                                        {"history", Json::array_of(example->violation.history())}}));
  }
  return json;
}

std::string check_text(const CheckReport& report) {
  const strategies::CheckCounts& counts = report.counts;
  const std::string totals =
      fmt::format("{} runs: {} snapshots, {} visibility answers, {} row claims, {} row waits\n", report.runs,
                  counts.snapshots, counts.visibility_answers, counts.row_claims, counts.row_waits);
  if (!report.shortest) {
    return totals + "no violation\n";
  }
  const Counterexample& example = *report.shortest;
  return totals +
         fmt::format("violation in {} runs; the shortest history:\n\n{}\n", report.failed_runs,
                     fmt::join(example.violation.history(), "\n")) +
         fmt::format("\nseed {0} replays it: add --seed {0} --workload {1}\n", example.seed, workload_of(example));
}

}  // namespace xactsim::app

#include "xactsim/app/answers/check.hpp"

#include <array>

#include "xactsim/app/answers/random_workload.hpp"
#include "xactsim/app/study/parallel.hpp"
#include "xactsim/workload/simulate.hpp"

namespace xactsim::app {
namespace {

using strategies::CheckCounts;

/// Ends a run once it has taken enough snapshots: many short runs find more than one long one.
class BoundedChecker final : public strategies::Checker {
 public:
  struct Enough {};
  explicit BoundedChecker(std::int64_t snapshots) : limit_{snapshots} {}

  void snapshot_taken(const Backend& backend, const postgres::SnapshotData& snapshot) override {
    if (counts().snapshots >= limit_) {
      throw Enough{};
    }
    Checker::snapshot_taken(backend, snapshot);
  }

 private:
  std::int64_t limit_;
};

struct CheckRun {
  std::uint64_t seed;
  bool is_random;
  CheckCounts counts{};
  std::optional<strategies::Violation> violation{};
};

/// The seed also decides how much timings are shaken, and which edge the first xids run into.
void shake(workload::Experiment& experiment, std::uint64_t seed) {
  constexpr std::array kPerturbations{0.0, 0.001, 0.01, 0.05};
  constexpr postgres::Xid kClogPageEdge = 32768;
  constexpr postgres::Xid kWraparound = postgres::Xid{1} << 32;
  postgres::ClusterConfig& cluster = experiment.cluster;
  const postgres::Xid lead = 10 + seed * 37 % 300;
  cluster.next_xid = std::array{kWraparound - lead, cluster.next_xid, kClogPageEdge - lead}[seed % 3];
  cluster.primary.machine.perturbation = kPerturbations[seed % kPerturbations.size()];
  if (cluster.standby) {
    cluster.standby->machine.perturbation = cluster.primary.machine.perturbation;
  }
  experiment.seed = seed;
  experiment.sampling = workload::Sampling::kOff;
}

void perform(CheckRun& run, const Scenario& scenario, std::int64_t snapshots) {
  workload::Experiment experiment =
      run.is_random ? random_workload(scenario.experiment.cluster, run.seed) : scenario.experiment;
  shake(experiment, run.seed);
  BoundedChecker checker{snapshots};
  experiment.observer = &checker;
  try {
    workload::simulate(experiment);
  } catch (const strategies::Violation& violation) {
    run.violation = violation;
  } catch (const BoundedChecker::Enough&) {
    // Passed as far as it was asked to go.
  }
  run.counts = checker.counts();
}

CheckReport summed_up(const std::vector<CheckRun>& runs) {
  CheckReport report{.runs = std::ssize(runs)};
  for (const CheckRun& run : runs) {
    report.counts.snapshots += run.counts.snapshots;
    report.counts.visibility_answers += run.counts.visibility_answers;
    report.counts.row_claims += run.counts.row_claims;
    report.counts.row_waits += run.counts.row_waits;
    report.failed_runs += run.violation ? 1 : 0;
    if (run.violation &&
        (!report.shortest || run.violation->history().size() < report.shortest->violation.history().size())) {
      report.shortest = {*run.violation, run.seed, run.is_random};
    }
  }
  return report;
}

}  // namespace

CheckReport check_design(const Scenario& scenario, const CheckOptions& options) {
  const std::uint64_t first = options.first_seed.value_or(scenario.experiment.seed);
  std::vector<CheckRun> runs;
  for (const bool is_random : {false, true}) {
    for (std::int64_t i = 0; i < options.seeds && (is_random ? options.random_workloads : options.scenario_workload);
         ++i) {
      runs.push_back({first + i, is_random});
    }
  }
  for_each_index(runs.size(), options.jobs, [&](std::size_t i) { perform(runs[i], scenario, options.snapshots); });
  return summed_up(runs);
}

}  // namespace xactsim::app

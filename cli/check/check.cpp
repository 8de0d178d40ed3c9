#include <fmt/core.h>

#include <array>
#include <optional>
#include <ostream>

#include "xactsim/cli/check/commands.hpp"
#include "xactsim/cli/check/random_workload.hpp"
#include "xactsim/cli/study/parallel.hpp"
#include "xactsim/strategies/check/checker.hpp"
#include "xactsim/workload/clients/simulate.hpp"

namespace xactsim::cli {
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

Json check_report(const std::vector<CheckRun>& runs) {
  CheckCounts total;
  std::int64_t failed = 0;
  const CheckRun* shortest = nullptr;
  for (const CheckRun& run : runs) {
    total.snapshots += run.counts.snapshots;
    total.visibility_answers += run.counts.visibility_answers;
    total.row_claims += run.counts.row_claims;
    total.row_waits += run.counts.row_waits;
    failed += run.violation ? 1 : 0;
    if (run.violation &&
        (shortest == nullptr || run.violation->history().size() < shortest->violation->history().size())) {
      shortest = &run;
    }
  }
  Json report = Json::object();
  report.set("passed", failed == 0);
  report.set("runs", std::ssize(runs));
  report.set("failed_runs", failed);
  report.set("snapshots", total.snapshots);
  report.set("visibility_answers", total.visibility_answers);
  report.set("row_claims", total.row_claims);
  report.set("row_waits", total.row_waits);
  if (shortest != nullptr) {
    Json history = Json::array();
    for (const std::string& line : shortest->violation->history()) {
      history.push_back(line);
    }
    Json violation = Json::object();
    violation.set("summary", shortest->violation->what());
    violation.set("seed", static_cast<std::int64_t>(shortest->seed));
    violation.set("workload", shortest->is_random ? "random" : "scenario");
    violation.set("history", history);
    report.set("violation", violation);
  }
  return report;
}

void print_check(const Json& report, std::ostream& out) {
  const auto count = [&](const char* key) { return report[key].text(); };
  out << fmt::format("{} runs: {} snapshots, {} visibility answers, {} row claims, {} row waits\n", count("runs"),
                     count("snapshots"), count("visibility_answers"), count("row_claims"), count("row_waits"));
  const Json& violation = report["violation"];
  if (violation.is_null()) {
    out << "no violation\n";
    return;
  }
  out << fmt::format("violation in {} runs; the shortest history:\n\n", count("failed_runs"));
  for (const Json& line : violation["history"].items()) {
    out << line.text() << "\n";
  }
  out << fmt::format("\nseed {0} replays it: add --seed {0} --workload {1}\n", violation["seed"].text(),
                     violation["workload"].text());
}

ExitStatus run_check(const Arguments& arguments, Context& context) {
  const Scenario scenario = scenario_from(arguments, context);
  print_warnings(scenario.warnings, context);
  constexpr std::int64_t kMaxSeed = 9'000'000'000'000'000'000;
  const auto first = static_cast<std::uint64_t>(
      arguments.integer("seed", static_cast<std::int64_t>(scenario.experiment.seed), 0, kMaxSeed));
  const std::int64_t seeds = arguments.integer("seeds", arguments.has("seed") ? 1 : 24, 1, 100'000);
  const std::int64_t snapshots = arguments.integer("snapshots", 10'000, 1, kMaxSeed);
  const std::string workloads = arguments.text("workload", "both");

  std::vector<CheckRun> runs;
  for (const bool is_random : {false, true}) {
    for (std::int64_t i = 0; i < seeds && workloads != (is_random ? "scenario" : "random"); ++i) {
      runs.push_back({first + i, is_random});
    }
  }
  for_each_index(runs.size(), jobs_from(arguments), [&](std::size_t i) { perform(runs[i], scenario, snapshots); });

  const Json report = check_report(runs);
  if (arguments.text("format") == "json") {
    context.out << report.pretty() << "\n";
  } else {
    print_check(report, context.out);
  }
  return report["violation"].is_null() ? ExitStatus::kDone : ExitStatus::kCheckFailed;
}

}  // namespace

std::vector<Command> check_commands() {
  return {
      {.name = "check",
       .operands = {"SCENARIO"},
       .summary = "look for wrong answers from a design",
       .description =
           "Runs the scenario, and random workloads under its designs, beside an independent record of who committed "
           "when. Each seed shakes the timings differently, and two in three start just before a clog page ends or "
           "xids "
           "wrap around. On a violation it prints the shortest history found, and exits with 1.",
       .options = {set_option(),
                   {"seeds", "N", "how many seeds to try; 24 by default"},
                   {"seed", "N", "the first seed; alone, the only one"},
                   {"workload", "both|scenario|random", "what to run with each seed"},
                   {"snapshots", "N", "ends each run after so many snapshots; 10000 by default"},
                   {"format", "text|json", "how to print the outcome"},
                   jobs_option()},
       .examples = {"xactsim check savepoint-writers --set strategy.subtrans=csn",
                    "xactsim check zipfian-update --set strategy.subtrans=csn --set strategy.csn.clog_first=false"},
       .run = run_check}};
}

}  // namespace xactsim::cli

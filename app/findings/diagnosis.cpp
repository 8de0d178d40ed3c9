#include "xactsim/app/findings/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "xactsim/app/findings/evidence.hpp"
#include "xactsim/app/findings/examination.hpp"
#include "xactsim/app/findings/observed_findings.hpp"
#include "xactsim/app/findings/omissions.hpp"

namespace xactsim::app {
namespace {

void find_failures(Examination& exam, const workload::GroupResult& group) {
  if (group.throughput.failed == 0) {
    return;
  }
  std::vector<std::string> causes;
  causes.reserve(group.failures.size());
  for (const auto& [cause, count] : group.failures) {
    causes.push_back(fmt::format("{} {}", count, failure_name(cause)));
  }
  exam.add(Severity::warning, FindingKind::failures,
           fmt::format("{} of {} transactions of {} failed: {}.", group.throughput.failed,
                       group.throughput.failed + group.throughput.transactions, group.name, fmt::join(causes, ", ")));
}

void find_refusals(Examination& exam, std::size_t index) {
  const workload::GroupResult& group = exam.result.groups[index];
  const auto failed = group.failures.find("too_many_connections");
  const std::int64_t refused = group.refused_connections + (failed != group.failures.end() ? failed->second : 0);
  if (refused > 0) {
    const workload::ServerResult& server = exam.group_times[index].server;
    exam.add(Severity::critical, FindingKind::connections_refused,
             fmt::format("The {} refuses {} connection(s) of {}, as its max_connections of {} are in use.", server.name,
                         refused, group.name, config_of(server, exam.experiment.cluster).settings.max_connections));
  }
}

void find_unkept_rate(Examination& exam, std::size_t index) {
  const std::string how = how_rate_is_missed(exam.experiment, exam.result, index);
  if (how.empty()) {
    return;
  }
  const workload::GroupResult& group = exam.result.groups[index];
  const bool skips_a_quarter = 3 * group.skipped > group.throughput.transactions + group.throughput.failed;
  exam.add(skips_a_quarter ? Severity::critical : Severity::warning, FindingKind::rate_not_kept,
           fmt::format("{} does not keep up with its {}: {}.", group.name,
                       exam.experiment.groups[index].rate ? "rate" : "latency limit", how));
}

/// The reasons to think that the run was not of the load in question.
std::vector<std::string> mismatches(const Scenario& scenario, const workload::Result& result,
                                    const std::vector<ObservedFigure>& figures) {
  std::vector<std::string> reasons = result.set_up_failures;
  for (const Json& doubt : scenario.document["doubts"].items()) {
    reasons.push_back(doubt.text());
  }
  std::vector<std::string> differing;
  for (const ObservedFigure& figure : figures) {
    if (!figure.agrees) {
      differing.push_back(fmt::format("{} is {:g} and was {:g}", figure.measure,
                                      std::round(figure.simulated * 100) / 100, figure.observed));
    }
  }
  if (!differing.empty()) {
    reasons.push_back(fmt::format("it differs from what was observed ({})", fmt::join(differing, "; ")));
  }
  return reasons;
}

std::vector<std::string> other_doubts(const workload::Result& result) {
  std::vector<std::string> reasons = result.doubts;
  std::erase_if(reasons,
                [&](const std::string& doubt) { return std::ranges::count(result.set_up_failures, doubt) > 0; });
  if (result.partial) {
    reasons.insert(reasons.begin(), "it was interrupted before its end");
  }
  return reasons;
}

/// The warnings repeat `reasons`, so a few of those are enough here.
Finding doubt_finding(std::vector<std::string> reasons, const std::vector<std::string>& omissions, bool is_unhealthy) {
  constexpr std::size_t kMostNamed = 3;
  const std::string more = reasons.size() > kMostNamed
                               ? fmt::format(" The warnings have {} more reason(s).", reasons.size() - kMostNamed)
                               : "";
  reasons.resize(std::min(reasons.size(), kMostNamed));
  reasons.insert(reasons.end(), omissions.begin(), omissions.end());
  for (std::string& reason : reasons) {
    reason.resize(reason.size() - (reason.ends_with('.') ? 1 : 0));
  }
  return {FindingKind::inconclusive, Severity::info,
          fmt::format("{}: {}.{}", is_unhealthy ? "The simulated figures are in doubt" : "The run is inconclusive",
                      fmt::join(reasons, ". Also, "), more)};
}

}  // namespace

Diagnosis diagnose(const Scenario& scenario, const workload::Result& result) {
  // What was observed says nothing of another load.
  const Observed observed =
      scenario.document["load"].as_number() == 1 ? read_observed(scenario.document["observed"]) : Observed{};
  Examination exam{scenario.experiment, result};
  exam.found = findings_in(observed, scenario.experiment);
  const auto is_trouble = [](const Finding& finding) { return finding.severity != Severity::info; };
  const bool saw_trouble = std::ranges::any_of(exam.found, is_trouble);
  find_forced_vacuums(exam);
  find_bottlenecks(exam);
  find_overflows(exam);
  find_costly_statements(exam);
  find_conflicts(exam);
  find_serialization_failures(exam);
  for (std::size_t group = 0; group < result.groups.size(); ++group) {
    find_refusals(exam, group);
    find_failures(exam, result.groups[group]);
    find_unkept_rate(exam, group);
  }
  find_arrears(exam);
  find_storage_troubles(exam);
  find_held_up_one_offs(exam);
  rank_by_harm(exam);

  Diagnosis diagnosis{std::move(exam.found), compare_with_observed(observed, scenario.experiment, result)};
  std::vector<Finding>& findings = diagnosis.findings;
  diagnosis.harm = findings.empty() ? Harm::none : findings.front().harm;
  std::vector<std::string> doubts = mismatches(scenario, result, diagnosis.observed);
  const bool is_unhealthy = saw_trouble || (doubts.empty() && std::ranges::any_of(findings, is_trouble));
  std::ranges::move(other_doubts(result), std::back_inserter(doubts));
  const std::vector<std::string> omissions = omissions_that_matter(scenario, result);
  const bool is_in_doubt = !doubts.empty() || !omissions.empty();
  diagnosis.verdict = is_unhealthy ? Verdict::unhealthy : is_in_doubt ? Verdict::inconclusive : Verdict::healthy;
  if (is_in_doubt) {
    findings.insert(std::ranges::find_if_not(findings, is_trouble),
                    doubt_finding(std::move(doubts), omissions, is_unhealthy));
  } else if (!is_unhealthy) {
    findings.insert(findings.begin(), {FindingKind::healthy, Severity::info,
                                       "The run is healthy: nothing in the transaction machinery holds it back."});
  }
  return diagnosis;
}

}  // namespace xactsim::app

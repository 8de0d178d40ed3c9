#include "xactsim/app/answers/cliff.hpp"

#include <fmt/core.h>

#include "xactsim/app/study/parallel.hpp"
#include "xactsim/app/study/watch.hpp"

namespace xactsim::app {

CliffReport locate_cliff(const Scenario& scenario, const CliffOptions& options) {
  const CliffRange range = cliff_range(scenario, options.vary);
  constexpr std::size_t kUsualBisections = 6;
  expect_runs(scenario, 1 + range.grid.size() + kUsualBisections);
  const workload::Result today = run_trial(scenario);
  const std::size_t group = judged_group(today, options.group);
  std::vector<std::string> left_out;
  CliffSearch search{range.grid, range.unit,
                     options.metric.value_or(natural_metric(scenario.experiment.groups[group]))};
  search.measure = [&](const std::vector<double>& values, std::uint64_t repeat) {
    std::vector<Scenario> scenarios;
    scenarios.reserve(values.size());
    for (const double value : values) {
      scenarios.push_back(scenario.with({{range.key, range.setting(value)}}));
      scenarios.back().experiment.seed += repeat;
    }
    std::vector<Score> scores(scenarios.size());
    for_each_index(scenarios.size(), options.jobs, [&](std::size_t index) {
      const auto score = [group](const workload::Result& result) { return score_of(result, group); };
      const bool is_today = repeat == 0 && scenarios[index].document == scenario.document;
      scores[index] = is_today ? score(today) : try_trial(scenarios[index], score);
    });
    for (std::size_t index = 0; index < scores.size(); ++index) {
      if (!scores[index].refusal.empty() && !is_interrupted(scenario)) {
        left_out.push_back(fmt::format("{} = {} is left out{}: {}", range.key, range.setting(values[index]).text(),
                                       repeat == 0 ? "" : " on another seed", scores[index].refusal));
      }
    }
    return scores;
  };

  CliffReport report{range, today.groups[group].name, search.metric, {}, scenario.warnings};
  try {
    report.answer = find_cliff(search);
    report.partial = is_interrupted(scenario);
    report.answer.cliff = report.partial ? std::nullopt : report.answer.cliff;
  } catch (const sim::InputError& error) {
    if (is_interrupted(scenario)) {
      throw workload::Interrupted{};
    }
    throw sim::InputError{error.where(), error.message() + (left_out.empty() ? "" : "; " + left_out.front())};
  }
  report.warnings.insert(report.warnings.end(), today.warnings.begin(), today.warnings.end());
  report.warnings.insert(report.warnings.end(), left_out.begin(), left_out.end());
  return report;
}

}  // namespace xactsim::app

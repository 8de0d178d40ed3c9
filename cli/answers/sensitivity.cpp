#include "xactsim/cli/answers/sensitivity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "xactsim/cli/answers/findings.hpp"
#include "xactsim/cli/answers/trial.hpp"
#include "xactsim/cli/study/parallel.hpp"
#include "xactsim/cli/text/table.hpp"
#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {
namespace {

/// The kinds of problem that a run finds.
Json problems_in(const Scenario& scenario, const workload::Result& result) {
  std::set<std::string> kinds;
  const Json all = findings(scenario, result);
  for (const Json& finding : all.items()) {
    if (finding["severity"].as_string() != "info") {
      kinds.insert(finding["kind"].as_string());
    }
  }
  return Json::array_of(kinds);
}

double largest_effect(const Json& cost) {
  return std::max(std::abs(cost["halved"]["change_percent"].as_number()),
                  std::abs(cost["doubled"]["change_percent"].as_number()));
}

bool keeps_findings(const Json& cost) {
  return cost["halved"]["same_findings"].as_bool() && cost["doubled"]["same_findings"].as_bool();
}

}  // namespace

Json sensitivity(const Scenario& scenario, int jobs) {
  const workload::Result baseline = run_trial(scenario);
  const std::size_t group = judged_group(baseline);
  const double tps = score_of(baseline, group).tps;
  const Json problems = problems_in(scenario, baseline);
  const auto with_cost = [&](const CostInForce& cost, double factor) {
    // A ratio, such as a slow-down, is halved and doubled in its distance from 1.
    const double origin = cost.unit == "ns" || cost.value <= 1 ? 0 : 1;
    const Scenario varied = scenario.with({{"machine.costs." + cost.name, origin + (cost.value - origin) * factor}});
    const workload::Result result = run_trial(varied);
    const double varied_tps = score_of(result, group).tps;
    const Json found = problems_in(varied, result);
    return Json::object({{"tps", varied_tps},
                         {"change_percent", tps > 0 ? 100 * (varied_tps / tps - 1) : 0},
                         {"findings", found},
                         {"same_findings", found == problems}});
  };

  std::vector<CostInForce> assumed = scenario.costs;
  std::erase_if(assumed, [](const CostInForce& cost) {
    return cost.basis != "assumed" || cost.value == (cost.unit == "ns" ? 0 : 1);
  });
  Json::Array costs(assumed.size());
  for_each_index(assumed.size(), jobs, [&](std::size_t index) {
    const CostInForce& cost = assumed[index];
    costs[index] = Json::object({{"cost", cost.name},
                                 {"value", cost.value},
                                 {"halved", with_cost(cost, 0.5)},
                                 {"doubled", with_cost(cost, 2)}});
  });
  std::stable_sort(costs.begin(), costs.end(),
                   [](const Json& a, const Json& b) { return largest_effect(a) > largest_effect(b); });
  return Json::object(
      {{"group", baseline.groups[group].name}, {"tps", tps}, {"findings", problems}, {"costs", Json::array(costs)}});
}

std::string sensitivity_text(const Json& sensitivity) {
  std::vector<Row> rows{{"assumed cost", "value", "halved", "doubled", "findings"}};
  std::size_t slight = 0;
  for (const Json& cost : sensitivity["costs"].items()) {
    if (largest_effect(cost) < 1 && keeps_findings(cost)) {
      ++slight;
      continue;
    }
    const auto change = [&cost](const char* side) {
      return fmt::format("{:+.1f}%", cost[side]["change_percent"].as_number());
    };
    rows.push_back({cost["cost"].text(), fmt::format("{:g}", cost["value"].as_number()), change("halved"),
                    change("doubled"), keeps_findings(cost) ? "hold" : "change"});
  }
  return fmt::format(
      "sensitivity of {}'s {:.0f} tps:\n{}  {} assumed cost(s) move it by under 1% and change no finding\n",
      printable(sensitivity["group"].text()), sensitivity["tps"].as_number(),
      rows.size() > 1 ? text_table(rows, "  ") : "", slight);
}

}  // namespace xactsim::cli

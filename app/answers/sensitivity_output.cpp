#include "xactsim/app/answers/sensitivity_output.hpp"

#include <fmt/core.h>

#include "xactsim/app/text/table.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {

Json sensitivity_json(const Sensitivity& sensitivity) {
  const auto trial_json = [&sensitivity](const CostEffect::Trial& trial) {
    return Json::object({{"tps", trial.tps},
                         {"change_percent", trial.change_percent},
                         {"findings", Json::array_of(trial.problems)},
                         {"same_findings", trial.problems == sensitivity.problems}});
  };
  Json costs = Json::array();
  for (const CostEffect& effect : sensitivity.costs) {
    costs.push_back(Json::object({{"cost", effect.cost},
                                  {"value", effect.value},
                                  {"halved", trial_json(effect.halved)},
                                  {"doubled", trial_json(effect.doubled)}}));
  }
  return Json::object({{"group", sensitivity.group},
                       {"tps", sensitivity.tps},
                       {"findings", Json::array_of(sensitivity.problems)},
                       {"costs", costs}});
}

std::string sensitivity_text(const Sensitivity& sensitivity) {
  std::vector<Row> rows{{"unmeasured cost", "value", "halved", "doubled", "findings"}};
  std::size_t slight = 0;
  for (const CostEffect& effect : sensitivity.costs) {
    const bool findings_hold =
        effect.halved.problems == sensitivity.problems && effect.doubled.problems == sensitivity.problems;
    if (effect.largest_change_percent() < 1 && findings_hold) {
      ++slight;
      continue;
    }
    rows.push_back({effect.cost, fmt::format("{:g}", effect.value),
                    fmt::format("{:+.1f}%", effect.halved.change_percent),
                    fmt::format("{:+.1f}%", effect.doubled.change_percent), findings_hold ? "hold" : "change"});
  }
  return fmt::format(
      "sensitivity of {}'s {:.0f} tps:\n{}  {} unmeasured cost(s) move it by under 1% and change no finding\n",
      printable(sensitivity.group), sensitivity.tps, rows.size() > 1 ? text_table(rows, "  ") : "", slight);
}

}  // namespace xactsim::app

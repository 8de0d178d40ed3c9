#include "xactsim/app/live/profile_output.hpp"

#include <fmt/core.h>

#include "xactsim/app/report/result_json.hpp"
#include "xactsim/app/scenario/keys.hpp"
#include "xactsim/app/text/table.hpp"

namespace xactsim::app::live {

Json profile_json(const MeasuredMachine& machine) {
  return Json::object({{"format", kFormat},
                       {"description", "Measured by xactsim calibrate"},
                       {"cores", machine.topology.cores.size()},
                       {"threads_per_core", machine.topology.threads_per_core},
                       {"sockets", machine.topology.sockets},
                       {"costs", costs_json(machine.costs)}});
}

std::string profile_text(const MeasuredMachine& machine) {
  std::vector<Row> rows{{"cost", "value"}};
  for (const CostInForce& cost : machine.costs) {
    if (cost.basis == "measured") {
      rows.push_back({cost.name, fmt::format("{:.1f}", cost.value)});
    }
  }
  return text_table(rows);
}

}  // namespace xactsim::app::live

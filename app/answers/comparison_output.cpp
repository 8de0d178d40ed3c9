#include "xactsim/app/answers/comparison_output.hpp"

#include <fmt/core.h>

#include "xactsim/app/text/table.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {

Json comparison_json(const Comparison& comparison) {
  Json rows = Json::array();
  for (const ComparedGroup& row : comparison.rows) {
    rows.push_back(Json::object({{"point", row.point},
                                 {"group", row.group},
                                 {"a_tps", row.tps.a},
                                 {"b_tps", row.tps.b},
                                 {"tps_change_percent", row.tps.change_percent()},
                                 {"a_p99_ms", row.p99_ms.a},
                                 {"b_p99_ms", row.p99_ms.b},
                                 {"p99_change_percent", row.p99_ms.change_percent()}}));
  }
  return Json::object({{"a", comparison.a},
                       {"b", comparison.b},
                       {"differences", Json::array_of(comparison.differences)},
                       {"rows", rows},
                       {"failed_conditions", Json::array_of(comparison.met_conditions)}});
}

std::string comparison_text(const Comparison& comparison) {
  std::string text = fmt::format("A: {}\nB: {}\n", comparison.a, comparison.b);
  for (const std::string& difference : comparison.differences) {
    text += fmt::format("   {}\n", difference);
  }
  const auto cell = [](std::optional<double> value, const char* format) {
    return value ? fmt::format(fmt::runtime(format), *value) : "-";
  };
  std::vector<Row> rows{{"point", "group", "A tps", "B tps", "change", "A p99 ms", "B p99 ms", "change"}};
  for (const ComparedGroup& row : comparison.rows) {
    rows.push_back({row.point, row.group, cell(row.tps.a, "{:.0f}"), cell(row.tps.b, "{:.0f}"),
                    cell(row.tps.change_percent(), "{:+.1f}%"), cell(row.p99_ms.a, "{:.3f}"),
                    cell(row.p99_ms.b, "{:.3f}"), cell(row.p99_ms.change_percent(), "{:+.1f}%")});
  }
  if (rows.back().front().empty()) {
    for (Row& row : rows) {
      row.erase(row.begin());
    }
  }
  return printable(text) + "\n" + text_table(rows);
}

}  // namespace xactsim::app

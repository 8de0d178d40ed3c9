#include "xactsim/app/live/counts_output.hpp"

#include <fmt/core.h>

#include "xactsim/app/text/table.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app::live {

Json counts_json(const CountComparison& comparison) {
  Json counts = Json::object();
  for (const ComparedCount& count : comparison.counts) {
    counts.set(count.name, Json::object({{"real", count.real},
                                         {"simulated", count.simulated},
                                         {"tolerance", count.tolerance},
                                         {"match", count.matches()}}));
  }
  return Json::object({{"scenario", comparison.scenario},
                       {"postgres", comparison.postgres_version},
                       {"match", comparison.matches()},
                       {"counts", counts}});
}

std::string counts_text(const CountComparison& comparison) {
  std::vector<Row> rows{{"count", "real", "simulated", "tolerance", ""}};
  for (const ComparedCount& count : comparison.counts) {
    Row& row = rows.emplace_back(Row{count.name, std::to_string(count.real), std::to_string(count.simulated)});
    if (count.tolerance) {
      row.push_back(*count.tolerance == 0 ? "exact" : fmt::format("+/- {}", *count.tolerance));
      row.emplace_back(count.matches() ? "ok" : "MISMATCH");
    } else {
      row.emplace_back("not judged");
    }
  }
  return fmt::format("{} on PostgreSQL {}\n{}{}\n", printable(comparison.scenario), comparison.postgres_version,
                     text_table(rows, "  "), comparison.matches() ? "The counts agree." : "The counts differ.");
}

}  // namespace xactsim::app::live

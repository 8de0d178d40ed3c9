#include "xactsim/app/live/throughput_output.hpp"

#include <fmt/format.h>

#include "xactsim/app/text/table.hpp"

namespace xactsim::app::live {

Json throughput_json(const ThroughputComparison& comparison) {
  Json points = Json::array();
  for (const ComparedThroughput& compared : comparison.points) {
    Json point = Json::object();
    for (const auto& [key, value] : compared.point) {
      point.set(key, value);
    }
    points.push_back(Json::object({{"point", point},
                                   {"real_tps", compared.real_tps},
                                   {"real_tps_by_round", Json::array_of(compared.real_tps_by_round)},
                                   {"real_transactions_per_cpu_s", compared.real_transactions_per_cpu_s},
                                   {"simulated_tps", compared.simulated_tps},
                                   {"error", compared.error},
                                   {"shape_error", compared.shape_error}}));
  }
  return Json::object({{"points", points},
                       {"median_error", comparison.median_error},
                       {"median_shape_error", comparison.median_shape_error}});
}

std::string throughput_text(const ThroughputComparison& comparison) {
  const auto percent = [](std::optional<double> share) { return share ? fmt::format("{:+.1f}%", 100 * *share) : ""; };
  std::vector<Row> rows{{"point", "real tps", "simulated tps", "error", "error relative to the first point"}};
  for (const ComparedThroughput& compared : comparison.points) {
    std::vector<std::string> values;
    values.reserve(compared.point.size());
    for (const auto& [key, value] : compared.point) {
      values.push_back(key + '=' + value.text());
    }
    rows.push_back({values.empty() ? "as given" : fmt::to_string(fmt::join(values, " ")),
                    fmt::format("{:.0f}", compared.real_tps), fmt::format("{:.0f}", compared.simulated_tps),
                    percent(compared.error), percent(compared.shape_error)});
  }
  std::string text = text_table(rows) + fmt::format("median error: {:.1f}%", 100 * comparison.median_error);
  if (comparison.median_shape_error) {
    text += fmt::format("; relative to each curve's first point: {:.1f}%", 100 * *comparison.median_shape_error);
  }
  return text + '\n';
}

}  // namespace xactsim::app::live

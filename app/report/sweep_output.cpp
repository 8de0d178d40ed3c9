#include "xactsim/app/report/sweep_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ostream>
#include <utility>

#include "xactsim/app/report/figure.hpp"

namespace xactsim::app {
namespace {

constexpr std::size_t kMostSweepWarnings = 20;

void add_cells(Json& row, const std::string& path, const Json& value) {
  if (value.is_object()) {
    for (const auto& [key, member] : value.members()) {
      add_cells(row, fmt::format("{}.{}", path, key), member);
    }
  } else if (!value.is_array()) {
    row.set(path, value.is_null() ? "" : value.text());
  }
}

Json point_cells(const Json& result) {
  Json row = Json::object();
  for (const auto& [key, value] : result["point"].members()) {
    row.set(key, value.text());
  }
  return row;
}

Json csv_row(const Json& result) {
  Json row = point_cells(result);
  row.set("measured_s", result["measured_s"]);
  for (const auto& [name, group] : result["groups"].members()) {
    for (const char* key : {"tps", "transactions", "failed", "latency_ms"}) {
      add_cells(row, fmt::format("groups.{}.{}", name, key), group[key]);
    }
  }
  for (const auto& [name, group] : result["statistics"]["groups"].members()) {
    add_cells(row, fmt::format("statistics.groups.{}.tps", name), group["tps"]);
  }
  for (const auto& [name, server] : result["servers"].members()) {
    for (const char* key : {"xids", "subtrans", "slru", "replay_lag_bytes"}) {
      if (!server[key].is_null()) {
        add_cells(row, fmt::format("servers.{}.{}", name, key), server[key]);
      }
    }
  }
  // These come last, so that the older columns keep their places.
  for (const auto& [name, server] : result["servers"].members()) {
    for (const char* key : {"cpu_s", "wait_events", "lwlocks", "design"}) {
      if (!server[key].is_null()) {
        add_cells(row, fmt::format("servers.{}.{}", name, key), server[key]);
      }
    }
  }
  std::vector<std::string> kinds;
  for (const Json& finding : result["findings"].items()) {
    if (finding["severity"] != "info" && std::ranges::count(kinds, finding["kind"].text()) == 0) {
      kinds.push_back(finding["kind"].text());
    }
  }
  std::vector<std::string> warnings;
  std::ranges::transform(result["warnings"].items(), std::back_inserter(warnings), &Json::text);
  row.set("harm", result["harm"]);
  row.set("verdict", result["verdict"]);
  row.set("findings", fmt::to_string(fmt::join(kinds, " ")));
  row.set("warnings", fmt::to_string(fmt::join(warnings, " | ")));
  row.set("steady", result["steady"]);
  return row;
}

/// That of the most harmful simulated bottleneck.
std::string main_cause(const Json& result) {
  for (const Json& finding : result["findings"].items()) {
    if (finding["kind"] == "bottleneck" && finding["observed"].is_null()) {
      return fmt::format("{} {:.0f}%", finding["cause"].text(), 100 * finding["share"].as_number());
    }
  }
  return "-";
}

/// The mean that a plot draws, if the result's statistics have one.
const Json& mean_at(const Json& result, const std::string& path) {
  const Json& mean = result["statistics"].at_path(path)["mean"];
  return mean.is_number() ? mean : figure_at(result, path);
}

/// The figure of one of the panels of plot.y. A profile leaves out what took no time.
std::string panel_cell(const Json& result, const Json& panel) {
  const std::string& path = panel["path"].as_string();
  const std::string above = path.substr(0, path.rfind('.'));
  const Json& figure = mean_at(result, path);
  if (!figure.is_number()) {
    return above.ends_with(".profile") && result.at_path(above).is_object() ? "0" : "-";
  }
  const double value = figure.as_number() * panel["scale"].as_number() /
                       (panel["per_second"].as_bool() ? result["measured_s"].as_number() : 1);
  return std::abs(value) >= 1000 ? fmt::format("{:.0f}", value) : fmt::format("{:.4g}", value);
}

Json text_row(const Json& result) {
  Json row = point_cells(result);
  for (const auto& [name, group] : result["groups"].members()) {
    if (group["set_up"].as_bool() && group["transactions"] == 0) {
      continue;
    }
    const Json& spread = result["statistics"]["groups"][name]["tps"];
    const double tps = (spread.is_null() ? group["tps"] : spread["mean"]).as_number();
    row.set(name + " tps", fmt::format("{:.1f}", tps));
    if (!spread.is_null()) {
      row.set(name + " +/-", fmt::format("{:.1f}", spread["high"].as_number() - tps));
    }
    const Json& p99 = mean_at(result, fmt::format("groups.{}.latency_ms.p99", name));
    row.set(name + " p99 ms", p99.is_null() ? "-" : fmt::format("{:.3f}", p99.as_number()));
    if (group["failed"] != 0) {
      row.set(name + " failed", group["failed"]);
    }
  }
  for (const Json& panel : result["scenario"]["plot"]["y"].items()) {
    row.set(panel[panel["label"].is_null() ? "path" : "label"].text(), panel_cell(result, panel));
  }
  row.set("harm", result["harm"]);
  row.set("most time in", main_cause(result));
  row.set("verdict", result["verdict"]);
  if (result["steady"].is_bool()) {
    row.set("steady", result["steady"].as_bool() ? "yes" : "no");
  }
  return row;
}

}  // namespace

void SweepOutput::Cells::add(const Json& object) {
  Row keys;
  Row cells;
  for (const auto& [key, value] : object.members()) {
    keys.push_back(key);
    cells.push_back(value.is_null() ? absent : value.text());
  }
  const auto [layout, is_new] = layouts.insert(std::move(keys));
  rows.emplace_back(&*layout, std::move(cells));
  if (!is_new) {
    return;
  }
  auto next = header.begin();
  for (const std::string& key : *layout) {
    const auto known = std::find(next, header.end(), key);
    if (known != header.end()) {
      next = known + 1;
    } else if (std::find(header.begin(), next, key) == next) {
      next = header.insert(next, key) + 1;
    }
  }
}

std::vector<Row> SweepOutput::Cells::table() const {
  std::map<std::string_view, std::size_t> places;
  for (const std::string& key : header) {
    places.emplace(key, places.size());
  }
  std::vector<Row> table{header};
  for (const auto& [keys, cells] : rows) {
    Row& row = table.emplace_back(header.size(), absent);
    for (std::size_t index = 0; index < cells.size(); ++index) {
      if (const auto place = places.find((*keys)[index]); place != places.end()) {
        row[place->second] = cells[index];
      }
    }
  }
  return table;
}

void SweepOutput::add(const Json& result) {
  csv_cells_.add(csv_row(result));
  has_unsteady_ = has_unsteady_ || result["steady"] == false;
  if (format_ == "jsonl") {
    out_ << result.dump() << '\n' << std::flush;
  } else if (format_ == "text") {
    text_cells_.add(text_row(result));
  }
  // The table has no room for the reason, and the points mostly share it.
  if (result["verdict"] == "inconclusive" && !std::exchange(has_given_doubt_, true)) {
    for (const Json& finding : result["findings"].items()) {
      if (finding["kind"] == "inconclusive") {
        warnings_.push_back(fmt::format("at {}: {}", result["point"].dump(), finding["message"].text()));
      }
    }
  }
  for (const Json& warning : result["warnings"].items()) {
    if (warnings_.size() < kMostSweepWarnings && std::ranges::find(warnings_, warning.text()) == warnings_.end()) {
      warnings_.push_back(warning.text());
    }
  }
}

void SweepOutput::finish() {
  if (!has_unsteady_) {
    std::erase(text_cells_.header, "steady");
  }
  if (size() > 0 && format_ != "jsonl") {
    out_ << (format_ == "csv" ? csv() : text_table(text_cells_.table())) << std::flush;
  }
}

std::string SweepOutput::csv() const { return csv_table(csv_cells_.table()); }

}  // namespace xactsim::app

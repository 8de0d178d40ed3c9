#include "xactsim/app/answers/cliff_output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/text/table.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

bool is_past(const Cliff& cliff, double value) {
  return cliff.first_bad > cliff.last_good ? value >= cliff.first_bad : value <= cliff.first_bad;
}

std::string cliff_verdict(const CliffReport& report) {
  const CliffRange& range = report.range;
  const CliffAnswer& answer = report.answer;
  const std::string& group = report.group;
  const auto show = [&range](double value) { return range.setting(value).text(); };
  if (report.partial) {
    return fmt::format("partial: the search was interrupted after {} values, so there is no verdict.",
                       answer.points.size());
  }
  if (!answer.cliff) {
    return fmt::format("no cliff in range: {} holds up for {} from {} to {}.", group, range.key,
                       show(answer.points.begin()->first), show(answer.points.rbegin()->first));
  }
  const Cliff& cliff = *answer.cliff;
  const Score& good = answer.points.at(cliff.last_good);
  const Score& bad = answer.points.at(cliff.first_bad);
  std::string text =
      cliff.sudden
          ? fmt::format(
                "cliff at {} = {}: {} goes from {:.0f} tps (p99 {:.3f} ms) at {} to {:.0f} tps (p99 {:.3f} ms).",
                range.key, show(cliff.first_bad), group, good.tps, good.p99_ms, show(cliff.last_good), bad.tps,
                bad.p99_ms)
          : fmt::format("breaks at {} = {}: {} declines steadily, and by there is down to {:.0f} tps (p99 {:.3f} ms).",
                        range.key, show(cliff.first_bad), group, bad.tps, bad.p99_ms);
  if (range.today == cliff.first_bad) {
    text += " That is today's value.";
  } else if (range.today) {
    text +=
        fmt::format(" Today's value, {}, is {} {} it.", show(*range.today),
                    show(std::abs(*range.today - cliff.first_bad)), is_past(cliff, *range.today) ? "past" : "short of");
  }
  return text;
}

}  // namespace

Json cliff_json(const CliffReport& report) {
  const CliffRange& range = report.range;
  Json points = Json::array();
  for (const auto& [value, score] : report.answer.points) {
    points.push_back(Json::object({{"value", range.setting(value)}, {"tps", score.tps}, {"p99_ms", score.p99_ms}}));
  }
  Json found;
  if (const std::optional<Cliff>& cliff = report.answer.cliff) {
    found = Json::object({{"value", range.setting(cliff->first_bad)},
                          {"last_good", range.setting(cliff->last_good)},
                          {"sudden", cliff->sudden}});
    if (range.today) {
      found.set("distance", range.setting(std::abs(*range.today - cliff->first_bad)));
      found.set("today_is_past", is_past(*cliff, *range.today));
    }
  }
  return Json::object({{"key", range.key},
                       {"group", report.group},
                       {"metric", name_of(report.metric)},
                       {"today", range.today ? range.setting(*range.today) : Json{}},
                       {"cliff", found},
                       {"verdict", cliff_verdict(report)},
                       {"partial", report.partial},
                       {"points", points}});
}

std::string cliff_text(const CliffReport& report) {
  const CliffRange& range = report.range;
  std::vector<Row> rows{{range.key, "tps", "p99 ms", ""}};
  for (const auto& [value, score] : report.answer.points) {
    const bool breaks = report.answer.cliff && report.answer.cliff->first_bad == value;
    const bool is_today = range.today && range.setting(*range.today) == range.setting(value);
    const bool is_chance = std::ranges::count(report.answer.chance_steps, value) > 0 && !report.partial;
    const char* remark = is_chance ? "<- a step that other seeds do not confirm" : "";
    rows.push_back({range.setting(value).text(), fmt::format("{:.0f}", score.tps), fmt::format("{:.3f}", score.p99_ms),
                    breaks ? "<- breaks" : (is_today ? "<- today" : remark)});
  }
  return fmt::format("{}\n\n{}", printable(cliff_verdict(report)), text_table(rows));
}

}  // namespace xactsim::app

#include <fmt/core.h>

#include <cmath>
#include <ostream>

#include "xactsim/cli/answers/cliff_range.hpp"
#include "xactsim/cli/answers/cliff_search.hpp"
#include "xactsim/cli/answers/commands.hpp"
#include "xactsim/cli/text/table.hpp"
#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {
namespace {

/// A group with a rate does the same work until it can no longer keep up, so its latency tells first.
Metric metric_for(const Arguments& arguments, const workload::Group& group) {
  return arguments.text("metric", group.rate ? "p99" : "tps") == "p99" ? Metric::kP99 : Metric::kTps;
}

bool is_past(const Cliff& cliff, double value) {
  return cliff.first_bad > cliff.last_good ? value >= cliff.first_bad : value <= cliff.first_bad;
}

std::string cliff_verdict(const CliffRange& range, const CliffAnswer& answer, const std::string& group) {
  const auto show = [&range](double value) { return range.setting(value).text(); };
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

Json cliff_json(const CliffRange& range, const CliffAnswer& answer, const std::string& group, Metric metric) {
  Json points = Json::array();
  for (const auto& [value, score] : answer.points) {
    points.push_back(Json::object({{"value", range.setting(value)}, {"tps", score.tps}, {"p99_ms", score.p99_ms}}));
  }
  Json found;
  if (const std::optional<Cliff>& cliff = answer.cliff) {
    found = Json::object({{"value", range.setting(cliff->first_bad)},
                          {"last_good", range.setting(cliff->last_good)},
                          {"sudden", cliff->sudden}});
    if (range.today) {
      found.set("distance", range.setting(std::abs(*range.today - cliff->first_bad)));
      found.set("today_is_past", is_past(*cliff, *range.today));
    }
  }
  return Json::object({{"key", range.key},
                       {"group", group},
                       {"metric", metric == Metric::kTps ? "tps" : "p99"},
                       {"today", range.today ? range.setting(*range.today) : Json{}},
                       {"cliff", found},
                       {"verdict", cliff_verdict(range, answer, group)},
                       {"points", points}});
}

std::string cliff_text(const Json& answer) {
  std::vector<Row> rows{{printable(answer["key"].text()), "tps", "p99 ms", ""}};
  for (const Json& point : answer["points"].items()) {
    const Json& value = point["value"];
    rows.push_back({value.text(), fmt::format("{:.0f}", point["tps"].as_number()),
                    fmt::format("{:.3f}", point["p99_ms"].as_number()),
                    value == answer["cliff"]["value"] ? "<- breaks" : (value == answer["today"] ? "<- today" : "")});
  }
  return fmt::format("{}\n\n{}", printable(answer["verdict"].text()), text_table(rows));
}

ExitStatus run_cliff(const Arguments& arguments, Context& context) {
  if (arguments.all("vary").size() != 1) {
    throw sim::InputError{"cliff needs one --vary KEY, such as --vary nsubx or --vary clients.app.count=1:1000"};
  }
  const Scenario scenario = scenario_from(arguments, context);
  const CliffRange range = cliff_range(scenario, arguments.text("vary"));
  const workload::Result today = run_trial(scenario);
  print_warnings(scenario.warnings, context);
  print_warnings(today.warnings, context);
  const std::size_t group = judged_group(today, arguments.text("group"));

  CliffSearch search{range.grid, range.unit, metric_for(arguments, scenario.experiment.groups[group])};
  search.measure = [&](const std::vector<double>& values) {
    std::vector<Scenario> scenarios;
    scenarios.reserve(values.size());
    for (const double value : values) {
      scenarios.push_back(scenario.with({{range.key, range.setting(value)}}));
    }
    std::vector<Score> scores = score_all(scenarios, group, jobs_from(arguments));
    for (std::size_t index = 0; index < scores.size(); ++index) {
      if (!scores[index].refusal.empty()) {
        print_warnings({fmt::format("{} = {} is left out: {}", range.key, range.setting(values[index]).text(),
                                    scores[index].refusal)},
                       context);
      }
    }
    return scores;
  };
  const Json answer = cliff_json(range, find_cliff(search), today.groups[group].name, search.metric);
  context.out << (arguments.text("format") == "json" ? answer.pretty() + "\n" : cliff_text(answer));
  return ExitStatus::kDone;
}

}  // namespace

Command cliff_command() {
  return {
      .name = "cliff",
      .operands = {"SCENARIO"},
      .summary = "search for the value at which throughput or p99 latency breaks",
      .description =
          "Tries a coarse range of values for one key, bisects where the curve falls, and says how far the "
          "scenario's own value is from there, or that there is no cliff in range.",
      .options = {{"vary", "KEY[=FROM:TO]", "what to vary; by default over a wide range around its present value"},
                  set_option(),
                  group_option(),
                  {"metric", "tps|p99", "what to watch; by default p99 for a group with a rate, and otherwise tps"},
                  jobs_option(),
                  {"format", "text|json", "how to print the answer"}},
      .examples = {"xactsim cliff subxid-overflow --vary nsubx",
                   "xactsim cliff zipfian-update --vary clients.clients.count=1:1000"},
      .run = run_cliff,
  };
}

}  // namespace xactsim::cli

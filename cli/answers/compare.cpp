#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "xactsim/cli/answers/commands.hpp"
#include "xactsim/cli/answers/fail_if.hpp"
#include "xactsim/cli/study/folder.hpp"
#include "xactsim/cli/text/table.hpp"
#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {
namespace {

struct MatchedResults {
  std::string point;  ///< Empty for two single runs.
  const Json* a;
  const Json* b;
};

/// The part of a result's point that the other side varies too, in a fixed order.
std::string shared_point(const Json& result, const Json& other) {
  std::vector<std::string> parts;
  for (const Json::Member& member : result["point"].members()) {
    if (!other["point"][member.key].is_null()) {
      parts.push_back(member.key + "=" + member.value.text());
    }
  }
  std::sort(parts.begin(), parts.end());
  return fmt::to_string(fmt::join(parts, " "));
}

std::vector<MatchedResults> match_results(const std::vector<Json>& a, const std::vector<Json>& b, Context& context) {
  if (a.size() == 1 && b.size() == 1) {
    return {{"", a.data(), b.data()}};
  }
  std::multimap<std::string, const Json*> b_by_point;
  for (const Json& result : b) {
    b_by_point.emplace(shared_point(result, a.front()), &result);
  }
  std::vector<MatchedResults> pairs;
  std::map<const Json*, bool> matched;
  for (const Json& result : a) {
    const auto [first, last] = b_by_point.equal_range(shared_point(result, b.front()));
    for (auto other = first; other != last; ++other) {
      const Json& finer = other->second->operator[]("point").members().size() > result["point"].members().size()
                              ? *other->second
                              : result;
      pairs.push_back({shared_point(finer, finer), &result, other->second});
      matched[&result] = matched[other->second] = true;
    }
  }
  if (const std::size_t alone = a.size() + b.size() - matched.size(); alone > 0) {
    print_warnings({fmt::format("{} point(s) are on one side only, and are left out", alone)}, context);
  }
  return pairs;
}

Json percent_change(const Json& a, const Json& b) {
  return a.is_number() && b.is_number() ? Json{100 * (b.as_number() / a.as_number() - 1)} : Json{};
}

void add_comparison_rows(const MatchedResults& pair, Json& rows) {
  for (const auto& [name, a] : (*pair.a)["groups"].members()) {
    const Json& b = (*pair.b)["groups"][name];
    if (b.is_null() || (a["tps"].as_number() == 0 && b["tps"].as_number() == 0)) {
      continue;
    }
    const Json& a_p99 = a["latency_ms"]["p99"];
    const Json& b_p99 = b["latency_ms"]["p99"];
    rows.push_back(Json::object({{"point", pair.point},
                                 {"group", name},
                                 {"a_tps", a["tps"]},
                                 {"b_tps", b["tps"]},
                                 {"tps_change_percent", percent_change(a["tps"], b["tps"])},
                                 {"a_p99_ms", a_p99},
                                 {"b_p99_ms", b_p99},
                                 {"p99_change_percent", percent_change(a_p99, b_p99)}}));
  }
}

/// Adds "path: a -> b" for each value in which two scenarios differ.
void add_differences(const std::string& path, const Json& a, const Json& b, Json& differences) {
  if (a.is_object() && b.is_object()) {
    const std::string prefix = path.empty() ? "" : path + ".";
    for (const auto& [key, value] : a.members()) {
      add_differences(prefix + key, value, b[key], differences);
    }
    for (const auto& [key, value] : b.members()) {
      if (a[key].is_null()) {
        add_differences(prefix + key, Json{}, value, differences);
      }
    }
  } else if (!(a == b)) {
    const std::string change = fmt::format("{} -> {}", a.dump(), b.dump());
    differences.push_back(fmt::format("{}: {}", path, change.size() > 50 ? "differs" : change));
  }
}

std::string comparison_text(const Json& comparison) {
  std::string text =
      fmt::format("A: {}\nB: {}\n", printable(comparison["a"].text()), printable(comparison["b"].text()));
  for (const Json& difference : comparison["differences"].items()) {
    text += fmt::format("   {}\n", printable(difference.text()));
  }
  const auto cell = [](const Json& value, const char* format) {
    return value.is_null() ? "-" : fmt::format(fmt::runtime(format), value.as_number());
  };
  std::vector<Row> rows{{"point", "group", "A tps", "B tps", "change", "A p99 ms", "B p99 ms", "change"}};
  for (const Json& row : comparison["rows"].items()) {
    rows.push_back({printable(row["point"].text()), printable(row["group"].text()), cell(row["a_tps"], "{:.0f}"),
                    cell(row["b_tps"], "{:.0f}"), cell(row["tps_change_percent"], "{:+.1f}%"),
                    cell(row["a_p99_ms"], "{:.3f}"), cell(row["b_p99_ms"], "{:.3f}"),
                    cell(row["p99_change_percent"], "{:+.1f}%")});
  }
  if (rows.back().front().empty()) {
    for (Row& row : rows) {
      row.erase(row.begin());
    }
  }
  return text + "\n" + text_table(rows);
}

ExitStatus run_compare(const Arguments& arguments, Context& context) {
  const std::vector<std::string> conditions = arguments.all("fail-if");
  check_conditions(conditions, true);
  const std::vector<Json> a = read_results(arguments.operands[0]);
  const std::vector<Json> b = read_results(arguments.operands[1]);
  const auto pairs = a.empty() || b.empty() ? std::vector<MatchedResults>{} : match_results(a, b, context);
  Json rows = Json::array();
  Json met = Json::array();
  for (const MatchedResults& pair : pairs) {
    add_comparison_rows(pair, rows);
    for (const std::string& line : met_conditions(conditions, *pair.b, *pair.a)) {
      met.push_back(pair.point.empty() ? line : fmt::format("{} at {}", line, pair.point));
    }
  }
  if (rows.items().empty()) {
    throw sim::InputError{sim::SourceLocation{arguments.operands[1], 0},
                          "nothing to compare: the two have no point and active group in common"};
  }
  Json differences = Json::array();
  add_differences("", (*pairs.front().a)["scenario"], (*pairs.front().b)["scenario"], differences);
  const Json comparison = Json::object({{"a", arguments.operands[0]},
                                        {"b", arguments.operands[1]},
                                        {"differences", differences},
                                        {"rows", rows},
                                        {"failed_conditions", met}});
  context.out << (arguments.text("format") == "json" ? comparison.pretty() + "\n" : comparison_text(comparison));
  for (const Json& line : met.items()) {
    context.err << "xactsim: --fail-if " << printable(line.text()) << '\n';
  }
  return met.items().empty() ? ExitStatus::kDone : ExitStatus::kCheckFailed;
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .operands = {"A", "B"},
      .summary = "set two results or sweeps side by side",
      .description =
          "A and B are each a result in JSON, a sweep in JSON Lines or a sweep's folder. Points are matched "
          "by the keys that both vary. The table is plain text, fit for a mailing list.",
      .options = {{"fail-if", "CONDITION",
                   "exit 1 if it holds for B, such as overflow, 'tps-drop>5%' or 'p99-rise>20%'"},
                  {"format", "text|json", "how to print the comparison"}},
      .examples = {"xactsim compare before.json after.json --fail-if 'tps-drop>5%'"},
      .run = run_compare,
  };
}

}  // namespace xactsim::cli

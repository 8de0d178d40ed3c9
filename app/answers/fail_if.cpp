#include "xactsim/app/answers/fail_if.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "xactsim/app/findings/finding.hpp"
#include "xactsim/app/report/figure.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

/// Either the name of a finding, or a figure held against a limit.
struct Condition {
  std::string subject;
  std::string relation;  ///< Empty for a finding.
  double limit = 0;
  int change_sign = 0;  ///< 1 for a rise and -1 for a drop, in percent of the baseline; 0 for the figure itself.
};

[[noreturn]] void bad_condition(const std::string& text, const std::string& cause) {
  throw sim::InputError{sim::SourceLocation{}, fmt::format("--fail-if {}: {}", shell_word(text), cause)};
}

Condition finding_condition(const std::string& text) {
  std::vector<std::string> known{"overflow", "unhealthy", "harm"};
  const std::vector<std::string_view> kinds = finding_kinds();
  known.insert(known.end(), kinds.begin(), kinds.end());
  const std::optional<std::string> kind = match_name(trimmed(text), known);
  if (!kind) {
    bad_condition(text, unknown_name("finding", text, known) + ". A limit is written like 'tps<1000' or 'tps-drop>5%'");
  }
  return {.subject = *kind};
}

Condition parse_condition(const std::string& text, bool has_baseline) {
  const std::size_t at = text.find_first_of("<>=");
  if (at == std::string::npos) {
    return finding_condition(text);
  }
  const std::size_t length = text.compare(at + 1, 1, "=") == 0 ? 2 : 1;
  Condition condition{std::string{trimmed(std::string_view{text}.substr(0, at))}, text.substr(at, length)};
  std::string_view limit = trimmed(std::string_view{text}.substr(at + length));
  const bool in_percent = limit.ends_with('%');
  limit.remove_suffix(in_percent ? 1 : 0);
  const std::optional<double> number = parse_number(limit);
  if (!number || condition.subject.empty()) {
    bad_condition(text, "write a figure, a comparison and a number, such as 'tps<1000'");
  }
  condition.limit = *number;
  const std::string subject = lower_case(condition.subject);
  const bool drop = subject.ends_with("-drop") || subject.ends_with("_drop");
  if (drop || subject.ends_with("-rise") || subject.ends_with("_rise")) {
    condition.subject.resize(subject.size() - std::string_view{"-drop"}.size());
    condition.change_sign = drop ? -1 : 1;
  } else if (in_percent) {
    bad_condition(text, "a percentage goes with a change, such as 'tps-drop>5%' or 'p99-rise>20%'");
  }
  if (condition.change_sign != 0 && !has_baseline) {
    bad_condition(text, "a change needs two results: use xactsim compare, or a limit such as 'tps<1000'");
  }
  return condition;
}

bool relation_holds(const Condition& condition, double value) {
  return (condition.relation.starts_with('<') && value < condition.limit) ||
         (condition.relation.starts_with('>') && value > condition.limit) ||
         (condition.relation.ends_with('=') && value == condition.limit);
}

/// The paths that a subject stands for. A bare figure means that of each group, leaving out those that only hold a
/// transaction open or set the scene: they finish next to nothing by design.
std::vector<std::string> paths_of_subject(const std::string& subject, const Json& result) {
  const std::size_t dot = subject.rfind('.');
  const std::string group = dot == std::string::npos ? "" : subject.substr(0, dot);
  std::string figure = lower_case(subject.substr(dot + 1));
  if (figure == "mean" || figure == "p50" || figure == "p95" || figure == "p99" || figure == "max") {
    figure.insert(0, "latency_ms.");
  } else if (figure != "tps" && figure != "failed" && figure != "transactions") {
    return {subject};
  }
  const Json::Object& groups = result["groups"].members();
  const auto is_active = [](const Json::Member& member) { return member.value["transactions"].as_number() > 1; };
  const bool skip_idle = figure != "failed" && std::any_of(groups.begin(), groups.end(), is_active);
  std::vector<std::string> paths;
  for (const Json::Member& member : groups) {
    if (group.empty() ? !skip_idle || is_active(member) : member.key == group) {
      paths.push_back(fmt::format("groups.{}.{}", member.key, figure));
    }
  }
  return paths.empty() ? std::vector{subject} : paths;
}

std::optional<std::string> finding_met(const std::string& subject, const Json& result) {
  for (const Json& finding : result["findings"].items()) {
    const std::string& kind = finding["kind"].as_string();
    const bool overflow = kind == "subxid_overflow" || kind == "standby_overflow";
    if (subject == "harm" && finding["harm"].is_null()) {
      bad_condition(subject, "this result is from a version that did not rate harm; run it again");
    }
    const bool harms = finding["harm"] == "slowed" || finding["harm"] == "failing";
    if (kind == subject || (subject == "overflow" && overflow) || (subject == "harm" && harms) ||
        (subject == "unhealthy" && finding["severity"].as_string() != "info")) {
      return finding["message"].as_string();
    }
  }
  return std::nullopt;
}

std::optional<std::string> limit_met(const std::string& text, const Condition& condition, const Json& result,
                                     const Json& baseline) {
  const Json& reference = baseline.is_null() ? result : baseline;
  for (const std::string& path : paths_of_subject(condition.subject, reference)) {
    const Json& first = figure_at(reference, path);
    const Json& second = figure_at(result, path);
    if (!first.is_number()) {
      bad_condition(text, fmt::format("the result has no number at {}; use tps, p99, failed, GROUP.tps or a path in "
                                      "the result's JSON",
                                      path));
    }
    if (!second.is_number()) {
      return fmt::format("{} is gone from the second result", path);
    }
    const double value = second.as_number();
    const double before = first.as_number();
    const double change = value == before ? 0 : 100 * (value - before) / before;
    if (condition.change_sign == 0 && relation_holds(condition, value)) {
      return fmt::format("{} is {:g}", path, value);
    }
    if (condition.change_sign != 0 && relation_holds(condition, condition.change_sign * change)) {
      return fmt::format("{} went from {:g} to {:g} ({:+.1f}%)", path, before, value, change);
    }
  }
  return std::nullopt;
}

}  // namespace

void check_conditions(const std::vector<std::string>& conditions, bool has_baseline) {
  for (const std::string& text : conditions) {
    parse_condition(text, has_baseline);
  }
}

void keep_for_conditions(const std::vector<std::string>& conditions, const Json& result, Json& part) {
  for (const std::string& text : conditions) {
    const Condition condition = parse_condition(text, true);
    if (condition.relation.empty()) {
      part.set("findings", Json::array());
    } else {
      part.set(condition.subject, figure_at(result, condition.subject));
    }
  }
  if (Json* findings = part.find("findings")) {
    for (const Json& finding : result["findings"].items()) {
      findings->push_back(Json::object({{"kind", finding["kind"].text()},
                                        {"severity", finding["severity"].text()},
                                        {"harm", finding["harm"]},
                                        {"message", finding["message"].text()}}));
    }
  }
}

std::vector<std::string> met_conditions(const std::vector<std::string>& conditions, const Json& result,
                                        const Json& baseline) {
  std::vector<std::string> met;
  for (const std::string& text : conditions) {
    const Condition condition = parse_condition(text, !baseline.is_null());
    const std::optional<std::string> evidence = condition.relation.empty()
                                                    ? finding_met(condition.subject, result)
                                                    : limit_met(text, condition, result, baseline);
    if (evidence) {
      met.push_back(fmt::format("{}: {}", text, *evidence));
    }
  }
  return met;
}

}  // namespace xactsim::app

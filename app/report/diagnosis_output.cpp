#include "xactsim/app/report/diagnosis_output.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/app/text/table.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

Json finding_json(const Finding& finding) {
  Json json = Json::object(
      {{"kind", name_of(finding.kind)}, {"severity", name_of(finding.severity)}, {"message", finding.message}});
  json.set("harm", name_of(finding.harm));
  if (const auto& bottleneck = finding.bottleneck) {
    json.set("server", bottleneck->server);
    json.set("cause", info_of(bottleneck->cause).key);
    json.set("share", bottleneck->share);
  }
  const auto set_if_any = [&json](std::string_view key, const auto& value) {
    if (value) {
      json.set(key, *value);
    }
  };
  set_if_any("file", finding.file);
  set_if_any("line", finding.line);
  set_if_any("subxids", finding.subxids);
  set_if_any("time_s", finding.time_s);
  set_if_any("hours", finding.hours);
  if (finding.observed) {
    json.set("observed", true);
  }
  if (!finding.remedy.empty()) {
    json.set("remedy", finding.remedy);
  }
  return json;
}

std::string_view meaning_of(const Diagnosis& diagnosis) {
  switch (diagnosis.harm) {
    case Harm::none:
      return diagnosis.verdict == Verdict::healthy ? "nothing holds the load back"
                                                   : "as far as this run shows, but it may not show everything";
    case Harm::risk:
      return "the load is served at full speed, but has a pattern that hurts at other loads";
    case Harm::slowed:
      return "one cause takes a quarter or more of some clients' time";
    default:
      return "a rate is not kept, transactions fail, or something runs out";
  }
}

}  // namespace

std::string verdict_text(const Diagnosis& diagnosis) {
  const std::vector<Finding>& findings = diagnosis.findings;
  std::string text = fmt::format("harm: {} ({})\nverdict: {}\n", name_of(diagnosis.harm), meaning_of(diagnosis),
                                 name_of(diagnosis.verdict));
  const auto remedied = std::ranges::find_if(
      findings, [](const Finding& finding) { return finding.severity != Severity::info && !finding.remedy.empty(); });
  text += findings_text(findings);
  if (remedied != findings.end()) {
    text += wrapped(remedied->remedy + " `xactsim advise` tries the fixes.", "  What usually helps: ", "    ");
  }
  return text;
}

Json findings_json(std::span<const Finding> findings) {
  Json json = Json::array();
  for (const Finding& finding : findings) {
    json.push_back(finding_json(finding));
  }
  return json;
}

std::string findings_text(std::span<const Finding> findings) {
  std::string text;
  for (const Finding& finding : findings) {
    text += wrapped(finding.message,
                    fmt::format("  [{}{}] ", name_of(finding.severity), finding.observed ? ", observed" : ""), "    ");
  }
  return text.empty() ? "" : printable("\nfindings\n" + text);
}

Json observed_json(std::span<const ObservedFigure> figures) {
  Json json = Json::array();
  for (const ObservedFigure& figure : figures) {
    json.push_back(Json::object({{"measure", figure.measure},
                                 {"observed", figure.observed},
                                 {"simulated", figure.simulated},
                                 {"agrees", figure.agrees}}));
  }
  return json;
}

std::string observed_text(std::span<const ObservedFigure> figures) {
  const auto number = [](double value) { return fmt::format("{:.{}f}", value, value < 100 ? 2 : 0); };
  std::vector<Row> rows{{"measure", "observed", "simulated", ""}};
  for (const ObservedFigure& figure : figures) {
    rows.push_back({figure.measure, number(figure.observed), number(figure.simulated), figure.agrees ? "" : "differs"});
  }
  return figures.empty() ? "" : "observed beside simulated:\n" + text_table(rows, "  ");
}

}  // namespace xactsim::app

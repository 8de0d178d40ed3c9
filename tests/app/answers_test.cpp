// The answers as a program gets them: from a scenario and options to a struct, with no command line.
#include <doctest/doctest.h>

#include <algorithm>

#include "xactsim/app/answers/advice_output.hpp"
#include "xactsim/app/answers/advise.hpp"
#include "xactsim/app/answers/check.hpp"
#include "xactsim/app/answers/cliff.hpp"
#include "xactsim/app/answers/compare.hpp"
#include "xactsim/app/report/result_json.hpp"
#include "xactsim/app/study/statistics.hpp"

namespace xactsim::app {
namespace {

Scenario readers_beside(int subxids) {
  static const strategies::Registry registry = strategies::Registry::built_in();
  return load_scenario("subxid-overflow", {{"nsubx", subxids}, {"duration", "1ms"}, {"warmup", 0}}, registry);
}

TEST_CASE("a diagnosis puts the gravest finding first, and names the statement that overflowed") {
  const Scenario scenario = readers_beside(80);
  const std::vector<Finding> findings = diagnose(scenario, run_trial(scenario)).findings;
  CHECK(std::ranges::is_sorted(findings, {}, &Finding::severity));
  const auto overflow = std::ranges::find(findings, FindingKind::subxid_overflow, &Finding::kind);
  REQUIRE(overflow != findings.end());
  CHECK(overflow->severity == Severity::critical);
  CHECK(overflow->file == "holder.sql");
}

TEST_CASE("writing a result diagnoses nothing") {
  const Scenario scenario = readers_beside(80);
  CHECK(result_json(scenario, run_trial(scenario), Diagnosis{})["findings"].items().empty());
}

TEST_CASE("the cliff is at the first subxid that does not fit the cache") {
  const CliffReport report = locate_cliff(readers_beside(0), {.vary = "nsubx=60:68"});
  REQUIRE(report.answer.cliff);
  CHECK(report.answer.cliff->first_bad == 65);
  CHECK(report.group == "readers");
}

TEST_CASE("advice says that dropping the savepoints helps, and that larger buffers do not") {
  const Advice advice = advise(readers_beside(80).with({{"duration", "5ms"}}), {.seeds = 2});
  const auto verdict_on = [&](std::string_view kind) {
    const auto judged =
        std::ranges::find(advice.fixes, kind, [](const JudgedFix& one) { return name_of(one.fix.kind); });
    REQUIRE(judged != advice.fixes.end());
    return judged->verdict;
  };
  CHECK(verdict_on("drop_savepoints") == FixVerdict::helps);
  CHECK(verdict_on("slru_buffers") == FixVerdict::does_not_help);
  CHECK_THROWS_AS(advise(readers_beside(80), {.seeds = 1}), sim::InputError);
}

TEST_CASE("a check runs each seed on each kind of workload, up to its limit of snapshots") {
  const CheckReport report = check_design(readers_beside(80), {.seeds = 2, .snapshots = 10});
  CHECK(report.runs == 4);
  CHECK(report.counts.snapshots == 40);
  CHECK_FALSE(report.shortest);
}

TEST_CASE("gains that are only unclear are called so, with a way to settle them") {
  JudgedFix judged{.verdict = FixVerdict::unclear, .gain_percent = 40, .seeds = 6};
  judged.fix.description = "pause less";
  Advice advice{.fixes = {judged, judged}};
  CHECK(best_fix_text(advice).starts_with("The gain of 2 fixes is unclear"));
  CHECK(best_fix_text(advice).ends_with(
      "pause less (+40%). To settle it, run xactsim advise with --seeds 24, or with a longer duration."));
  judged.verdict = FixVerdict::does_not_help;
  advice.fixes = {judged};
  CHECK(best_fix_text(advice) == "None of the fixes that were tried helps.");
}

TEST_CASE("a comparison gives no change from nothing") {
  const auto result = [](const char* name, const char* group) {
    return NamedResults{name, {Json::object({{"groups", Json::object({{"g", Json::parse(group, name)}})}})}};
  };
  const Comparison comparison = compare_results(result("a", R"({"tps": 0})"), result("b", R"({"tps": 5})"));
  CHECK_FALSE(comparison.rows.at(0).tps.change_percent());
  CHECK_FALSE(comparison.rows.at(0).p99_ms.b);
  CHECK(ComparedFigure{4, 5}.change_percent() == 25);
}

TEST_CASE("an interval is as wide as Student's t table says") {
  // The standard error of two samples is half their distance, and t for one degree of freedom is 12.7062.
  CHECK(estimate_mean(std::vector{1.0, 3.0}).half_width == 12.7062);
  // Five at 0 and five at 6 have a standard error of 1, and t for nine degrees is 2.2622.
  CHECK(estimate_mean(std::vector<double>{0, 0, 0, 0, 0, 6, 6, 6, 6, 6}).half_width == doctest::Approx(2.2622));
}

}  // namespace
}  // namespace xactsim::app

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "xactsim/cli/answers/commands.hpp"
#include "xactsim/cli/answers/findings.hpp"
#include "xactsim/cli/answers/fixes.hpp"
#include "xactsim/cli/answers/trial.hpp"
#include "xactsim/cli/import/observed.hpp"
#include "xactsim/cli/study/statistics.hpp"
#include "xactsim/cli/text/table.hpp"
#include "xactsim/cli/text/words.hpp"

namespace xactsim::cli {
namespace {

/// A smaller gain is within the model's own error against real servers.
constexpr double kLeastUsefulGain = 1.10;

/// Runs a scenario and its fixes on the same seeds, and ranks the fixes.
class Adviser {
 public:
  Adviser(const Arguments& arguments, Context& context)
      : arguments_{arguments},
        scenario_{scenario_from(arguments, context)},
        today_{run_trial(scenario_)},
        seeds_{arguments.integer("seeds", today_.sampling ? 2 : 3, 2, 100)},
        group_{judged_group(today_, arguments.text("group"))},
        by_latency_{scenario_.experiment.groups[group_].rate.has_value()},
        warnings_{scenario_.warnings} {
    warnings_.insert(warnings_.end(), today_.warnings.begin(), today_.warnings.end());
    warn_unless_observed();
  }

  Json advise() {
    std::vector<Scenario> runs;
    add_runs(scenario_, 1, runs);
    const std::vector<Fix> fixes = add_fixes(runs);
    std::vector<Score> scores = score_all(runs, group_, jobs_from(arguments_));
    scores.insert(scores.begin(), score_of(today_, group_));

    const auto scores_of = [&](std::size_t variant) { return std::span{scores}.subspan(variant * seeds_, seeds_); };
    Json::Array rows;
    for (std::size_t index = 0; index < fixes.size(); ++index) {
      const std::span<const Score> after = scores_of(index + 1);
      const auto refused = std::find_if(after.begin(), after.end(), [](const Score& s) { return !s.refusal.empty(); });
      if (refused == after.end()) {
        rows.push_back(judge(fixes[index], scores_of(0), after));
      } else {
        warn_untried(fixes[index], refused->refusal);
      }
    }
    const auto rank = [](const Json& row) {
      return std::pair{row["helps"].as_bool(), row["gain_percent"].as_number()};
    };
    std::stable_sort(rows.begin(), rows.end(), [&](const Json& a, const Json& b) { return rank(a) > rank(b); });
    return Json::object({{"group", today_.groups[group_].name},
                         {"metric", by_latency_ ? "p99" : "tps"},
                         {"seeds", seeds_},
                         {"today", means_of(scores_of(0))},
                         {"findings", findings(scenario_, today_)},
                         {"fixes", Json::array(rows)},
                         {"warnings", Json::array_of(warnings_)}});
  }

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void warn_unless_observed() {
    std::vector<std::string> missed;
    const Json comparison = observed_beside_simulated(scenario_, today_);
    for (const Json& row : comparison.items()) {
      if (row["agrees"] == Json{false}) {
        missed.push_back(row["measure"].text());
      }
    }
    if (!missed.empty()) {
      warnings_.push_back(
          fmt::format("the scenario does not reproduce what was observed ({}), so these gains may not "
                      "carry over to the real server",
                      fmt::join(missed, ", ")));
    }
  }

  void warn_untried(const Fix& fix, const std::string& cause) {
    warnings_.push_back(fmt::format("could not try \"{}\": {}", fix.description, cause));
  }

  void add_runs(const Scenario& scenario, std::int64_t first, std::vector<Scenario>& runs) const {
    for (std::int64_t seed = first; seed < seeds_; ++seed) {
      runs.emplace_back(scenario).experiment.seed += seed;
    }
  }

  /// Returns those that the scenario accepts.
  std::vector<Fix> add_fixes(std::vector<Scenario>& runs) {
    std::vector<Fix> candidates = released_fixes(scenario_, today_);
    if (arguments_.has("unreleased")) {
      const std::vector<Fix> designs = unreleased_fixes(scenario_);
      candidates.insert(candidates.end(), designs.begin(), designs.end());
    }
    std::vector<Fix> fixes;
    for (const Fix& fix : candidates) {
      try {
        add_runs(scenario_.with(fix.overrides), 0, runs);
        fixes.push_back(fix);
      } catch (const sim::InputError& error) {
        warn_untried(fix, error.what());
      }
    }
    return fixes;
  }

  static double mean_of(std::span<const Score> scores, double Score::*figure) {
    double sum = 0;
    for (const Score& score : scores) {
      sum += score.*figure;
    }
    return sum / static_cast<double>(scores.size());
  }

  static Json means_of(std::span<const Score> scores) {
    return Json::object({{"tps", mean_of(scores, &Score::tps)}, {"p99_ms", mean_of(scores, &Score::p99_ms)}});
  }

  /// Runs on one seed are paired, and their ratios are averaged as logarithms.
  [[nodiscard]] Json judge(const Fix& fix, std::span<const Score> before, std::span<const Score> after) const {
    const double least_tps = 0.5 / today_.measured_s;
    std::vector<double> logs;
    for (std::size_t seed = 0; seed < before.size(); ++seed) {
      logs.push_back(std::log(by_latency_
                                  ? before[seed].p99_ms / after[seed].p99_ms
                                  : std::max(after[seed].tps, least_tps) / std::max(before[seed].tps, least_tps)));
    }
    const auto [mean, half_width] = estimate_mean(logs);
    const bool fails = mean_of(after, &Score::failed_share) > mean_of(before, &Score::failed_share) + 0.01;
    const bool matters = std::abs(mean) >= std::log(kLeastUsefulGain);
    const bool is_sure = std::abs(mean) > half_width;
    std::string_view verdict = "doesn't help";
    if (fails) {
      verdict = "causes failures";
    } else if (matters) {
      verdict = !is_sure ? "unclear" : (mean > 0 ? "helps" : "hurts");
    }

    std::vector<Override> overrides = overrides_from(arguments_);
    overrides.insert(overrides.end(), fix.overrides.begin(), fix.overrides.end());
    const auto percent = [](double log) { return 100 * std::expm1(std::min(log, 50.0)); };
    return Json::object({{"kind", fix.kind},
                         {"fix", fix.description},
                         {"verdict", verdict},
                         {"helps", verdict == "helps"},
                         {"gain_percent", percent(mean)},
                         {"interval_percent", Json::array({percent(mean - half_width), percent(mean + half_width)})},
                         {"tps", mean_of(after, &Score::tps)},
                         {"p99_ms", mean_of(after, &Score::p99_ms)},
                         {"command", run_command_line(scenario_, overrides)}});
  }

  const Arguments& arguments_;
  Scenario scenario_;
  workload::Result today_;
  std::int64_t seeds_;
  std::size_t group_;
  bool by_latency_;  ///< A group with a rate can gain no throughput while it keeps up.
  std::vector<std::string> warnings_;
};

std::string advice_text(const Json& advice) {
  std::string text =
      fmt::format("Today {} runs at {:.0f} tps, with a p99 of {:.3f} ms. {}\n\n", printable(advice["group"].text()),
                  advice["today"]["tps"].as_number(), advice["today"]["p99_ms"].as_number(),
                  printable(advice["findings"].items().front()["message"].text()));
  std::vector<Row> rows{{"", "verdict", advice["metric"].text() + " gain", "95% interval", "tps", "p99 ms", "fix"}};
  std::string commands;
  for (const Json& fix : advice["fixes"].items()) {
    const Json::Array& interval = fix["interval_percent"].items();
    commands += fmt::format("{:>2}  {}\n", rows.size(), printable(fix["command"].text()));
    rows.push_back({std::to_string(rows.size()), fix["verdict"].text(),
                    fmt::format("{:+.0f}%", fix["gain_percent"].as_number()),
                    fmt::format("{:+.0f}% to {:+.0f}%", interval[0].as_number(), interval[1].as_number()),
                    fmt::format("{:.0f}", fix["tps"].as_number()), fmt::format("{:.3f}", fix["p99_ms"].as_number()),
                    printable(fix["fix"].text())});
  }
  return fmt::format("{}{}\nTo reproduce each, on the first of the {} seeds:\n{}", text, text_table(rows),
                     advice["seeds"].text(), commands);
}

ExitStatus run_advise(const Arguments& arguments, Context& context) {
  Adviser adviser{arguments, context};
  const Json advice = adviser.advise();
  print_warnings(adviser.warnings(), context);
  context.out << (arguments.text("format") == "json" ? advice.pretty() + "\n" : advice_text(advice));
  return ExitStatus::kDone;
}

}  // namespace

Command advise_command() {
  return {
      .name = "advise",
      .operands = {"SCENARIO"},
      .summary = "try the fixes that apply, and rank them by simulated gain",
      .description =
          "Tries fewer savepoints, shorter transactions, fewer connections, larger SLRU buffers, spread-out "
          "hot rows and a newer version. It says which of them do not help, and how to reproduce each.",
      .options = {set_option(),
                  group_option(),
                  {"seeds", "N", "runs of each fix, for its interval; 3 by default, or 2 if the run is sampled"},
                  {"unreleased", "", "also try designs that no released PostgreSQL has"},
                  jobs_option(),
                  {"format", "text|json", "how to print the advice"}},
      .examples = {"xactsim advise subxid-overflow --set nsubx=80"},
      .run = run_advise,
  };
}

}  // namespace xactsim::cli

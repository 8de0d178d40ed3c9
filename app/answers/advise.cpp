#include "xactsim/app/answers/advise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "xactsim/app/answers/harm.hpp"
#include "xactsim/app/findings/diagnosis.hpp"
#include "xactsim/app/scenario/load.hpp"
#include "xactsim/app/study/parallel.hpp"
#include "xactsim/app/study/statistics.hpp"
#include "xactsim/app/study/watch.hpp"

namespace xactsim::app {
namespace {

/// A smaller gain is within the model's own error against real servers.
constexpr double kLeastUsefulGain = 1.10;
/// An interval that reaches this far can't show that a fix does nothing.
constexpr double kLargeGain = 1.5;
/// An interval wider than this factor to each side is worth more seeds, whatever the verdict.
constexpr double kWideInterval = 2;
constexpr std::int64_t kUsualSeeds = 3;
constexpr std::size_t kSeedsWhenInDoubt = 6;

/// The scenario under one fix, or as it is, and its runs so far: one for each seed.
struct Variant {
  Fix fix;
  Scenario scenario;
  std::vector<Outcome> runs{};
  JudgedFix judged{};
  int harms_helped = 0;
  std::size_t harm_rank = 0;
  bool is_in_doubt = false;
  bool treats_a_finding = false;

  [[nodiscard]] std::string refusal() const {
    const auto refused = std::ranges::find_if_not(runs, &std::string::empty, &Outcome::refusal);
    return refused == runs.end() ? "" : refused->refusal;
  }

  [[nodiscard]] double mean(Metric metric, std::size_t group) const {
    double sum = 0;
    for (const Outcome& run : runs) {
      sum += figure_of(run, metric, group);
    }
    return sum / static_cast<double>(runs.size());
  }
};

FixVerdict verdict_on(const Estimate& gain) {
  if (std::abs(gain.mean) < std::log(kLeastUsefulGain)) {
    return gain.mean + gain.half_width > std::log(kLargeGain) ? FixVerdict::unclear : FixVerdict::does_not_help;
  }
  if (std::abs(gain.mean) <= gain.half_width) {
    return FixVerdict::unclear;
  }
  return gain.mean > 0 ? FixVerdict::helps : FixVerdict::hurts;
}

auto rank_of(const Variant& variant) {
  constexpr std::array kPlaces{0, 4, 1, 2, 5, 3};  // By FixVerdict.
  const bool helps = variant.judged.verdict == FixVerdict::helps;
  // Of two fixes whose gains the model can't tell apart, the one that goes to a cause which was found is the better.
  const double worth = std::log1p(variant.judged.gain_percent / 100) +
                       (helps && variant.treats_a_finding ? std::log(kLeastUsefulGain) : 0);
  return std::tuple{kPlaces.at(static_cast<std::size_t>(variant.judged.verdict)), variant.fix.kind == FixKind::together,
                    -variant.harms_helped, helps ? variant.harm_rank : 0, -worth};
}

/// Runs a scenario and its fixes on the same seeds, and ranks the fixes.
class Adviser {
 public:
  Adviser(const Scenario& scenario, const AdviceOptions& options)
      : options_{options},
        result_{run_trial(scenario)},
        diagnosis_{diagnose(scenario, result_)},
        today_{.scenario = scenario, .runs = {outcome_of(scenario.experiment, result_)}},
        seeds_{static_cast<std::size_t>(options.seeds.value_or(kUsualSeeds))},
        group_{options.group.empty() ? suffering_group(scenario.experiment, result_, diagnosis_.findings)
                                     : judged_group(result_, options.group)},
        harms_{harms_in(options.group.empty() ? diagnosis_.findings : std::span<const Finding>{},
                        natural_metric(scenario.experiment.groups[group_]))},
        warnings_{scenario.warnings} {
    warnings_.insert(warnings_.end(), result_.warnings.begin(), result_.warnings.end());
  }

  Advice advise() {
    const Scenario& scenario = today_.scenario;
    warn_of_disagreement();
    std::ranges::for_each(released_fixes(scenario, result_), [&](const Fix& fix) { add(fix); });
    if (options_.unreleased) {
      std::ranges::for_each(unreleased_fixes(scenario), [&](const Fix& fix) { add(fix); });
    }
    try_all();
    if (const std::optional<Fix> both = best_two(); both && !is_interrupted(scenario)) {
      add(*both);
      try_all();
      drop_pair_if_it_adds_nothing();
    }

    Advice advice{.group = result_.groups[group_].name,
                  .metric = harms_.front(),
                  .seeds = static_cast<std::int64_t>(seeds_),
                  .tps = today_.mean(Metric::kTps, group_),
                  .p99_ms = today_.mean(Metric::kP99, group_),
                  .findings = diagnosis_.findings,
                  .warnings = warnings_,
                  .partial = is_interrupted(scenario),
                  .harms = harm_figures(today_),
                  .groups = group_figures(today_),
                  .not_applicable = inapplicable_fixes(scenario, result_),
                  .tps_error = model_error_of(scenario, result_, group_).at_known_speed};
    std::ranges::transform(variants_, std::back_inserter(advice.fixes), &Variant::judged);
    return advice;
  }

 private:
  void warn_of_disagreement() {
    std::vector<std::string> missed;
    for (const ObservedFigure& figure : diagnosis_.observed) {
      if (!figure.agrees) {
        missed.push_back(figure.measure);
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

  [[nodiscard]] bool treats_a_finding(const Fix& fix) const {
    return std::ranges::any_of(diagnosis_.findings, [&](const Finding& finding) {
      return finding.severity != Severity::info && std::ranges::count(finding.trouble().fixes, fix.kind) > 0;
    });
  }

  void add(const Fix& fix) {
    try {
      variants_.push_back(
          {.fix = fix, .scenario = today_.scenario.with(fix.overrides), .treats_a_finding = treats_a_finding(fix)});
    } catch (const sim::InputError& error) {
      warn_untried(fix, error.what());
    }
  }

  /// Leaves the variants judged and ranked.
  void try_all() {
    run_seeds(options_.seeds ? seeds_ : 1, [](const Variant&) { return true; });
    if (!today_.refusal().empty()) {
      if (is_interrupted(today_.scenario)) {
        throw workload::Interrupted{};
      }
      throw sim::InputError{today_.refusal()};
    }
    std::erase_if(variants_, [&](const Variant& variant) {
      if (!variant.refusal().empty()) {
        warn_untried(variant.fix, variant.refusal());
      }
      return !variant.refusal().empty();
    });
    std::ranges::for_each(variants_, [&](Variant& variant) { judge(variant); });
    if (!options_.seeds) {
      std::ranges::stable_sort(variants_, {}, rank_of);
      repeat(seeds_,
             [this](const Variant& variant) { return is_open(variant) && (!may_stop() || promises_more(variant)); });
      if (!may_stop()) {
        repeat(kSeedsWhenInDoubt, &Variant::is_in_doubt);
      }
    }
    std::ranges::stable_sort(variants_, {}, rank_of);
  }

  /// Whether runs are costly, and a fix is known to help.
  [[nodiscard]] bool may_stop() const {
    constexpr double kEventsOfCostlyRound = 3e7;
    return static_cast<double>(result_.events) * static_cast<double>(variants_.size()) > kEventsOfCostlyRound &&
           std::ranges::any_of(variants_, [](const Variant& one) { return one.judged.verdict == FixVerdict::helps; });
  }

  /// Whether its first seed showed a large gain, which it has yet to prove.
  static bool promises_more(const Variant& variant) {
    return variant.judged.verdict == FixVerdict::unclear && variant.judged.gain_percent > 100 * (kLargeGain - 1);
  }

  /// Whether chance could still change its verdict, or which fix is the best.
  [[nodiscard]] bool is_open(const Variant& variant) const {
    const JudgedFix& own = variant.judged;
    const Variant& best = variants_.front();
    const bool is_rough = own.most_gain_percent + 100 > (own.least_gain_percent + 100) * kLeastUsefulGain;
    const auto may_win = [&](const Variant& one) {
      return one.judged.verdict == FixVerdict::helps && one.harms_helped == best.harms_helped &&
             one.harm_rank == best.harm_rank && one.judged.most_gain_percent >= best.judged.least_gain_percent;
    };
    return own.verdict == FixVerdict::unclear ||
           (is_rough && may_win(variant) && std::ranges::count_if(variants_, may_win) > 1);
  }

  void repeat(std::size_t seeds, const std::function<bool(const Variant&)>& is_wanted) {
    if (std::ranges::any_of(variants_, is_wanted)) {
      run_seeds(seeds, is_wanted);
      keep_finished_runs(today_, today_.runs.size());
      for (Variant& variant : variants_) {
        keep_finished_runs(variant, today_.runs.size());
        judge(variant);
      }
    }
  }

  static void keep_finished_runs(Variant& variant, std::size_t most) {
    variant.runs.erase(std::ranges::find_if_not(variant.runs, &std::string::empty, &Outcome::refusal),
                       variant.runs.end());
    variant.runs.resize(std::min(variant.runs.size(), most));
  }

  /// Brings the wanted variants up to that many runs, and today's scenario to no fewer than usual.
  void run_seeds(std::size_t seeds, const std::function<bool(const Variant&)>& is_wanted) {
    std::vector<std::pair<Variant*, std::size_t>> jobs;
    const auto queue = [&](Variant& variant, std::size_t count) {
      while (variant.runs.size() < count) {
        jobs.emplace_back(&variant, variant.runs.size());
        variant.runs.emplace_back();
      }
    };
    queue(today_, std::max(seeds, seeds_));
    for (Variant& variant : variants_) {
      if (is_wanted(variant)) {
        queue(variant, seeds);
      }
    }
    expect_runs(today_.scenario, jobs.size());
    for_each_index(jobs.size(), options_.jobs, [&](std::size_t index) {
      const auto [variant, seed] = jobs[index];
      Scenario scenario = variant->scenario;
      scenario.experiment.seed += seed;
      variant->runs[seed] =
          try_trial(scenario, [&](const workload::Result& result) { return outcome_of(scenario.experiment, result); });
    });
  }

  /// The best fix, with the next best that changes something else and does no harm.
  [[nodiscard]] std::optional<Fix> best_two() const {
    for (const Variant& second : variants_) {
      const FixVerdict verdict = second.judged.verdict;
      if (verdict != FixVerdict::helps && verdict != FixVerdict::unclear && verdict != FixVerdict::does_not_help) {
        break;
      }
      // One that does nothing alone may once the first has cleared its way. A pool would then only get in the way.
      if (verdict != FixVerdict::helps && second.fix.kind == FixKind::fewer_connections) {
        continue;
      }
      if (std::optional<Fix> both = together(variants_.front().fix, second.fix)) {
        return both;
      }
    }
    return std::nullopt;
  }

  void drop_pair_if_it_adds_nothing() {
    const auto pair = std::ranges::find(variants_, FixKind::together, [](const Variant& one) { return one.fix.kind; });
    if (pair == variants_.end() || pair == variants_.begin()) {
      return;
    }
    const auto adds = [&](Metric harm) {
      return gain_of(*pair, harm, group_).mean - gain_of(variants_.front(), harm, group_).mean >
             std::log(kLeastUsefulGain);
    };
    if (std::ranges::none_of(harms_, adds)) {
      variants_.erase(pair);
    }
  }

  /// Runs on one seed are paired, and their ratios are averaged as logarithms. A lone run is taken to scatter as
  /// today's do, or as its own batches show.
  [[nodiscard]] Estimate gain_of(const Variant& variant, Metric metric, std::size_t group) const {
    std::vector<double> logs;
    for (std::size_t seed = 0; seed < variant.runs.size(); ++seed) {
      logs.push_back(log_gain(today_.runs[seed], variant.runs[seed], metric, group));
    }
    if (logs.size() > 1) {
      return estimate_mean(logs);
    }
    std::vector<double> scatter;
    scatter.reserve(today_.runs.size());
    for (const Outcome& run : today_.runs) {
      scatter.push_back(log_gain(today_.runs.front(), run, metric, group));
    }
    const double of_one_run = estimate_mean(scatter).half_width * std::sqrt(scatter.size());
    const double own = metric == Metric::kTps ? variant.runs.front().groups[group].tps_margin_share : 0;
    return {logs.front(), std::hypot(of_one_run, std::max(of_one_run, own))};
  }

  void judge(Variant& variant) const {
    std::vector<Estimate> gains;
    std::vector<FixVerdict> verdicts;
    verdicts.reserve(harms_.size());
    for (const Metric harm : harms_) {
      verdicts.push_back(verdict_on(gains.emplace_back(gain_of(variant, harm, group_))));
    }
    auto telling = verdicts.end();
    for (const FixVerdict sought :
         {FixVerdict::helps, FixVerdict::hurts, FixVerdict::unclear, FixVerdict::does_not_help}) {
      telling = telling == verdicts.end() ? std::ranges::find(verdicts, sought) : telling;
    }
    // Mending a lesser harm is no help if the most pressing one gets worse.
    telling = verdicts.front() == FixVerdict::hurts ? verdicts.begin() : telling;
    variant.harm_rank = static_cast<std::size_t>(telling - verdicts.begin());
    variant.harms_helped = static_cast<int>(std::ranges::count(verdicts, FixVerdict::helps));
    const auto [mean, half_width] = gains[variant.harm_rank];

    FixVerdict verdict = *telling;
    if (variant.mean(Metric::kFailures, group_) > today_.mean(Metric::kFailures, group_) + 1) {
      verdict = FixVerdict::causes_failures;
    } else if (verdict != FixVerdict::hurts && throttles(variant)) {
      verdict = FixVerdict::throttles;
    }
    variant.is_in_doubt = (verdict == FixVerdict::unclear && mean + half_width > std::log(kLeastUsefulGain)) ||
                          (verdict == FixVerdict::helps && half_width > std::log(kWideInterval));

    std::vector<Override> overrides = options_.overrides;
    overrides.insert(overrides.end(), variant.fix.overrides.begin(), variant.fix.overrides.end());
    if (!diagnosis_.observed.empty()) {
      overrides.push_back({"observed", Json{}});  // It was observed without the fix.
    }
    const auto percent = [](double log) { return 100 * std::expm1(std::min(log, 50.0)); };
    variant.judged = {.fix = variant.fix,
                      .verdict = verdict,
                      .gain_percent = percent(mean),
                      .least_gain_percent = percent(mean - half_width),
                      .most_gain_percent = percent(mean + half_width),
                      .tps = variant.mean(Metric::kTps, group_),
                      .p99_ms = variant.mean(Metric::kP99, group_),
                      .command = run_command_line(today_.scenario, overrides),
                      .metric = harms_[variant.harm_rank],
                      .seeds = static_cast<std::int64_t>(variant.runs.size()),
                      .harms = harm_figures(variant),
                      .groups = group_figures(variant)};
  }

  /// Whether a group gets less done because the fix gave it a smaller pool, or stopped the load that it serves.
  [[nodiscard]] bool throttles(const Variant& variant) const {
    for (std::size_t group = 0; group < result_.groups.size(); ++group) {
      const workload::Group& before = today_.scenario.experiment.groups[group];
      const workload::Group& after = variant.scenario.experiment.groups[group];
      const bool is_limited =
          after.pool != before.pool || (after.stop != before.stop && (group == group_ || is_steady(group)));
      if (is_limited && gain_of(variant, Metric::kTps, group).mean < -std::log(kLeastUsefulGain)) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool is_steady(std::size_t group) const {
    return result_.groups[group].throughput.transactions > result_.groups[group].clients &&
           serves_load(today_.scenario, today_.scenario.experiment.groups[group]);
  }

  [[nodiscard]] std::vector<HarmFigure> harm_figures(const Variant& variant) const {
    std::vector<HarmFigure> figures;
    figures.reserve(harms_.size());
    for (const Metric harm : harms_) {
      figures.push_back({harm, variant.mean(harm, group_)});
    }
    return figures;
  }

  [[nodiscard]] std::vector<GroupFigures> group_figures(const Variant& variant) const {
    std::vector<GroupFigures> figures;
    for (std::size_t index = 0; index < result_.groups.size(); ++index) {
      const workload::GroupResult& group = result_.groups[index];
      if (index == group_ || group.throughput.transactions > group.clients) {
        figures.push_back({group.name, variant.mean(Metric::kTps, index), variant.mean(Metric::kP99, index)});
      }
    }
    return figures;
  }

  const AdviceOptions& options_;
  workload::Result result_;
  Diagnosis diagnosis_;
  Variant today_;
  std::size_t seeds_;
  std::size_t group_;
  std::vector<Metric> harms_;
  std::vector<std::string> warnings_;
  std::vector<Variant> variants_;
};

}  // namespace

Advice advise(const Scenario& scenario, const AdviceOptions& options) {
  if (options.seeds && *options.seeds < 2) {
    throw sim::InputError{"advice needs at least 2 seeds, to tell a gain from chance"};
  }
  // About this many follow the first, which decides what fixes apply.
  constexpr std::size_t kUsualRuns = 12;
  expect_runs(scenario, kUsualRuns);
  return Adviser{scenario, options}.advise();
}

}  // namespace xactsim::app

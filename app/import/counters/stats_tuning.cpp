// Runs a draft from counters, and adjusts it until the simulated figures meet the observed.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/findings/agreement.hpp"
#include "xactsim/app/findings/observed_findings.hpp"
#include "xactsim/app/findings/observed_signs.hpp"
#include "xactsim/app/import/counters/stats_plan.hpp"
#include "xactsim/app/report/diagnosis_output.hpp"
#include "xactsim/app/study/watch.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace counters {
namespace {

constexpr int kMostRounds = 10;
/// No round begins once so many simulator events have run, which take some seconds.
constexpr std::uint64_t kMostTuningEvents = 40'000'000;

/// Moves each number of a plan by what one run says of the figure that it chiefly decides.
class Adjuster {
 public:
  Adjuster(const Observed& observed, const Scenario& scenario, const workload::Result& result, bool fits_costs)
      : observed_{observed},
        config_{observed_config(observed, scenario.experiment)},
        result_{result},
        stats_{observed_stats(observed, result)},
        seen_{running_sessions(observed, threads_of(config_))},
        simulated_{simulated_sessions(stats_, config_.version, result.measured_s)},
        fits_costs_{fits_costs} {}

  /// Returns how far off the run was, which is 0 if nothing needed a change.
  double adjust(StatsPlan& plan) {
    for (PlannedGroup& group : plan.groups) {
      if (is_rival(group.role)) {
        adjust_rivals(plan, group);
      } else if (group.paced) {
        adjust_clients(group);
      }
    }
    adjust_flush(plan);
    adjust_work(plan);
    adjust_troubles(plan);
    return error_;
  }

 private:
  const workload::GroupResult& outcome_of(const PlannedGroup& group) const {
    const auto found = std::ranges::find(result_.groups, name_of(group.role), &workload::GroupResult::name);
    return found == result_.groups.end() ? result_.groups.back() : *found;
  }

  double per_s(std::int64_t count) const { return static_cast<double>(count) / result_.measured_s; }
  double tps_of(const PlannedGroup& group) const {
    return per_s(std::max<std::int64_t>(outcome_of(group).throughput.transactions, 1));
  }

  /// What to multiply a figure by. It's 1 if that is within a tenth of what is wanted, or within `slack`.
  double factor(double wanted, double got, double slack = 0) {
    if (std::abs(wanted - got) <= 0.1 * wanted + slack) {
      return 1;
    }
    const double ratio = std::clamp(std::max(wanted, slack / 2) / std::max(got, 1e-9), 0.1, 10.0);
    error_ += std::abs(std::log(ratio));
    return ratio;
  }

  bool fits_flush() const { return fits_costs_ && config_.settings.fsync != 0; }
  double flush_s() const { return config_.machine.costs[machine::Cost::fsync] / 1e9; }
  void set_flush(StatsPlan& plan, double seconds) const { plan.fsync_s = std::clamp(seconds, 1e-5, 0.1); }

  void adjust_rivals(StatsPlan& plan, PlannedGroup& group) {
    double wanted = 0;
    double waiting = 0;
    for (const postgres::WaitEvent event : waits_of(group.role)) {
      wanted += sessions_in(seen_, event);
      waiting += sessions_in(simulated_, event);
    }
    if (factor(wanted, waiting, 0.5) != 1) {
      group.count = std::clamp(std::round(group.count) + wanted - waiting, 2.0, kMostClients);
    }
    const double speed = factor(group.rate, tps_of(group));
    if (speed == 1) {
      return;
    }
    if (group.role == Role::notifiers) {
      if (fits_flush()) {
        set_flush(plan, flush_s() / speed);
      }
      return;
    }
    const double locks = group.role == Role::row_rivals ? std::round(plan.hot_rows) : 1;
    if (group.hold_s == 0 && speed > 1 && group.role == Role::row_rivals) {
      plan.hot_rows = std::min(std::ceil(locks * speed), 100.0);  // One row can't pass so many.
      group.count += plan.hot_rows - locks;
      has_slow_rivals_ = true;
    } else {
      group.hold_s = std::max(group.hold_s + locks / tps_of(group) * (1 / speed - 1), 0.0);
    }
  }

  /// The real sessions kept up, so a group that has its transactions wait for a client needs more.
  void adjust_clients(PlannedGroup& group) {
    const workload::GroupResult& outcome = outcome_of(group);
    const auto& latency = outcome.throughput.latency_ms;
    if (outcome.schedule_lag_ms && latency && outcome.schedule_lag_ms->mean > 0.5 * latency->mean &&
        group.count < static_cast<double>(config_.settings.max_connections) / 2) {
      group.count *= factor(2, 1);
    }
  }

  void adjust_flush(StatsPlan& plan) {
    if (observed_.samples && fits_flush() && !plan.has(Role::notifiers) && stats_.wal_flushes > 0) {
      if (const double more = factor(sessions_in(seen_, Cause::kWal), sessions_in(simulated_, Cause::kWal), 0.1);
          more < 1 || (more > 1 && !has_slow_rivals_)) {
        // The queue behind a flush grows faster than the flush does.
        const double before_s = flush_s();
        set_flush(plan, before_s * std::pow(more, 0.7));
        for (PlannedGroup& group : plan.groups) {
          group.hold_s = is_rival(group.role) ? std::max(group.hold_s - (*plan.fsync_s - before_s), 0.0) : group.hold_s;
        }
      }
    }
  }

  /// Work sets the rate of a group that goes as fast as it can, and otherwise the sessions on CPU.
  void adjust_work(StatsPlan& plan) {
    PlannedGroup& main = plan.groups[plan.main];
    const double running = sessions_in(simulated_, Cause::kCpu);
    double more = 1;
    if (!main.paced && !is_rival(main.role)) {
      more = observed_.tps ? 1 / factor(main.rate, tps_of(main)) : 1;
      // The real sessions waited where these run, so more work would only bury the trouble.
      if (more > 1 && running > 2 * sessions_in(seen_, Cause::kCpu) + 1) {
        main.paced = true;
        return;
      }
    } else {
      // Nearer to the machine's limit than this, a group with a rate falls behind by chance.
      const double most = 0.6 * threads_of(config_);
      const double seen = observed_.active_sessions ? sessions_in(seen_, Cause::kCpu) : running;
      // A sampler that shares few cores with the sessions finds too few running, so that alone makes no machine faster.
      const double wanted =
          plan.work_s > 0 ? seen : std::clamp(running, seen, 1.3 * seen + 0.6 * least_sessions(observed_));
      more = factor(std::min(wanted, most), running, 0.15);
    }
    if (more == 1) {
      return;
    }
    // A busy core is slower than the reference, so a transaction takes up to about twice the work that it is given.
    const double each_s = running / tps_of(main) / 1.7;
    const double work_s = plan.work_s + each_s * (more - 1);
    if (fits_costs_ && (more < 1 ? work_s < 0 : plan.cpu_scale.has_value())) {
      const double rest = more < 1 ? each_s * more / std::max(each_s - plan.work_s, each_s * more) : more;
      const double scale = std::max(plan.cpu_scale.value_or(1) * rest, 0.1);
      plan.cpu_scale = scale < 0.99 ? std::optional{scale} : std::nullopt;
      plan.work_s = 0;
    } else {
      plan.work_s = std::clamp(work_s, 0.0, 10.0);
    }
  }

  void adjust_troubles(StatsPlan& plan) {
    if (plan.held_rows > 0 && looks_up_subtrans(observed_)) {
      // Lookups follow the main group's rate, which is tuned by itself.
      const PlannedGroup& main = plan.groups[plan.main];
      plan.held_rows *= factor(slru_accesses(observed_, postgres::SlruKind::subtransaction) / main.rate,
                               per_s(stats_.of(postgres::SlruKind::subtransaction).accesses()) / tps_of(main));
    } else if (plan.held_rows > 0 && sessions_in(seen_, Cause::kSubtrans) >= least_sessions(observed_)) {
      plan.held_rows *=
          std::sqrt(factor(sessions_in(seen_, Cause::kSubtrans), sessions_in(simulated_, Cause::kSubtrans), 0.5));
    }
    plan.held_rows = std::min(plan.held_rows, 1000.0);
    if (plan.rows_are_recent) {
      const auto* const most = std::ranges::max_element(observed_.slru, {}, &Observed::Slru::blks_read_per_s);
      const double reads = per_s(stats_.slru.at(most - observed_.slru.begin()).blks_read);
      const PlannedGroup& main = plan.groups[plan.main];
      const double more = reads > 0 ? factor(*most->blks_read_per_s / main.rate, reads / tps_of(main)) : 1;
      plan.rows_per_read = std::clamp(plan.rows_per_read * more, 1.0, 100.0);
    }
    if (plan.child_share > 0 && observed_.multixacts_per_s) {
      const double wanted = *observed_.multixacts_per_s;
      const double by_chance = 2 * std::sqrt(wanted / result_.measured_s);
      plan.child_share = std::min(plan.child_share * factor(wanted, per_s(stats_.multixacts), by_chance), 1.0);
    }
  }

  const Observed& observed_;
  const postgres::ServerConfig& config_;
  const workload::Result& result_;
  const postgres::ServerStats& stats_;
  SessionsByState seen_;
  SessionsByState simulated_;
  bool fits_costs_;
  bool has_slow_rivals_ = false;  ///< A longer flush would slow them further.
  double error_ = 0;
};

/// Fast-forward runs few events, but a transaction there takes about as long as this many.
std::uint64_t ageing_events(const StatsPlan& plan) {
  constexpr double kForEachTransaction = 50;
  double rate = 0;
  for (const PlannedGroup& group : plan.groups) {
    rate += group.writes ? group.rate : 0;
  }
  return plan.holder ? std::llround(kForEachTransaction * rate * plan.holder->age_s) : 0;
}

struct TunedRound {
  Draft draft;
  std::vector<ObservedFigure> differing;
  double error = 0;
};

std::string observed_trouble_text(const Observed& observed, const Scenario& scenario) {
  std::string text;
  for (const Finding& finding : findings_in(observed, scenario.experiment)) {
    text += finding.severity == Severity::info
                ? ""
                : wrapped(finding.message, fmt::format("  [{}] ", name_of(finding.severity)), "    ");
  }
  return text.empty() ? "" : printable("\nthe server's own figures show:\n" + text);
}

std::string doubts_text(const Scenario& scenario) {
  std::string text;
  for (const Json& doubt : scenario.document["doubts"].items()) {
    text += wrapped(doubt.text(), "  - ", "    ");
  }
  return text.empty() ? "" : printable("\nno run of this scenario can show that all is well, because:\n" + text);
}

/// A scenario that has only the machine which the overrides ask for.
Scenario machine_alone(std::vector<Override> overrides, const strategies::Registry& registry) {
  std::erase_if(overrides, [](const Override& change) { return !lower_case(change.key).starts_with("machine"); });
  const Json clients = Json::object({{"readers", Json::object({{"builtin", "select-only"}})}});
  return make_scenario("the imported scenario", Json::object({{"clients", clients}}), {}, registry, overrides);
}

}  // namespace
}  // namespace counters

Draft tuned_draft(const SampledServer& server, const std::vector<Override>& overrides,
                  const strategies::Registry& registry) {
  using namespace counters;
  const auto scenario_of = [&](const Draft& draft) {
    return make_scenario("the imported scenario", draft.scenario, draft.files, registry, overrides);
  };
  const Observed observed = read_observed(observed_block(server));
  const Scenario bare = machine_alone(overrides, registry);
  StatsPlan plan = plan_for(server, observed, threads_of(bare.experiment.cluster.primary));
  if (bare.input["machine"].is_null()) {
    plan.assumptions.emplace_back("the machine is the default one; give the server's size with --set machine.vcpus=N");
  }
  const bool fits_costs = bare.input["machine"]["profile"].is_null() && bare.input["machine"]["costs"].is_null();

  TunedRound best{draft_of(server, plan)};
  const Scenario first = scenario_of(best.draft);
  const std::string findings = observed_trouble_text(observed, first) + doubts_text(first);
  if (first.document["observed"].is_null() || first.document["load"].as_number() != 1) {
    best.draft.summary += findings;
    return std::move(best.draft);
  }
  int rounds = 0;
  for (std::uint64_t events = 0; rounds < kMostRounds && events < kMostTuningEvents;) {
    TunedRound round{draft_of(server, plan)};
    const Scenario scenario = scenario_of(round.draft);
    const workload::Result result = simulate(scenario, scenario.experiment);
    events += result.events + ageing_events(plan);
    round.differing = compare_with_observed(observed, scenario.experiment, result);
    std::erase_if(round.differing, [](const ObservedFigure& figure) { return figure.agrees; });
    round.error = Adjuster{observed, scenario, result, fits_costs}.adjust(plan);
    const Draft next = draft_of(server, plan);
    const bool is_settled = next.scenario == round.draft.scenario && next.files == round.draft.files;
    if (rounds++ == 0 ||
        std::pair{round.differing.size(), round.error} < std::pair{best.differing.size(), best.error}) {
      best = std::move(round);
    }
    if (is_settled) {
      break;
    }
  }
  best.draft.summary +=
      findings + fmt::format("\nAfter {} round(s) of tuning, the scenario ", rounds) +
      (best.differing.empty() ? "agrees with every observed figure.\n"
                              : "still differs in these figures.\n" + printable(observed_text(best.differing)));
  return std::move(best.draft);
}

}  // namespace xactsim::app

#include "xactsim/app/import/scripts/draft_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "xactsim/app/import/logs/log_faults.hpp"
#include "xactsim/app/scenario/scenario.hpp"
#include "xactsim/app/text/table.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/workload/simulate.hpp"

namespace xactsim::app::logs {
namespace {

constexpr double kTransactionsToCheck = 10'000;
constexpr double kStatementsToCheck = 40'000;
constexpr auto kPatience = std::chrono::seconds{60};
constexpr std::size_t kMostListedDoubts = 5;

class Deadline final : public workload::Monitor {
 public:
  bool goes_on(double /*share_done*/) override { return std::chrono::steady_clock::now() < end_; }

 private:
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + kPatience;
};

workload::Result run_briefly(const Draft& draft, const Traffic& traffic, const LoggedLoad& load, Deadline& deadline) {
  static const strategies::Registry registry = strategies::Registry::built_in();
  workload::Experiment experiment = make_scenario("the draft", draft.scenario, draft.files, registry).experiment;
  // Against a short log, a long run tells no more.
  const double transactions =
      std::max(20.0, std::min({kStatementsToCheck * load.transactions / static_cast<double>(traffic.statements),
                               10 * load.transactions, kTransactionsToCheck}));
  const bool has_long =
      std::ranges::any_of(experiment.groups, [](const workload::Group& group) { return group.name != "application"; });
  if (load.span_s > 0) {
    // Long transactions must have time to end.
    const double enough_s = std::min(transactions * load.span_s / load.transactions, 1e6);
    experiment.duration = sim::from_seconds(
        has_long ? std::clamp(sim::to_seconds(experiment.duration.value_or(sim::Duration{})), enough_s, 10 * enough_s)
                 : enough_s);
  } else {
    experiment.duration.reset();
    for (workload::Group& group : experiment.groups) {
      group.transactions = group.name == "application" ? std::llround(std::ceil(transactions / group.count)) : 1;
    }
  }
  experiment.sampling = workload::Sampling::kOff;
  experiment.monitor = &deadline;
  return workload::simulate(experiment);
}

class Comparison {
 public:
  Comparison(const Traffic& traffic, const LoggedLoad& load, const workload::Result& result)
      : traffic_{traffic}, load_{load}, result_{result} {}

  DraftCheck run() {
    for (const workload::GroupResult& group : result_.groups) {
      count(group);
    }
    const auto xids = static_cast<double>(result_.servers.front().stats.top_xids);
    add_rate();
    // A row lock or a function takes an xid too, which a log does not show.
    add_row("writing transactions", traffic_.writing_transactions, xids, false);
    add_row("writes", traffic_.writes, writes_, true);
    add_row("savepoints", traffic_.savepoints, savepoints_, true);
    add_errors();
    for (std::size_t at = 0; at < std::min(result_.doubts.size(), kMostListedDoubts); ++at) {
      check_.tables +=
          result_.doubts[at].find(".sql:") == std::string::npos ? "" : "  " + printable(result_.doubts[at]) + '\n';
    }
    check_.tables =
        text_table(rows_, "  ") + '\n' + script_table() +
        (check_.tables.empty() ? "" : "\nThe model had to guess, so runs are inconclusive:\n" + check_.tables);
    return std::move(check_);
  }

 private:
  void count(const workload::GroupResult& group) {
    passes_ += static_cast<double>(group.throughput.transactions + group.throughput.failed);
    errors_ += static_cast<double>(group.throughput.failed + group.caught_errors);
    for (const auto& [cause, number] : group.failures) {
      failures_[cause == "deadlock"        ? "40P01"
                : cause == "serialization" ? "40001"
                : cause == "lock_timeout"  ? "55P03"
                                           : cause] += number;
    }
    for (const workload::ScriptResult& script : group.scripts) {
      scripts_[script.file] = &script.throughput;
      for (const workload::StatementResult& statement : script.statements) {
        for (const LoggedStatement& one : split_statements(statement.text, {})) {
          writes_ += one.writes ? static_cast<double>(statement.calls) : 0;
          savepoints_ += one.role == LoggedStatement::Role::kSavepoint ? static_cast<double>(statement.calls) : 0;
        }
      }
    }
  }

  /// A second, or for a log without times, a transaction.
  Row row_of(const std::string& name, double logged, double simulated) const {
    const auto figure = [](double value) {
      return fmt::format("{:.{}f}", value, value >= 100 || value == 0 ? 0 : value >= 10 ? 1 : 2);
    };
    const bool timed = load_.span_s > 0;
    return {name, figure(logged / (timed ? load_.span_s : load_.transactions)),
            figure(simulated / std::max(timed ? result_.measured_s : passes_, 1e-9))};
  }

  void judge(Row row, bool is_off) {
    if (is_off) {
      check_.doubts.push_back(
          fmt::format("the log has {} {} {}, and the draft {}", row[1], row[0], rows_[0][0], row[2]));
    }
    row.emplace_back(is_off ? "off" : "");
    rows_.push_back(std::move(row));
  }

  void add_rate() {
    rows_.push_back({load_.span_s > 0 ? "a second" : "a transaction", "log", "draft", ""});
    const double expected = load_.span_s > 0 ? load_.transactions * result_.measured_s / load_.span_s : passes_;
    judge(row_of("transactions", load_.transactions, passes_),
          std::abs(passes_ - expected) > 0.1 * expected + 4 * std::sqrt(expected));
  }

  /// What the simulation's passes would have held if they were the log's, and how far chance may move that.
  std::pair<double, double> expectation(const Occurrences& logged) const {
    const double scale = passes_ / load_.transactions;
    const double variance = std::max(0.0, logged.squares - logged.total * logged.total / load_.transactions);
    return {logged.total * scale, 0.1 * logged.total * scale + 4 * std::sqrt(variance * scale) + 1};
  }

  void add_row(const std::string& name, const Occurrences& logged, double simulated, bool bounded_above) {
    const auto [expected, tolerance] = expectation(logged);
    judge(row_of(name, logged.total, simulated),
          simulated < expected - tolerance || (bounded_above && simulated > expected + tolerance));
  }

  /// How often transactions meet depends on the machine, so such errors are judged only if they are many.
  void add_errors() {
    const auto [expected, tolerance] = expectation(traffic_.errors);
    const bool contended = load_.contention_errors > 0 || std::ranges::any_of(traffic_.sqlstates, comes_of_contention);
    judge(row_of("errors", traffic_.errors.total, errors_),
          std::abs(errors_ - expected) > tolerance + (contended ? 0.05 : 0.002) * passes_);
    for (const auto& [sqlstate, number] : failures_) {
      const bool could_be_chance = comes_of_contention(sqlstate) &&
                                   static_cast<double>(number) < 3 * std::max(1.0, passes_ / load_.transactions);
      if (!traffic_.sqlstates.contains(sqlstate) && !could_be_chance) {
        check_.doubts.push_back(fmt::format(
            "{} of the draft's {:.0f} transactions fail with {}, which the log never has", number, passes_, sqlstate));
      }
    }
  }

  std::string script_table() const {
    std::vector<Row> rows{{"script", "share in log", "in draft", "ms in log", "in draft"}};
    for (const LoggedScript& script : load_.scripts) {
      const workload::Throughput& done = *scripts_.at(script.file);
      rows.push_back(
          {script.file, fmt::format("{:.1f}%", 100 * static_cast<double>(script.transactions) / load_.transactions),
           fmt::format("{:.1f}%", 100 * static_cast<double>(done.transactions + done.failed) / std::max(passes_, 1.0)),
           fmt::format("{:.2f}", 1000 * script.mean_s),
           done.latency_ms ? fmt::format("{:.2f}", done.latency_ms->mean) : "-"});
    }
    return text_table(rows, "  ");
  }

  const Traffic& traffic_;
  const LoggedLoad& load_;
  const workload::Result& result_;
  DraftCheck check_;
  std::vector<Row> rows_;
  std::map<std::string, const workload::Throughput*> scripts_;
  std::map<std::string, std::int64_t> failures_;
  double passes_ = 0;
  double writes_ = 0;
  double savepoints_ = 0;
  double errors_ = 0;
};

}  // namespace

DraftCheck check_draft(const Draft& draft, const Traffic& traffic, const LoggedLoad& load) {
  constexpr const char* kTooSlow = "the draft could not be checked, as a minute was too short to simulate it";
  Deadline deadline;
  try {
    const workload::Result result = run_briefly(draft, traffic, load, deadline);
    return result.partial ? DraftCheck{"", {kTooSlow}} : Comparison{traffic, load, result}.run();
  } catch (const workload::Interrupted&) {
    return {"", {kTooSlow}};
  } catch (const sim::InputError& error) {
    return {"", {std::string{"the draft does not run: "} + error.what()}};
  }
}

}  // namespace xactsim::app::logs

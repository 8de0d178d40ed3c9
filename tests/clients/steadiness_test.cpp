#include <doctest/doctest.h>

#include <cmath>

#include "clients/experiments.hpp"
#include "xactsim/sim/random.hpp"
#include "xactsim/tally/trend.hpp"

namespace xactsim::workload::testing {
namespace {

using doctest::Approx;

Result until_steady(std::vector<Group> groups, double most_steps = 2e6) {
  Experiment experiment = experiment_of(std::move(groups));
  experiment.finds_duration = true;
  experiment.most_steps = most_steps;
  return simulate(experiment);
}

/// Poisson arrivals at `servers` clients, each of which takes an exponential time with a mean of 100 ms.
Group queue_of(double rate, int servers = 1) {
  Group group = group_of("queue", "\\set us -100000 * ln(random(1, 1000000000) / 1000000000.0)\n\\sleep :us us");
  group.rate = rate;
  group.count = servers;
  return group;
}

/// The share of 2,000 series with a noise of 1 for which `test` holds.
double share_of_series(const std::function<double(double)>& level, const std::function<bool(tally::Trend)>& test) {
  sim::Random random{1};
  int holds = 0;
  for (int series = 0; series < 2000; ++series) {
    std::vector<double> batches;
    for (std::size_t batch = 0; batch < tally::kBatches; ++batch) {
      batches.push_back(level(static_cast<double>(batch)) + random.normal());
    }
    holds += test(tally::trend_of(batches)) ? 1 : 0;
  }
  return holds / 2000.0;
}

TEST_CASE("noise is seldom taken for a trend, and its margin holds the true mean") {
  const auto flat = [](double) { return 100.0; };
  CHECK(share_of_series(flat, [](tally::Trend trend) { return trend.is_certain; }) < 0.02);
  CHECK(share_of_series(flat, [](tally::Trend trend) { return std::abs(trend.mean() - 100) < trend.margin; }) ==
        Approx(0.95).epsilon(0.01));
}

TEST_CASE("a slope goes on, and a start-up that has died away does not") {
  CHECK(share_of_series([](double batch) { return 100 - batch; }, &tally::Trend::goes_on) > 0.95);
  const auto start_up = [](double batch) { return batch == 0 ? 120.0 : 100.0; };
  CHECK(share_of_series(start_up, &tally::Trend::is_certain) > 0.99);
  CHECK(share_of_series(start_up, &tally::Trend::goes_on) < 0.1);
}

TEST_CASE("a run that finds its own length gives the known times of M/M/1 and M/M/2 queues") {
  // 1 / (mu - lambda), and 1 / (mu (1 - rho^2)). At these rates an hour holds enough transactions.
  for (const auto& [queue, expected_ms] : {std::pair{queue_of(3), 1000 / 7.0}, std::pair{queue_of(5), 200.0},
                                           std::pair{queue_of(12, 2), 100 / (1 - 0.36)}}) {
    const Result result = until_steady({queue});
    CHECK(result.steady);
    CHECK(4 * result.warmup_s >= result.measured_s);
    CHECK(result.groups[0].throughput.latency_ms.value().mean == Approx(expected_ms).epsilon(0.07).scale(0));
  }
}

TEST_CASE("a queue that gets more than it can serve never settles, and is reported with its trend") {
  const Result result = until_steady({queue_of(12)});
  CHECK_FALSE(result.steady);
  const Drift drift = result.groups[0].drift.value();
  CHECK(drift.figure == Drift::Figure::latency_ms);
  // What ends at time t was due at t / 1.2.
  CHECK(drift.second_half - drift.first_half == Approx(1000 * result.measured_s / 2 / 6).epsilon(0.2));
  CHECK(has_text(result.doubts.at(0), "still slowing"));
}

TEST_CASE("a start-up is dropped however long it takes, and the budget ends a run that has none") {
  for (const int slow_passes : {2'000, 20'000}) {
    Group group = group_of("app", "\\set n :n + 1\n\\set us 1000 + 1000 * exp(-1.0 * :n / :slow)\n\\sleep :us us");
    group.parameters = {{"n", "0"}, {"slow", std::to_string(slow_passes)}};
    const Result result = until_steady({group}, 1e7);
    CHECK(result.steady);
    CHECK(result.groups[0].throughput.tps == Approx(1000).epsilon(0.02));
  }
  Group slowing = group_of("app", "\\set n :n + 1\n\\set us 100 + :n / 100\n\\sleep :us us");
  slowing.parameters = {{"n", "0"}};
  const Result result = until_steady({slowing}, 2e5);
  CHECK_FALSE(result.steady);
  CHECK(result.events < 2e5);
}

TEST_CASE("sleepers are spread out, and the run ends before the transaction that it is beside") {
  Group sleepers = group_of("app", "SELECT 1;\n\\sleep 1 s");
  sleepers.count = 200;
  sleepers.after = "holder";
  const Result result =
      until_steady({group_of("holder", "BEGIN; SELECT txid_current();\n\\sleep 20 s\nCOMMIT;"), sleepers});
  CHECK(result.steady);
  CHECK(result.warmup_s + result.measured_s < 20);
  for (const Interval& interval : result.timeline) {
    CHECK(interval.groups[1].tps == Approx(200).epsilon(0.2));
  }
}

TEST_CASE("a group that stops or finishes can't be measured by a run that finds its own length") {
  Group stops = group_of("app", kRead);
  stops.stop = 1s;
  Experiment experiment = experiment_of({stops});
  experiment.finds_duration = true;
  CHECK(has_text(refusal_of(experiment), "clients.app.stop"));
  CHECK(warns_of(until_steady({group_of("app", kRead), group_of("batch", kRead, 10)}), "batch had done"));
  CHECK(until_steady({group_of("batch", kRead, 1000)}).groups[0].throughput.transactions == 1000);
}

}  // namespace
}  // namespace xactsim::workload::testing

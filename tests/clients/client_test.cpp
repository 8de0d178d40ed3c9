#include <doctest/doctest.h>

#include "clients/experiments.hpp"
#include "xactsim/tally/histogram.hpp"

namespace xactsim::workload::testing {
namespace {

using doctest::Approx;

GroupResult run_alone(const Group& group, std::optional<sim::Duration> duration = {}) {
  return simulate(experiment_of({group}, duration)).groups.front();
}

/// Runs `group` once the holder has row 1.
GroupResult run_behind_holder(Group group) {
  group.after = "holder";
  return simulate(experiment_of({row_holder(), group})).groups.back();
}

std::int64_t subxids_of(const Group& group) { return simulate(experiment_of({group})).servers.front().stats.subxids; }

TEST_CASE("a histogram's percentiles are within half a percent, and its mean and maximum exact") {
  tally::Histogram histogram;
  for (int ms = 1000; ms >= 1; --ms) {
    histogram.add(std::chrono::milliseconds{ms});
  }
  const LatencyMs latency = *histogram.summary();
  CHECK(latency.p50 == Approx(500).epsilon(0.005));
  CHECK(latency.p99 == Approx(990).epsilon(0.005));
  CHECK(latency.mean == 500.5);
  CHECK(latency.max == 1000);
}

TEST_CASE("each client does its transactions, and a sleep counts in their latency") {
  Group group = group_of("app", "BEGIN; SELECT txid_current(); \\sleep 10 ms\nCOMMIT;", 5);
  group.count = 3;
  const Result result = simulate(experiment_of({group}));
  CHECK(result.groups[0].throughput.transactions == 15);
  CHECK(result.servers[0].stats.top_xids == 15);
  CHECK(result.groups[0].throughput.latency_ms->mean == Approx(10).epsilon(0.02));
  CHECK(result.measured_s == Approx(0.05).epsilon(0.002));
}

TEST_CASE("scripts are chosen in proportion to their weights, and one of weight zero never") {
  Group group = group_of("app", kRead, 4000);
  group.scripts.push_back({{"never.sql", kRead}, 0});
  group.scripts.push_back({{"often.sql", kRead}, 3});
  const GroupResult result = run_alone(group);
  CHECK(result.scripts[1].throughput.transactions == 0);
  CHECK(result.scripts[2].throughput.transactions == Approx(3000).epsilon(0.04));
}

TEST_CASE("one client with a rate lags as an M/D/1 queue waits") {
  Group group = group_of("app", "\\sleep 1 ms");
  group.rate = 500;
  const GroupResult result = run_alone(group, 200s);
  CHECK(result.throughput.tps == Approx(500).epsilon(0.02));
  // At a load of a half, the mean wait is half the service time.
  CHECK(result.schedule_lag_ms->mean == Approx(0.5).epsilon(0.03));
  CHECK(result.throughput.latency_ms->mean == Approx(1.5).epsilon(0.02));
}

TEST_CASE("past the latency limit, transactions are skipped instead of piling up") {
  Group group = group_of("app", "\\sleep 1 ms");
  group.rate = 4000;
  group.latency_limit = 5ms;
  const GroupResult result = run_alone(group, 2s);
  CHECK(result.throughput.transactions == Approx(2000).epsilon(0.01));
  CHECK(result.skipped == Approx(6000).epsilon(0.05));
  CHECK(result.late > 0);
  CHECK(result.throughput.latency_ms->max < 6.01);
}

TEST_CASE("think time lowers the throughput and stays out of the latency") {
  Group group = group_of("app", "\\sleep 1 ms");
  group.count = 10;
  group.think = 9ms;
  const GroupResult result = run_alone(group, 9s);
  CHECK(result.throughput.tps == Approx(1000).epsilon(0.03));
  CHECK(result.throughput.latency_ms->max == Approx(1).epsilon(0.01));
}

TEST_CASE("clients queue for a pool's connections in turn") {
  Group group = group_of("app", "\\sleep 1 ms");
  group.count = 20;
  group.pool = 2;
  const GroupResult result = run_alone(group, 1s);
  CHECK(result.throughput.tps == Approx(2000).epsilon(0.01));
  CHECK(result.throughput.latency_ms->max == Approx(10).epsilon(0.01));
  CHECK(result.pool_wait_ms->p50 == Approx(9).epsilon(0.01));
}

TEST_CASE("each command costs a round trip, and a whole pipeline one") {
  const std::string three = std::string{kRead} + kRead + kRead;
  Group group = group_of("app", three, 10);
  group.protocol = Protocol::kPrepared;
  group.round_trip = 10ms;
  CHECK(run_alone(group).throughput.latency_ms->mean == Approx(30).epsilon(0.01));
  group.scripts[0].source.text = "\\startpipeline\n" + three + "\\endpipeline";
  CHECK(run_alone(group).throughput.latency_ms->mean == Approx(10).epsilon(0.01));
  group.protocol = Protocol::kSimple;
  CHECK(has_text(refusal_of(experiment_of({group})), "app.sql:1: a pipeline cannot use the simple protocol"));
}

TEST_CASE("gset and aset store columns, and a gset with no row aborts its client") {
  const std::string none = "SELECT aid FROM pgbench_accounts WHERE aid = 0";
  const Group stores = group_of(
      "app", "SELECT 3 AS a \\gset p_\nSELECT 4 AS b \\; " + none + " \\aset\n\\set n :p_a + :b\n\\sleep :n s", 1);
  CHECK(run_alone(stores).throughput.latency_ms->mean == Approx(7000).epsilon(0.001));
  const Result aborted = simulate(experiment_of({group_of("app", none + " \\gset", 5)}));
  CHECK(aborted.groups[0].aborted_clients == 1);
  CHECK(warns_of(aborted, "app.sql:1: \\gset expected one row, got 0"));
}

TEST_CASE("serialization failures are counted, and retried only if more tries are allowed") {
  Group group = group_of("app", std::string{"BEGIN ISOLATION LEVEL REPEATABLE READ;"} + kUpdateRowOne + "COMMIT;", 50);
  group.count = 4;
  const GroupResult once = run_alone(group);
  CHECK(once.throughput.failed > 0);
  CHECK(once.failures.at("serialization") + once.throughput.transactions == 200);
  CHECK(once.retries == 0);
  group.max_tries = 1000;
  const GroupResult retried = run_alone(group);
  CHECK(retried.throughput.transactions == 200);
  CHECK(retried.retries >= retried.retried);
  CHECK(retried.retried > 0);
}

TEST_CASE("each timeout fails the transaction under its own cause") {
  Group group = group_of("app", kUpdateRowOne, 3);
  group.timeouts = {.lock = 5ms};
  CHECK(run_behind_holder(group).failures.at("lock_timeout") == 3);
  group.timeouts = {.statement = 5ms};
  CHECK(run_behind_holder(group).failures.at("statement_timeout") == 3);
  group = group_of("app", "\\sleep 1 s\nBEGIN;\n\\sleep 1 s\nCOMMIT;", 3);
  group.timeouts = {.idle_in_transaction = 500ms};
  const Result idle = simulate(experiment_of({group}));
  CHECK(idle.groups[0].failures.at("idle_in_transaction_timeout") == 3);
  CHECK(idle.measured_s == Approx(4.5).epsilon(0.001));
}

TEST_CASE("autosave gives each writing statement of a block a subxid, released or not") {
  Group group =
      group_of("app", std::string{"BEGIN;\n\\repeat 5\n"} + kUpdateRowOne + "\\endrepeat\nCOMMIT;" + kUpdateRowOne, 1);
  CHECK(subxids_of(group) == 0);
  group.autosave = Autosave::kAlways;
  CHECK(subxids_of(group) == 5);
  group.cleanup_savepoints = true;
  CHECK(subxids_of(group) == 5);
}

TEST_CASE("the statement that overflows the cache is found, and committing every N or dropping savepoints avoids it") {
  Group group = group_of("app",
                         std::string{"BEGIN;\n\\repeat 70\nSAVEPOINT s;\n"} + kUpdateRowOne +
                             "\\endrepeat\n\\repeat 70\nRELEASE s;\n\\endrepeat\nCOMMIT;",
                         1);
  const ScriptResult script = run_alone(group).scripts.front();
  CHECK(script.subxids.peak_cached == 70);
  CHECK(script.statements.at(script.subxids.overflowed_at.value()).line == 4);
  group.commit_every = 30;
  const Result split = simulate(experiment_of({group}));
  CHECK(split.groups[0].throughput.transactions == 1);
  CHECK(split.groups[0].scripts[0].subxids.peak_cached == 30);
  CHECK(split.servers[0].stats.top_xids == 3);
  group.drop_savepoints = true;
  CHECK(subxids_of(group) == 0);
}

TEST_CASE("a script that can never get anywhere is diagnosed") {
  CHECK(has_text(refusal_of(experiment_of({group_of("app", "\\repeat 999\n\\set x 1\n\\endrepeat")}, 1s)),
                 "without simulated time passing"));
  CHECK(has_text(refusal_of(experiment_of({group_of("app", "BEGIN;")}, 1s)),
                 "app.sql:1: the script ends within a transaction block"));
}

}  // namespace
}  // namespace xactsim::workload::testing

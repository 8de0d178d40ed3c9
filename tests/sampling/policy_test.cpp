#include "xactsim/sampling/policy.hpp"

#include <doctest/doctest.h>

#include <functional>

namespace xactsim::sampling {
namespace {

using namespace std::chrono_literals;
using Kind = Obstacle::Kind;

struct FakeWrites : Writes {
  std::optional<Obstacle> obstacle() const override { return in_the_way; }
  bool has_skipped() const override { return skipped; }
  void learn_from(const tally::Span& /*window*/, std::span<const Load> /*loads*/) override {}
  double needed_tps(std::size_t /*group*/) const override { return 0; }

  std::optional<Obstacle> in_the_way;
  bool skipped = false;
};

Group busy_group(bool writes, std::vector<std::int64_t> weights = {1}) {
  return {.name = "app", .weights = std::move(weights), .clients = 10, .connections = 10, .writes = writes};
}

/// One saturated group, whose transactions take 100 us and all run its first script, under a policy.
class Run {
 public:
  explicit Run(const Group& group, sim::Duration total = 60s, const Constraints& constraints = {})
      : groups{group}, policy{{total, total / 100, total / 500}, groups, writes, constraints}, total_{total} {}

  /// Takes steps until `moment`, or until the policy asks for a restart.
  void go_to(sim::Duration moment) {
    while (now_ < moment && !policy.restart()) {
      policy.observe(now_);
      const Step step = policy.next_step(total_ - now_);
      REQUIRE(step.length > sim::Duration::zero());
      REQUIRE(step.first_gap + step.warm_up + step.window <= step.length);
      const bool has_window = step.window > sim::Duration::zero();
      policy.note_detail(span_of(has_window ? step.window : step.length));
      if (has_window) {
        writes.skipped = writes.skipped || (groups[0].writes && policy.pacings().front().parked);
        policy.note_sampled(span_of(step.window), step);
        ++windows;
      }
      detailed += has_window ? step.warm_up + step.window : step.length;
      now_ += step.length;
    }
    REQUIRE(now_ <= total_);
  }

  std::vector<Group> groups;
  FakeWrites writes;
  Policy policy;
  std::function<void(tally::GroupTally&)> alter = [](tally::GroupTally&) {};
  int windows = 0;
  sim::Duration detailed{};

 private:
  tally::Span span_of(sim::Duration length) const {
    tally::GroupTally done{groups[0].weights.size()};
    done.busy_s = sim::to_seconds(length) * groups[0].clients;
    done.scripts[0].transactions = done.busy_s / 100e-6;
    done.longest = 100us;
    alter(done);
    return {.length = length, .groups = {done}, .steps = 20 * done.ended()};
  }

  sim::Duration total_;
  sim::Duration now_{};
};

void fail_one(tally::GroupTally& done) { done.failures["deadlock"] = 1; }

TEST_CASE("a long, even load of readers is parked between windows, after a pilot") {
  Run run{busy_group(false)};
  run.go_to(250ms);
  CHECK(run.windows == 0);
  run.go_to(60s);
  CHECK(run.windows == 100);
  CHECK(run.detailed < 1500ms);
  CHECK(run.policy.pacings().front().parked);
  CHECK(sim::to_seconds(run.policy.pacings().front().pace) == doctest::Approx(100e-6).scale(0));
  CHECK(run.policy.loads().front().tps == doctest::Approx(100'000));
  CHECK_FALSE(run.policy.restart());
}

TEST_CASE("a run that is cheap in full detail is not sampled, and has no obstacle to tell of") {
  Run run{busy_group(false), 5s};
  run.go_to(5s);
  CHECK(run.detailed == 5s);
  CHECK(run.policy.why_not_sampled().empty());
}

TEST_CASE("a script that the pilot has not seen keeps the run in full detail") {
  Run run{busy_group(false, {999'999, 1})};
  run.go_to(60s);
  CHECK(run.windows == 0);
  CHECK(run.policy.why_not_sampled() == Obstacle{Kind::rare_script, "app"}.text());
}

TEST_CASE("a failure ends sampling, and restarts the run only if time has been skipped") {
  Run early{busy_group(false)};
  early.alter = fail_one;
  early.go_to(60s);
  CHECK(early.windows == 0);
  CHECK_FALSE(early.policy.restart());

  Run late{busy_group(false)};
  late.go_to(10s);
  late.alter = fail_one;
  late.go_to(60s);
  const Constraints constraints = late.policy.restart().value();
  CHECK(constraints.refusal.value().kind == Kind::failures);

  Run again{busy_group(false), 60s, constraints};
  again.go_to(60s);
  CHECK(again.detailed == 60s);
}

TEST_CASE("a transaction that outlasts its window restarts the run with windows that hold it") {
  Run run{busy_group(false)};
  run.go_to(10s);
  run.alter = [](tally::GroupTally& done) { done.longest = 50ms; };
  run.go_to(60s);
  const Constraints constraints = run.policy.restart().value();
  CHECK(constraints.least_window == 200ms);
  CHECK_FALSE(constraints.refusal);

  Run again{busy_group(false), 60s, constraints};
  again.alter = run.alter;
  again.go_to(60s);
  CHECK(again.windows > 0);
  CHECK_FALSE(again.policy.restart());
}

TEST_CASE("an obstacle to skipping writes may pass") {
  Run run{busy_group(true)};
  run.writes.in_the_way = {Kind::standby};
  run.go_to(10s);
  CHECK_FALSE(run.writes.skipped);
  run.writes.in_the_way.reset();
  run.go_to(60s);
  CHECK(run.writes.skipped);
  CHECK_FALSE(run.policy.restart());
}

TEST_CASE("writers are parked unless something is in the way, which restarts the run if it comes late") {
  Run run{busy_group(true)};
  run.go_to(10s);
  REQUIRE(run.writes.skipped);
  run.writes.in_the_way = {Kind::old_xids};
  run.go_to(60s);
  CHECK(run.policy.restart().value().writes_refusal.value().kind == Kind::old_xids);

  Run again{busy_group(true), 60s, *run.policy.restart()};
  again.go_to(60s);
  CHECK_FALSE(again.writes.skipped);
  CHECK(again.policy.why_not_sampled() == Obstacle{Kind::old_xids}.text());
}

TEST_CASE("after a change of load there is a pilot again") {
  Run run{busy_group(false)};
  run.go_to(10s);
  const sim::Duration before = run.detailed;
  run.policy.note_change();
  run.go_to(11s);
  CHECK(run.detailed - before >= 250ms);
}

TEST_CASE("a group that sleeps or has a hazard is never parked, and its statements are stretched to their time") {
  tally::GroupTally lately{1};
  lately.scripts[0].transactions = 2000;
  lately.statements = 4000;
  lately.own_s = 0.26;
  lately.busy_s = 4;
  for (const bool sleeps : {true, false}) {
    Group group = busy_group(true);
    group.sleeps = sleeps;
    const Load load = next_load(
        group, {}, {.tally = lately, .lately = lately, .length = 460ms, .skips_writes = true, .has_hazard = !sleeps});
    CHECK_FALSE(load.pacing.parked);
    CHECK(sim::to_seconds(load.pacing.statement_time.value()) == doctest::Approx(65e-6).scale(0));
  }
}

TEST_CASE("busy clients that may deadlock are not sampled, though no window has seen one") {
  Group group = busy_group(true);
  group.conduct = {.locked = {"account"}, .lock_orders = {{"account", "account"}}};
  Run run{group};
  run.go_to(60s);
  CHECK(run.detailed == 60s);
  CHECK(run.policy.why_not_sampled() == Obstacle{Kind::deadlocks, "app"}.text());
}

TEST_CASE("a time limit ends sampling only if transactions come near it") {
  for (const sim::Duration limit : {sim::Duration{500us}, sim::Duration{30s}}) {
    Group group = busy_group(false);
    group.conduct.time_limit = limit;
    Run run{group};
    run.go_to(60s);
    CHECK((run.windows > 0) == (limit == 30s));
  }
}

TEST_CASE("a window is averaged with those before it only if chance explains the difference") {
  tally::GroupTally done{1};
  done.busy_s = 10;
  const auto tps_after = [&](double count) {
    done.scripts[0].transactions = count;
    return next_load(busy_group(false), {.tps = 10'000},
                     {.tally = done, .lately = done, .length = 1s, .follows_on = true})
        .tps;
  };
  CHECK(tps_after(10'100) == doctest::Approx(10'030));
  CHECK(tps_after(12'000) == 12'000);
}

}  // namespace
}  // namespace xactsim::sampling

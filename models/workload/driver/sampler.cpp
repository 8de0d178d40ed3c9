#include "xactsim/workload/driver/sampler.hpp"

#include <algorithm>

#include "xactsim/sampling/estimate.hpp"
#include "xactsim/workload/clients/conduct.hpp"

namespace xactsim::workload {
namespace {

/// Vacuum learns of skipped writes this many times in each of its naps.
constexpr int kNotesInNaptime = 4;
/// In a larger group, sleepers are a steady load and not events.
constexpr std::size_t kMostHolders = 8;

void bring_up_to_date(sampling::Group& sampled, const ClientGroup& group) {
  sampled.connections = group.connections().size();
  sampled.is_running = group.launched() && !group.done();
  sampled.rarest_calls = std::numeric_limits<std::int64_t>::max();
  for (const auto& [script, command] : sampled.conduct.conditional_commands) {
    sampled.rarest_calls = std::min(sampled.rarest_calls, group.scripts()[script].statements[command].calls);
  }
  sampled.has_overflowed = std::ranges::any_of(group.scripts(), [](const ScriptResult& script) {
    return script.subxids.overflowed_at || script.subxids.reported_at;
  });
}

std::vector<sampling::Group> sampled_groups(Testbed& testbed) {
  std::vector<sampling::Group> groups;
  for (const ClientGroup& group : testbed.groups()) {
    const Group& config = group.config();
    groups.push_back({.name = config.name,
                      .server = static_cast<std::size_t>(config.server),
                      .clients = config.count,
                      .rate = config.rate,
                      .think = config.think,
                      .writes = group.plan().writes,
                      .sleeps = group.plan().sleeps || config.age > sim::Duration::zero(),
                      .counts_transactions = config.transactions.has_value(),
                      .conduct = conduct_of(group.plan(), testbed.experiment().cluster)});
    for (const auto& script : config.scripts) {
      groups.back().weights.push_back(script.weight);
    }
    bring_up_to_date(groups.back(), group);
  }
  return groups;
}

sampling::StandbyUse standby_use(Testbed& testbed) {
  using enum sampling::StandbyUse;
  sampling::StandbyUse use = none;
  for (const ClientGroup& group : testbed.groups()) {
    if (group.config().server == Target::kStandby && !group.config().idle && !group.done()) {
      use = std::max(use, group.config().transactions == 1 && group.plan().sleeps ? holds_snapshots : queries);
    }
  }
  return use;
}

}  // namespace

Sampler::Sampler(Testbed& testbed, sampling::Job job, sampling::Constraints constraints)
    : testbed_{testbed},
      writes_{testbed.cluster(), testbed.database(), testbed.history()},
      groups_{sampled_groups(testbed)},
      policy_{job, groups_, writes_, std::move(constraints)},
      audit_{testbed.groups().size()},
      start_{testbed.now()},
      extrapolated_(testbed.groups().size()) {}

void Sampler::note_change() {
  policy_.note_change();
  audit_.note_change();
}

sim::Instant Sampler::next_wake_up() const {
  sim::Instant next = sim::Instant::never();
  for (const ClientGroup& group : testbed_.groups()) {
    if (!group.plan().sleeps || group.done() || group.connections().size() > kMostHolders) {
      continue;
    }
    for (const Connection& connection : group.connections()) {
      next = connection.holds_until > testbed_.now() ? std::min(next, connection.holds_until) : next;
    }
  }
  return next;
}

void Sampler::inform_policy() {
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    bring_up_to_date(groups_[index], testbed_.groups()[index]);
  }
  writes_.note_standby_use(standby_use(testbed_));
  policy_.observe(testbed_.now() - start_);
}

std::optional<Span> Sampler::advance(sim::Instant limit) {
  const sim::Instant wake_up = next_wake_up();
  inform_policy();
  const sampling::Step step = policy_.next_step(std::min(limit, wake_up) - testbed_.now());
  is_in_detail_ = step.window == sim::Duration::zero();
  Span span = is_in_detail_ ? run_in_detail(step.length) : run_sampled(step);
  is_in_detail_ = true;
  if (testbed_.now() == wake_up) {
    note_change();
  }
  return policy_.restart() ? std::nullopt : std::optional{std::move(span)};
}

Span Sampler::run(sim::Duration length) {
  testbed_.run_to(testbed_.now() + length);
  return testbed_.take_span();
}

Span Sampler::run_in_detail(sim::Duration length) {
  Span span = run(length);
  inform_policy();
  report_.detailed_s += sim::to_seconds(length);
  writes_.note_detail(span);
  audit_.add_detail(span);
  policy_.note_detail(span);
  return span;
}

Span Sampler::run_sampled(const sampling::Step& step) {
  const sim::Instant end = testbed_.now() + step.length;
  const std::vector<sampling::Pacing> pacings = policy_.pacings();
  Span whole = skip(step.first_gap, pacings);
  const Span warming = run(step.warm_up);
  writes_.note_detail(warming);
  whole += warming;
  const Span window = run_in_detail(step.window);
  whole += window;
  if (policy_.restart()) {
    return whole;
  }
  std::vector<sampling::Load> loads = policy_.loads();
  for (std::size_t index = 0; index < pacings.size(); ++index) {
    loads[index].pacing = pacings[index];
    extrapolated_[index] = extrapolated_[index] || pacings[index].parked;
  }
  whole += skip(end - testbed_.now(), policy_.pacings_after_window(pacings));
  policy_.note_sampled(whole, step);
  ++report_.windows;
  Span span = sampling::estimate_span(groups_, whole, window, loads, policy_.lately());
  audit_.add_estimate(whole, window, span, testbed_.now() - measured_from_, loads);
  return span;
}

Span Sampler::skip(sim::Duration length, const std::vector<sampling::Pacing>& pacings) {
  testbed_.cluster().set_fast_forward(true);
  std::vector<bool> parked_writers;
  for (std::size_t index = 0; index < pacings.size(); ++index) {
    testbed_.groups()[index].fast_forward(pacings[index]);
    parked_writers.push_back(pacings[index].parked && testbed_.groups()[index].plan().writes);
  }
  const bool parks_writers = std::ranges::count(parked_writers, true) > 0;
  const std::chrono::seconds naptime{testbed_.experiment().cluster.primary.settings.autovacuum_naptime_s};
  const sim::Duration slice =
      parks_writers ? std::max(sim::Duration{naptime} / kNotesInNaptime, length / 1000) : length;
  const sim::Instant end = testbed_.now() + length;
  Span whole;
  do {
    const Span span = run(std::min(end - testbed_.now(), slice));
    if (parks_writers) {
      writes_.note_skipped(span, parked_writers);
    }
    whole += span;
  } while (testbed_.now() < end);
  if (!parks_writers) {
    policy_.weigh_writes(whole);
  }
  testbed_.cluster().set_fast_forward(false);
  for (ClientGroup& group : testbed_.groups()) {
    group.resume_detail();
  }
  return whole;
}

void Sampler::start_measuring() {
  report_ = {};
  measured_from_ = testbed_.now();
  audit_ = sampling::Audit{extrapolated_.size()};
  extrapolated_.assign(extrapolated_.size(), false);
}

void Sampler::report(const Span& total, bool may_restart, Result& result) {
  if (report_.windows == 0) {
    result.why_not_sampled = policy_.why_not_sampled();
    return;
  }
  for (const std::string& warning : policy_.review(audit_, total, may_restart)) {
    result.warnings.push_back(warning);
    result.doubts.push_back(warning);
  }
  audit_.add_intervals(report_, total, result.timeline, writes_.has_skipped());
  for (std::size_t index = 0; index < extrapolated_.size(); ++index) {
    if (extrapolated_[index]) {
      report_.extrapolated_groups.push_back(groups_[index].name);
    }
  }
  result.sampling = report_;
}

}  // namespace xactsim::workload

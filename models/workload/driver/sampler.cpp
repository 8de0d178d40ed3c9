#include "xactsim/workload/driver/sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "xactsim/postgres/server.hpp"
#include "xactsim/workload/driver/estimate.hpp"

namespace xactsim::workload {
namespace {

using namespace std::chrono_literals;

/// A run of fewer steps takes a few seconds in full detail.
constexpr double kStepsWorthSkipping = 2e7;
constexpr sim::Duration kShortestWindow = 2ms;
/// A window lasts this many transactions of the slowest busy group, and its warm-up a quarter as long.
constexpr double kTransactionsPerWindow = 16;
/// It also lasts this many of the longest transaction, so that its warm-up covers that.
constexpr int kLongestPerWindow = 4;
constexpr sim::Duration kLongestHeld = 1h;
constexpr const char* kChangesOften = "its load changes too often";
constexpr const char* kOutlastsWindow = "some of its transactions outlast a window";
/// After each change nothing is skipped for this long, nor until each script of a parked group has run this often.
constexpr sim::Duration kPilot = 250ms;
constexpr double kLeastPasses = 30;
/// The others really run between windows, so skipping pays only if the parked groups are this much busier.
constexpr double kLeastParkedShare = 3;
/// These take a few minutes in full detail.
constexpr double kBearableSteps = 2e8;
constexpr int kDensityStep = 4;
constexpr int kPeriodInWindows = 90;
/// Where writes are skipped, the windows are this far apart at least, and further if they would take more steps.
constexpr double kLeastWindowsInWritersPeriod = 30;
constexpr double kStepsInWritersWindows = 1.5e7;
constexpr double kStepsInWindowsToAge = 1e6;
/// Writes of fewer steps are run for real.
constexpr double kStepsOfWritesWorthSkipping = 5e6;
/// Vacuum learns of skipped writes this many times in each of its naps.
constexpr int kNotesInNaptime = 4;
constexpr sim::Duration kShortestPeriod = 250ms;
/// Without this many transactions in a window, a group that is mostly idle is too thinly sampled to extrapolate.
constexpr double kLeastCountToPark = 100;
constexpr double kLeastCountToPace = 20;
/// A window moves the average by this share of its surprise, and the trend by the share that suits that.
constexpr double kWeightOfWindow = 0.3;
constexpr double kWeightInTrend = kWeightOfWindow * kWeightOfWindow / (2 - kWeightOfWindow);
/// As a share of the group's throughput.
constexpr double kMostTrickle = 0.06;
constexpr std::int64_t kLooksToCatchUp = 10;
constexpr sim::Duration kStallAfter = 50ms;
/// In a larger group, sleepers are a steady load and not events.
constexpr std::size_t kMostHolders = 8;

sim::Duration times(sim::Duration span, double factor) { return sim::from_seconds(sim::to_seconds(span) * factor); }

sim::Duration window_to_hold(sim::Duration longest) { return kLongestPerWindow * std::min(longest, kLongestHeld); }

GroupTally after_fading(const GroupTally& earlier, GroupTally latest) {
  constexpr double kRemembered = 200;
  const double weight = kRemembered / std::max(earlier.ended(), kRemembered);
  latest.add_counts(earlier, weight);
  latest.add_times(earlier, weight);
  return latest;
}

bool is_at_limit(const GroupTally& window, double connection_s) {
  constexpr double kNearlyAlways = 0.95;
  constexpr double kLongQueue = 10;
  const std::optional<LatencyMs> lag = window.schedule_lag.summary();
  return lag && (lag->mean / 1000 > kLongQueue * window.busy_s / window.ended() ||
                 (window.busy_s > kNearlyAlways * connection_s && window.ended() >= kLeastCountToPark));
}

}  // namespace

Sampler::Sampler(Testbed& testbed, sim::Duration total, sim::Duration least_period, sim::Duration stride,
                 Caution caution)
    : testbed_{testbed},
      total_{total},
      least_period_{least_period},
      stride_{stride},
      caution_{std::move(caution)},
      writes_{testbed},
      start_{testbed.now()},
      loads_(testbed.groups().size()),
      extrapolated_(testbed.groups().size()),
      audit_{testbed.groups().size()} {
  disturb();
}

void Sampler::disturb() {
  looks_ = 0;
  window_ = kShortestWindow;
  evidence_ = {};
  for (const ClientGroup& group : testbed_.groups()) {
    evidence_.passes.emplace_back(group.config().scripts.size());
    evidence_.lately.emplace_back(group.config().scripts.size());
  }
  audit_.disturb();
}

sim::Duration Sampler::period() const {
  if (skips_writes_) {
    const double budget = caution_.is_measured ? kStepsInWritersWindows : kStepsInWindowsToAge;
    // Fresh tables change fastest at first.
    const sim::Duration wanted = std::min(
        times(window_, std::min(steps_per_s_ * sim::to_seconds(total_) / budget, 1e5)), testbed_.now() - start_);
    return std::max(wanted, times(window_, kLeastWindowsInWritersPeriod)) / caution_.density;
  }
  return std::max({window_ * kPeriodInWindows, least_period_, kShortestPeriod}) / caution_.density;
}

bool Sampler::worth_skipping() const {
  // A group that counts its transactions is there for exact counts, unless it is a sleeper.
  const auto counts_exactly = [](const ClientGroup& group) {
    return group.launched() && !group.done() && group.config().transactions && !group.plan().sleeps;
  };
  return (skips_writes_ || !caution_.is_measured || steps_per_s_ * sim::to_seconds(total_) > kStepsWorthSkipping) &&
         std::none_of(testbed_.groups().begin(), testbed_.groups().end(), counts_exactly);
}

bool Sampler::skips_enough() const {
  double skipped_tps = 0;
  for (const Load& load : loads_) {
    skipped_tps += load.gait.parked ? load.tps - load.needed_tps : 0;
  }
  // Once writes have been skipped, stopping would make the real history, and each walk through it, much longer.
  return skipped_tps > (testbed_.primary().history.has_skipped() ? 0 : kLeastParkedShare * unparked_tps());
}

std::string Sampler::doubt() const {
  if (std::ranges::any_of(loads_, [](const Load& load) { return load.must_park && !load.gait.parked; })) {
    return kChangesOften;
  }
  if (!caution_.is_measured || !caution_.refusal.empty()) {
    return caution_.refusal;
  }
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    const Group& group = testbed_.groups()[index].config();
    for (std::size_t script = 0; loads_[index].gait.parked && script < group.scripts.size(); ++script) {
      if (group.scripts[script].weight > 0 && evidence_.passes[index][script] < kLeastPasses) {
        return fmt::format("a script of {} is too rare for windows to hold it", group.name);
      }
    }
  }
  if (!skips_enough()) {
    return std::ranges::any_of(loads_, &Load::stalled) ? kOutlastsWindow : why_writes_run();
  }
  return evidence_.detailed < kPilot ? kChangesOften : "";
}

std::string Sampler::why_writes_run() const {
  return !caution_.writes_refusal.empty()
             ? caution_.writes_refusal
             : "most of its transactions sleep, or change the size of a table that it depends on";
}

void Sampler::note_evidence(const Span& span, bool was_skipped) {
  evidence_.detailed += was_skipped ? sim::Duration::zero() : span.length;
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    const Group& group = testbed_.groups()[index].config();
    const GroupTally& tally = span.groups[index];
    // A group that counts its transactions is never paced or parked, and has no rate to get wrong.
    if (group.transactions || !caution_.is_measured) {
      continue;
    }
    evidence_.longest = std::max(evidence_.longest, tally.longest);
    for (std::size_t script = 0; !was_skipped && script < tally.scripts.size(); ++script) {
      evidence_.passes[index][script] += tally.scripts[script].transactions;
    }
    if (!was_skipped) {
      evidence_.lately[index] = after_fading(evidence_.lately[index], tally);
    }
    if (caution_.refusal.empty() && (!tally.failures.empty() || tally.retries + tally.skipped + tally.late > 0)) {
      caution_.refusal = fmt::format("transactions of {} fail or come late, which windows would miscount", group.name);
      if (has_skipped_) {
        throw Caution{caution_};
      }
    }
  }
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

Span Sampler::advance(sim::Instant limit) {
  const sim::Instant wake_up = next_wake_up();
  Span span = advance_by(std::min(limit, wake_up) - testbed_.now());
  if (testbed_.now() == wake_up) {
    disturb();
  }
  return span;
}

Span Sampler::advance_by(sim::Duration left) {
  if (looks_ == 0 || !worth_skipping()) {
    const sim::Duration stride = std::min(stride_, evidence_.detailed);
    const sim::Duration length = looks_ > 0 || skips_writes_ ? std::max(stride, window_) : 4 * window_;
    return run_in_detail(std::min(left, length));
  }
  // Its caller may refuse to go on once the paces are known.
  if (!caution_.is_measured && !has_settled()) {
    return run_in_detail(std::min(left, window_));
  }
  const sim::Duration length = left / ((left - sim::Duration{1}) / period() + 1);
  if (length < 3 * window_) {
    obstacles_[caution_.density > 1 ? "its throughput is too uneven" : kOutlastsWindow] += length;
    return run_in_detail(length);
  }
  if (const std::string cause = doubt(); !cause.empty()) {
    const sim::Duration look = std::min(left, std::max(window_, kPilot / 4));
    obstacles_[cause] += look;
    return run_in_detail(look);
  }
  const sim::Duration window = window_;
  is_in_detail_ = false;
  Span span = run_sampled(length);
  is_in_detail_ = true;
  if (evidence_.longest > 2 * window) {
    caution_.least_window = window_to_hold(evidence_.longest);
    caution_.refusal = evidence_.longest > kLongestHeld ? kOutlastsWindow : "";
    throw Caution{caution_};
  }
  return span;
}

Span Sampler::run_in_detail(sim::Duration length, sim::Duration stands_for) {
  testbed_.run_to(testbed_.now() + length);
  Span span = testbed_.take_span();
  report_.detailed_s += sim::to_seconds(length);
  note_evidence(span, false);
  writes_.note_detail(span);
  std::vector<GroupError::Reach> reaches;
  std::ranges::transform(loads_, std::back_inserter(reaches), [stands_for](const Load& load) {
    return GroupError::Reach{stands_for, load.gait.pace > sim::Duration::zero(), load.gait.parked && load.keeps_rate,
                             load.is_at_limit};
  });
  audit_.add_detail(span, testbed_.now() - reported_at_, reaches);
  if (length >= window_) {
    learn_from(span);
  }
  return span;
}

Span Sampler::run_sampled(sim::Duration length) {
  const sim::Instant end = testbed_.now() + length;
  const sim::Duration warm_up = window_ / 4;
  std::vector<Load> loads = loads_;
  // Stepping by the golden ratio keeps windows out of step with anything periodic, such as the WAL writer.
  phase_ = std::fmod(phase_ + std::numbers::phi, 1.0);
  Span whole = skip(times(length - warm_up - window_, 0.25 + phase_ / 2), loads);
  testbed_.run_to(testbed_.now() + warm_up);
  const Span warming = testbed_.take_span();
  writes_.note_detail(warming);
  whole += warming;
  const Span window = run_in_detail(window_, length - window_);
  whole += window;
  std::vector<std::optional<double>> parked_tps(loads.size());
  for (std::size_t index = 0; index < loads.size(); ++index) {
    if (loads_[index].gait.pace > sim::Duration::zero()) {
      loads[index].gait.pace = loads_[index].gait.pace;
    }
    loads[index].gait.trickle_tps = skips_writes_ ? loads_[index].gait.trickle_tps : loads[index].gait.trickle_tps;
    parked_tps[index] = loads[index].gait.parked ? std::optional{loads_[index].tps} : std::nullopt;
    extrapolated_[index] = extrapolated_[index] || loads[index].gait.parked;
  }
  whole += skip(end - testbed_.now(), loads);
  note_evidence(whole, true);
  ++report_.windows;
  Span span = estimate_span(testbed_.groups(), whole, window, parked_tps, evidence_.lately);
  audit_.add_estimate(whole, window, span);
  return span;
}

Span Sampler::skip(sim::Duration length, const std::vector<Load>& loads) {
  has_skipped_ = true;
  testbed_.cluster().set_fast_forward(true);
  std::vector<bool> parked_writers;
  for (std::size_t index = 0; index < loads.size(); ++index) {
    testbed_.groups()[index].fast_forward(loads[index].gait);
    parked_writers.push_back(loads[index].gait.parked && testbed_.groups()[index].plan().writes);
  }
  const bool parks_writers = std::ranges::count(parked_writers, true) > 0;
  const std::chrono::seconds naptime{testbed_.experiment().cluster.primary.settings.autovacuum_naptime_s};
  const sim::Duration slice =
      parks_writers ? std::max(sim::Duration{naptime} / kNotesInNaptime, length / 1000) : length;
  const sim::Instant end = testbed_.now() + length;
  Span whole;
  do {
    testbed_.run_to(std::min(end, testbed_.now() + slice));
    const Span span = testbed_.take_span();
    if (parks_writers) {
      writes_.note_skipped(span, parked_writers);
    }
    whole += span;
  } while (testbed_.now() < end);
  if (!parks_writers) {
    weigh_writes(whole);
  }
  testbed_.cluster().set_fast_forward(false);
  for (ClientGroup& group : testbed_.groups()) {
    group.resume_detail();
  }
  return whole;
}

Sampler::Load Sampler::load_of(std::size_t index, const Span& window) const {
  const ClientGroup& group = testbed_.groups()[index];
  const Load& before = loads_[index];
  const double length_s = sim::to_seconds(window.length);
  const double count = window.groups[index].ended();
  const double busy_s = window.groups[index].busy_s;
  const bool saturated = busy_s > length_s * static_cast<double>(group.connections().size()) / 2;
  Load load{.tps = count / length_s};
  // A window that is off the trend by no more than chance is averaged with those before it, by Holt's method.
  const double expected = before.tps * before.growth * length_s;
  if (looks_ > 1 && expected > 0 && std::abs(expected - count) < 3 * std::sqrt(count)) {
    load.tps = std::lerp(expected, count, kWeightOfWindow) / length_s;
    load.growth = before.growth * std::lerp(1, count / expected, kWeightInTrend);
  }
  const std::optional<double>& rate = group.config().rate;
  const bool may_park = !group.plan().sleeps && (!group.plan().writes || skips_writes_);
  // A writer that is too light for a window to measure would have to run all the time, so the window grows for it.
  const bool needs_longer_window = may_park && group.plan().writes && !saturated && group.launched() && !group.done() &&
                                   (rate || group.config().think > sim::Duration::zero());
  const sim::Duration least_window = needs_longer_window ? window_to_measure(group.config()) : sim::Duration::zero();
  load.window = least_window;
  load.must_park = least_window > sim::Duration::zero();
  // Sleeps are real in fast-forward, so a group that sleeps keeps its own pace.
  if (group.plan().sleeps || (!saturated && count < kLeastCountToPace)) {
    return load;
  }
  if (count == 0) {
    load.stalled = before.stalled || window.length >= kStallAfter;
    load.window = load.stalled ? sim::Duration::zero() : window.length;
    return load;
  }
  load.gait.pace = sim::from_seconds(busy_s / count);
  load.gait.parked = may_park && (group.plan().writes || group.config().think == sim::Duration::zero()) &&
                     load.gait.pace > sim::Duration::zero() && (saturated || count >= kLeastCountToPark);
  load.is_at_limit = is_at_limit(window.groups[index], length_s * static_cast<double>(group.connections().size()));
  load.keeps_rate = rate && !saturated && load.gait.parked;
  load.tps = load.keeps_rate ? *rate : load.tps;
  load.window = std::max(least_window, times(std::min<sim::Duration>(load.gait.pace, 1h), kTransactionsPerWindow));
  return load;
}

sim::Duration Sampler::window_to_measure(const Group& group) const {
  const double tps = group.rate.value_or(group.count / std::max(sim::to_seconds(group.think), 1e-9));
  // With a margin for chance. One that is far lighter than the other writers is cheaper to run.
  const double window_s = 1.5 * kLeastCountToPark / tps;
  return tps * kLeastWindowsInWritersPeriod > writers_tps() &&
                 window_s < sim::to_seconds(total_) / kLeastWindowsInWritersPeriod
             ? sim::from_seconds(window_s)
             : sim::Duration::zero();
}

double Sampler::writers_tps() const {
  double tps = 0;
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    tps += testbed_.groups()[index].plan().writes ? tps_of(index) : 0;
  }
  return tps;
}

void Sampler::weigh_writes(const Span& span) {
  double all = 0;
  double writes = 0;
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    all += span.groups[index].ended();
    writes += testbed_.groups()[index].plan().writes ? span.groups[index].ended() : 0;
  }
  if (writes >= kLeastCountToPace) {
    writers_steps_per_s_ = span.steps * writes / all / sim::to_seconds(span.length);
  }
}

void Sampler::decide_on_writes() {
  const double steps = writers_steps_per_s_ * sim::to_seconds(total_);
  const bool pays = steps > kStepsOfWritesWorthSkipping && (steps > kStepsWorthSkipping || worth_skipping());
  if (caution_.writes_refusal.empty() && (pays || skips_writes_)) {
    caution_.writes_refusal = writes_.obstacle();
    skips_writes_ = caution_.writes_refusal.empty();
    if (!skips_writes_ && testbed_.primary().history.has_skipped()) {
      throw Caution{caution_};
    }
  }
}

void Sampler::learn_from(const Span& window) {
  steps_per_s_ = window.steps / sim::to_seconds(window.length);
  weigh_writes(window);
  decide_on_writes();
  window_ = skips_writes_ ? kShortestWindow
                          : std::clamp(least_period_ / kPeriodInWindows, kShortestWindow, 4 * kShortestWindow);
  window_ = std::max({window_, caution_.least_window, window_to_hold(evidence_.longest)});
  bool saw_all = true;
  std::vector<double> tps;
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    const Load& load = loads_[index] = load_of(index, window);
    window_ = std::max(window_, load.window);
    saw_all = saw_all && (load.window == sim::Duration::zero() || load.tps > 0);
    tps.push_back(load.tps);
  }
  looks_ = saw_all ? looks_ + 1 : 0;
  writes_.learn_from(window, tps);
  set_trickles();
}

void Sampler::set_trickles() {
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    loads_[index].needed_tps = loads_[index].gait.parked ? writes_.needed_tps(index) : 0;
  }
  // Hint bits stay nearly as fresh as in full detail if there is a read for each write. Just after a change
  // there may be a backlog too, such as all the index entries that the end of a long transaction has left dead.
  const double wanted_tps =
      looks_ > kLooksToCatchUp || skips_writes_ ? unparked_tps() : std::numeric_limits<double>::infinity();
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    Load& load = loads_[index];
    load.gait.trickle_tps =
        testbed_.groups()[index].plan().writes ? load.needed_tps : std::min(wanted_tps, kMostTrickle * load.tps);
  }
}

std::string Sampler::obstacle() const {
  const auto longest = std::ranges::max_element(obstacles_, {}, [](const auto& obstacle) { return obstacle.second; });
  return longest == obstacles_.end() ? "" : caution_.refusal.empty() ? longest->first : caution_.refusal;
}

double Sampler::tps_of(std::size_t index) const {
  const ClientGroup& group = testbed_.groups()[index];
  const Load& load = loads_[index];
  // A window holds too few transactions of a light load to measure it, but then it keeps its rate.
  const bool is_light = group.config().rate && load.gait.pace == sim::Duration::zero() && !load.stalled;
  return !group.launched() || group.done() ? 0 : is_light ? *group.config().rate : load.tps;
}

double Sampler::unparked_tps() const {
  double tps = 0;
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    tps += loads_[index].gait.parked ? loads_[index].needed_tps : tps_of(index);
  }
  return tps;
}

std::optional<SamplingReport> Sampler::take_report() {
  SamplingReport report = std::exchange(report_, {});
  reported_at_ = testbed_.now();
  audit_ = SamplingAudit{loads_.size()};
  for (std::size_t index = 0; index < extrapolated_.size(); ++index) {
    if (extrapolated_[index]) {
      report.extrapolated_groups.push_back(testbed_.groups()[index].config().name);
      extrapolated_[index] = false;
    }
  }
  return report.windows > 0 ? std::optional{report} : std::nullopt;
}

void Sampler::check_backlog(std::size_t index, const Span& total, bool may_restart) {
  const double margin_ms = audit_.excess_latency_margin_ms(index, total);
  if (margin_ms == 0) {
    return;
  }
  const std::string cause =
      fmt::format("{} is close to the highest rate that it can keep", testbed_.groups()[index].config().name);
  const double steps = steps_per_s_ * sim::to_seconds(total_) +
                       kEventsPerVersion * static_cast<double>(total.servers.front().stats.versions_checked);
  if (may_restart && steps < kBearableSteps) {
    caution_.refusal = cause;
    throw Caution{caution_};
  }
  warnings_.push_back(fmt::format(
      "{}, so its sampled latencies may be off by {:.0f} ms; --no-sampling gives them exactly", cause, margin_ms));
}

std::optional<SamplingReport> Sampler::take_report(const Span& total, const std::vector<Interval>& timeline,
                                                   bool may_restart) {
  if (report_.windows > 0) {
    if (may_restart && audit_.needs_more_windows(total)) {
      caution_.density *= kDensityStep;
      throw Caution{caution_};
    }
    for (std::size_t index = 0; index < loads_.size(); ++index) {
      check_backlog(index, total, may_restart);
    }
    audit_.add_intervals(report_, total, timeline);
  }
  return take_report();
}

}  // namespace xactsim::workload

#include "xactsim/sampling/policy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace xactsim::sampling {
namespace {

using namespace std::chrono_literals;
using Kind = Obstacle::Kind;

/// A run of fewer steps takes a few seconds in full detail.
constexpr double kStepsWorthSkipping = 2e7;
constexpr sim::Duration kShortestWindow = 2ms;
/// A window lasts this many of the longest transaction, so that its warm-up covers that.
constexpr int kLongestPerWindow = 4;
constexpr sim::Duration kLongestHeld = 1h;
/// After each change nothing is skipped for this long, nor until each script of a parked group has run this often.
constexpr sim::Duration kPilot = 250ms;
/// No window can show that a transaction never takes this many times as long as the longest seen.
constexpr int kMarginToTimeLimit = 10;
/// The others really run between windows, so skipping pays only if the parked groups are this much busier.
constexpr double kLeastParkedShare = 3;
/// These take a few minutes in full detail.
constexpr double kBearableSteps = 2e8;
/// Fewer have too uncertain a scatter.
constexpr int kLeastWindows = 30;
constexpr int kDensityStep = 4;
constexpr int kPeriodInWindows = 90;
/// Where writes are skipped, the windows are this far apart at least, and further if they would take more steps.
constexpr double kLeastWindowsInWritersPeriod = 30;
constexpr double kStepsInWritersWindows = 1.5e7;
/// A lighter load gets this much full detail, but no fewer steps than these.
constexpr double kSecondsInWritersWindows = 5;
constexpr double kLeastStepsInWritersWindows = 2e6;
constexpr double kStepsInWindowsToAge = 1e6;
/// Writes of fewer steps are run for real.
constexpr double kStepsOfWritesWorthSkipping = 5e6;
constexpr double kStepsOfLargeTransaction = 2000;
constexpr sim::Duration kShortestPeriod = 250ms;
/// As a share of the group's throughput.
constexpr double kMostTrickle = 0.06;
constexpr std::int64_t kMeasurementsToCatchUp = 10;

sim::Duration window_to_hold(sim::Duration longest) { return kLongestPerWindow * std::min(longest, kLongestHeld); }

tally::GroupTally after_fading(const tally::GroupTally& earlier, tally::GroupTally latest) {
  constexpr double kRemembered = 200;
  const double weight = kRemembered / std::max(earlier.ended(), kRemembered);
  latest.add_counts(earlier, weight);
  latest.add_times(earlier, weight);
  return latest;
}

}  // namespace

Policy::Policy(Job job, std::span<const Group> groups, Writes& writes, Constraints constraints)
    : job_{job},
      groups_{groups},
      writes_{writes},
      constraints_{std::move(constraints)},
      loads_(groups_.size()),
      hazards_(groups_.size()),
      writes_obstacle_{constraints_.writes_refusal} {
  note_change();
}

void Policy::observe(sim::Duration elapsed) {
  elapsed_ = elapsed;
  if (job_.is_measured) {
    hazards_ = hazards_of(groups_);
  }
}

void Policy::note_change() {
  measurements_ = 0;
  window_ = kShortestWindow;
  evidence_ = {};
  for (const Group& group : groups_) {
    evidence_.passes.emplace_back(group.weights.size());
    evidence_.lately.emplace_back(group.weights.size());
  }
}

sim::Duration Policy::period() const {
  sim::Duration usual = std::max({window_ * kPeriodInWindows, job_.least_period, kShortestPeriod});
  // What they write before they are weighed is there for all later lookups to pass.
  if (!job_.is_measured && writers_steps_per_s_ == 0 && std::ranges::any_of(groups_, &Group::writes)) {
    usual = std::min(usual, std::max({elapsed_, 3 * window_, kShortestPeriod}));
  }
  if (skips_writes_) {
    const double budget = job_.is_measured ? std::clamp(kSecondsInWritersWindows * steps_per_s_,
                                                        kLeastStepsInWritersWindows, kStepsInWritersWindows)
                                           : kStepsInWindowsToAge;
    // Fresh tables change fastest at first.
    const sim::Duration wanted =
        std::min(times(window_, std::min(steps_per_s_ * sim::to_seconds(job_.total) / budget, 1e5)), elapsed_);
    usual = std::max(wanted, times(window_, kLeastWindowsInWritersPeriod));
  }
  return (job_.is_measured ? std::min(usual, job_.total / kLeastWindows) : usual) / constraints_.density;
}

bool Policy::worth_skipping() const {
  // A group that counts its transactions is there for exact counts, unless it is a sleeper.
  const auto counts_exactly = [](const Group& group) {
    return group.is_running && group.counts_transactions && !group.sleeps;
  };
  return (skips_writes_ || !job_.is_measured || steps_per_s_ * sim::to_seconds(job_.total) > kStepsWorthSkipping) &&
         std::ranges::none_of(groups_, counts_exactly);
}

bool Policy::skips_enough() const {
  double skipped_tps = 0;
  for (const Load& load : loads_) {
    skipped_tps += load.pacing.parked ? load.tps - load.needed_tps : 0;
  }
  // Once writes have been skipped, stopping would make the real history, and each walk through it, much longer.
  return skipped_tps > (writes_.has_skipped() ? 0 : kLeastParkedShare * unparked_tps());
}

std::optional<Obstacle> Policy::doubt() const {
  if (std::ranges::any_of(loads_, [](const Load& load) { return load.must_park && !load.pacing.parked; })) {
    return Obstacle{Kind::changes_often};
  }
  if (!job_.is_measured || constraints_.refusal) {
    return constraints_.refusal;
  }
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    const Group& group = groups_[index];
    // Stretching is too rough to give the throughput of clients that only wait for each other.
    if (hazards_[index] && !group.pauses() && group.connections > 1) {
      return hazards_[index];
    }
    for (std::size_t script = 0; loads_[index].pacing.parked && script < group.weights.size(); ++script) {
      if (group.weights[script] > 0 && evidence_.passes[index][script] < kLeastPasses) {
        return Obstacle{Kind::rare_script, group.name};
      }
    }
  }
  if (!skips_enough()) {
    return std::ranges::any_of(loads_, &Load::stalled) ? Obstacle{Kind::outlasts_window} : why_writes_run();
  }
  return evidence_.detailed < kPilot ? std::optional{Obstacle{Kind::changes_often}} : std::nullopt;
}

Obstacle Policy::why_writes_run() const {
  const auto hazard = std::ranges::find_if(hazards_, &std::optional<Obstacle>::has_value);
  return writes_obstacle_.value_or(hazard != hazards_.end() ? **hazard : Obstacle{Kind::writes_needed});
}

std::string Policy::why_not_sampled() const {
  if (time_held_.empty()) {
    return {};
  }
  const auto longest = std::ranges::max_element(time_held_, {}, [](const auto& held) { return held.second; });
  return constraints_.refusal ? constraints_.refusal->text() : longest->first;
}

Step Policy::held_in_detail(sim::Duration length, const Obstacle& obstacle) {
  time_held_[obstacle.text()] += length;
  return {length};
}

Step Policy::next_step(sim::Duration left) {
  if (measurements_ == 0 || !worth_skipping()) {
    const sim::Duration stride = std::min(job_.stride, evidence_.detailed);
    return {std::min(left, measurements_ > 0 || skips_writes_ ? std::max(stride, window_) : 4 * window_)};
  }
  // Its caller may refuse to go on once the paces are known.
  if (!job_.is_measured && !has_settled()) {
    return {std::min(left, window_)};
  }
  const sim::Duration length = left / ((left - sim::Duration{1}) / period() + 1);
  if (length < 3 * window_) {
    return held_in_detail(length, {constraints_.density > 1 ? Kind::uneven : Kind::outlasts_window});
  }
  if (const std::optional<Obstacle> obstacle = doubt()) {
    return held_in_detail(std::min(left, std::max(window_, kPilot / 4)), *obstacle);
  }
  has_skipped_ = true;
  // Stepping by the golden ratio keeps windows out of step with anything periodic, such as the WAL writer.
  phase_ = std::fmod(phase_ + std::numbers::phi, 1.0);
  const sim::Duration warm_up = window_ / kLongestPerWindow;
  return {length, window_, times(length - warm_up - window_, 0.25 + phase_ / 2), warm_up};
}

std::vector<Pacing> Policy::pacings() const {
  std::vector<Pacing> pacings;
  std::ranges::transform(loads_, std::back_inserter(pacings), &Load::pacing);
  return pacings;
}

std::vector<Pacing> Policy::pacings_after_window(std::vector<Pacing> before) const {
  for (std::size_t index = 0; index < before.size(); ++index) {
    const Pacing& latest = loads_[index].pacing;
    if (latest.pace > sim::Duration::zero()) {
      before[index].pace = latest.pace;
    }
    if (before[index].statement_time && latest.statement_time) {
      before[index].statement_time = latest.statement_time;
    }
    if (skips_writes_) {
      before[index].trickle_tps = latest.trickle_tps;
    }
  }
  return before;
}

std::optional<Obstacle> Policy::refusal_over(std::size_t index, const tally::GroupTally& done) const {
  const Group& group = groups_[index];
  // Between windows, a stretched group fails over locks as often as it would in full detail, but not over time.
  const auto is_over_time = [&](const auto& failure) {
    return group.server > 0 || (failure.first.ends_with("_timeout") && failure.first != "lock_timeout");
  };
  if (done.skipped + done.late > 0 || (is_stretched(index) ? std::ranges::any_of(done.failures, is_over_time)
                                                           : !done.failures.empty() || done.retries > 0)) {
    return Obstacle{Kind::failures, group.name};
  }
  const Conduct& conduct = group.conduct;
  const bool is_near = done.longest > conduct.time_limit / kMarginToTimeLimit ||
                       (loads_[index].pacing.parked && done.longest > conduct.lock_timeout / kMarginToTimeLimit);
  return is_near ? std::optional{Obstacle{Kind::near_time_limit, group.name}} : std::nullopt;
}

void Policy::note_evidence(const tally::Span& span, bool was_skipped) {
  evidence_.detailed += was_skipped ? sim::Duration::zero() : span.length;
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    const tally::GroupTally& done = span.groups[index];
    // A group that counts its transactions is never paced or parked, and has no rate to get wrong.
    if (groups_[index].counts_transactions || !job_.is_measured) {
      continue;
    }
    // A stretched group's rare long transactions are timed where they happen.
    if (!is_stretched(index)) {
      evidence_.longest = std::max(evidence_.longest, done.longest);
    }
    if (!was_skipped) {
      for (std::size_t script = 0; script < done.scripts.size(); ++script) {
        evidence_.passes[index][script] += done.scripts[script].transactions;
      }
      evidence_.lately[index] = after_fading(evidence_.lately[index], done);
    }
    if (!constraints_.refusal) {
      constraints_.refusal = refusal_over(index, done);
      if (constraints_.refusal && has_skipped_) {
        ask_for_restart();
      }
    }
  }
}

void Policy::note_detail(const tally::Span& span) {
  note_evidence(span, false);
  if (span.length >= window_) {
    learn_from(span);
  }
}

void Policy::note_sampled(const tally::Span& whole, const Step& step) {
  note_evidence(whole, true);
  if (evidence_.longest > 2 * step.window) {
    constraints_.least_window = window_to_hold(evidence_.longest);
    constraints_.refusal =
        evidence_.longest > kLongestHeld ? std::optional{Obstacle{Kind::outlasts_window}} : std::nullopt;
    ask_for_restart();
  }
}

// Where nothing is measured, a few transactions that each do very much tell as much as many small ones.
double Policy::least_count() const {
  return !job_.is_measured && steps_per_transaction_ > kStepsOfLargeTransaction ? kLeastCountToPace : kLeastCountToPark;
}

sim::Duration Policy::window_to_measure(const Group& group) const {
  double writers_tps = 0;
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    writers_tps += groups_[index].writes ? tps_of(index) : 0;
  }
  const double tps = group.rate.value_or(group.clients / std::max(sim::to_seconds(group.think), 1e-9));
  // With a margin for chance. One that is far lighter than the other writers is cheaper to run.
  const double window_s = 1.5 * least_count() / tps;
  return tps * kLeastWindowsInWritersPeriod > writers_tps &&
                 window_s < sim::to_seconds(job_.total) / kLeastWindowsInWritersPeriod
             ? sim::from_seconds(window_s)
             : sim::Duration::zero();
}

void Policy::weigh_writes(const tally::Span& span) {
  double all = 0;
  double writes = 0;
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    all += span.groups[index].ended();
    writes += groups_[index].writes ? span.groups[index].ended() : 0;
  }
  if (writes >= kLeastCountToPace) {
    steps_per_transaction_ = span.steps / all;
    writers_steps_per_s_ = span.steps * writes / all / sim::to_seconds(span.length);
  }
}

void Policy::decide_on_writes() {
  const double steps = writers_steps_per_s_ * sim::to_seconds(job_.total);
  const bool pays = steps > kStepsOfWritesWorthSkipping && (steps > kStepsWorthSkipping || worth_skipping());
  if (!constraints_.writes_refusal && (pays || skips_writes_)) {
    writes_obstacle_ = writes_.obstacle();
    skips_writes_ = !writes_obstacle_;
    if (!skips_writes_ && writes_.has_skipped()) {
      constraints_.writes_refusal = writes_obstacle_;
      ask_for_restart();
    }
  }
}

void Policy::learn_from(const tally::Span& window) {
  steps_per_s_ = window.steps / sim::to_seconds(window.length);
  weigh_writes(window);
  decide_on_writes();
  window_ = skips_writes_ ? kShortestWindow
                          : std::clamp(job_.least_period / kPeriodInWindows, kShortestWindow, 4 * kShortestWindow);
  window_ = std::max({window_, constraints_.least_window, window_to_hold(evidence_.longest)});
  bool saw_all = true;
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    const Group& group = groups_[index];
    Load& load = loads_[index];
    load = next_load(group, load,
                     {window.groups[index], evidence_.lately[index], window.length, measurements_ > 1, skips_writes_,
                      window_to_measure(group), hazards_[index].has_value(), least_count()});
    window_ = std::max(window_, load.window);
    saw_all = saw_all && (load.window == sim::Duration::zero() || load.tps > 0 || is_stretched(index));
  }
  measurements_ = saw_all ? measurements_ + 1 : 0;
  writes_.learn_from(window, loads_);
  set_trickles();
}

void Policy::set_trickles() {
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    loads_[index].needed_tps = loads_[index].pacing.parked ? writes_.needed_tps(index) : 0;
  }
  // Hint bits stay nearly as fresh as in full detail if there is a read for each write. Just after a change
  // there may be a backlog too, such as all the index entries that the end of a long transaction has left dead.
  const double wanted_tps = measurements_ > kMeasurementsToCatchUp || skips_writes_
                                ? unparked_tps()
                                : std::numeric_limits<double>::infinity();
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    Load& load = loads_[index];
    load.pacing.trickle_tps = groups_[index].writes ? load.needed_tps : std::min(wanted_tps, kMostTrickle * load.tps);
  }
}

double Policy::tps_of(std::size_t index) const {
  const Group& group = groups_[index];
  const Load& load = loads_[index];
  if (!group.is_running) {
    return 0;
  }
  // A window holds too few transactions of a light load to measure it, but then it keeps its rate.
  return group.rate && !load.is_measured && !load.stalled ? *group.rate : load.tps;
}

double Policy::unparked_tps() const {
  double tps = 0;
  for (std::size_t index = 0; index < loads_.size(); ++index) {
    tps += loads_[index].pacing.parked ? loads_[index].needed_tps : tps_of(index);
  }
  return tps;
}

std::vector<std::string> Policy::review(const Audit& audit, const tally::Span& total, bool may_restart) {
  if (may_restart && audit.needs_more_windows(total)) {
    constraints_.density *= kDensityStep;
    ask_for_restart();
  }
  const double steps = steps_per_s_ * sim::to_seconds(job_.total) +
                       tally::kEventsPerVersion * static_cast<double>(total.servers.front().stats.versions_checked);
  std::vector<std::string> warnings;
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    // Clients that mostly wait for each other may tip into a jam, and the least error in their overlap decides that.
    constexpr double kMostRowWaits = 0.02;
    const double connection_s = static_cast<double>(groups_[index].connections) * sim::to_seconds(total.length);
    if (may_restart && steps < kBearableSteps && hazards_[index] &&
        total.groups[index].row_wait_s > kMostRowWaits * connection_s) {
      constraints_.refusal = hazards_[index];
      ask_for_restart();
    }
    // A backlog sums up the error in a group's pace, which may then be most of its latency.
    const double margin_ms = audit.excess_latency_margin_ms(index, total);
    if (margin_ms == 0) {
      continue;
    }
    const Obstacle obstacle{Kind::near_highest_rate, groups_[index].name};
    if (may_restart && steps < kBearableSteps) {
      constraints_.refusal = obstacle;
      ask_for_restart();
    }
    warnings.push_back(
        fmt::format("{}, so its sampled latencies may be off by {:.0f} ms; --no-sampling gives them exactly",
                    obstacle.text(), margin_ms));
  }
  return warnings;
}

}  // namespace xactsim::sampling

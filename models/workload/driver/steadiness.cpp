#include "xactsim/workload/driver/steadiness.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/workload/driver/cast.hpp"

namespace xactsim::workload {
namespace {

/// With fewer, chance alone moves the throughput by a tenth.
constexpr double kLeastTransactions = 100;
/// With fewer, the transactions that the end of the run cuts off are a tenth of all.
constexpr double kLeastPerClient = 5;
// From the first half to the second. The first holds for latency, and for a throughput whose drift is only likely.
constexpr double kLargeShift = 0.1;
constexpr double kMostShift = 0.025;
constexpr double kLeastShift = 0.005;
/// Of the share of CPU time that goes to dead versions. While they pile up, a fall that noise still hides will grow.
constexpr double kMostBloat = 0.003;

void find_drift(GroupCourse& group, bool has_bloat) {
  const tally::Trend& tps = group.tps;
  const tally::Trend& latency = group.latency_ms;
  // Two standard errors of the halves' difference.
  constexpr double kMarginsToLikely = 1.8;
  const bool is_likely = std::abs(tps.second_half - tps.first_half) > kMarginsToLikely * tps.margin;
  const bool suffers_bloat = has_bloat && (latency.first_half > 0 ? latency.shift() : -tps.shift()) > kLeastShift;
  const double shift = std::abs(tps.shift());
  if ((tps.is_certain && shift > kMostShift) || (is_likely && shift > kLargeShift) ||
      (suffers_bloat && latency.first_half == 0)) {
    group.drift = {Drift::Figure::tps, tps.first_half, tps.second_half};
    group.is_worsening = tps.shift() < 0 && (tps.goes_on || has_bloat);
  } else if (suffers_bloat || (latency.is_certain && std::abs(latency.shift()) > kLargeShift)) {
    group.drift = {Drift::Figure::latency_ms, latency.first_half, latency.second_half};
    group.is_worsening = latency.shift() > 0 && (latency.goes_on || has_bloat);
  }
}

/// As a share. Long transactions make the batches' counts jump, but busy clients' throughput also follows from their
/// mean latency, except for the transactions that the two ends of the run cut.
double margin_from_latency(const tally::Trend& latency, int clients, double transactions) {
  return latency.mean() > 0 ? std::hypot(latency.margin / latency.mean(), 2 * std::sqrt(clients / 6.0) / transactions)
                            : 1;
}

std::string drift_text(const std::string& name, const GroupCourse& group, bool is_staged) {
  const Drift& drift = *group.drift;
  const bool is_tps = drift.figure == Drift::Figure::tps;
  return fmt::format(
      "{} has not reached a steady state{}: {:.{}f} {} in the first half of {} and {:.{}f} in the second; {}", name,
      group.is_worsening ? ", and is still slowing" : "", drift.first_half, is_tps ? 0 : 3,
      is_tps ? "tps" : "ms of latency", is_staged ? "the run's last stage" : "the run", drift.second_half,
      is_tps ? 0 : 3, group.is_worsening ? "a longer duration shows how far" : "add a warmup, or read the timeline");
}

}  // namespace

bool Course::is_steady() const {
  return !is_staged && std::ranges::any_of(groups, &GroupCourse::is_judged) &&
         std::ranges::none_of(groups, [](const GroupCourse& group) {
           return group.carries_weight && (group.has_too_few || group.drift);
         });
}

void Steadiness::add(const Span& span) {
  Slice& slice = slices_.emplace_back(Slice{sim::to_seconds(span.length)});
  for (const ServerResult& server : span.servers) {
    slice.cpu_s += server.stats.busy_s();
    slice.dead_version_s += server.stats.dead_version_s;
  }
  for (std::size_t index = 0; index < span.groups.size(); ++index) {
    const ClientGroup& group = testbed_.groups()[index];
    slice.stage += (group.launched() ? 1 : 0) + (group.done() || group.stopping() ? 1 : 0);
    const tally::ScriptTally all = span.groups[index].all_scripts();
    slice.groups.push_back({all.transactions + all.failed, all.unhindered.sum_ms() + all.hindered.sum_ms()});
  }
}

std::vector<Steadiness::Slice> Steadiness::batches() const {
  const bool is_counted = counts_transactions(testbed_.experiment());
  const auto is_in_stage = [&](const Slice& slice) {
    return slice.stage == (is_counted ? slices_.front() : slices_.back()).stage;
  };
  double length_s = 0;
  for (const Slice& slice : slices_) {
    length_s += is_in_stage(slice) ? slice.length_s : 0;
  }
  // Clients that count their transactions end one by one.
  length_s *= is_counted ? 0.8 : 1;
  std::vector<Slice> batches(tally::kBatches, {.groups = std::vector<Slice::Done>(testbed_.groups().size())});
  double time_s = 0;
  for (const Slice& slice : slices_) {
    const double middle_s = time_s + slice.length_s / 2;
    if (!is_in_stage(slice) || middle_s >= length_s) {
      time_s += is_in_stage(slice) ? slice.length_s : 0;
      continue;
    }
    time_s += slice.length_s;
    Slice& batch = batches[static_cast<std::size_t>(middle_s / length_s * tally::kBatches)];
    batch.length_s += slice.length_s;
    batch.cpu_s += slice.cpu_s;
    batch.dead_version_s += slice.dead_version_s;
    for (std::size_t index = 0; index < batch.groups.size(); ++index) {
      batch.groups[index].transactions += slice.groups[index].transactions;
      batch.groups[index].latency_ms += slice.groups[index].latency_ms;
    }
  }
  std::erase_if(batches, [](const Slice& batch) { return batch.length_s == 0; });
  return batches;
}

Course Steadiness::course() const {
  const bool is_counted = counts_transactions(testbed_.experiment());
  Course course{std::vector<GroupCourse>(testbed_.groups().size()),
                !is_counted && slices_.front().stage != slices_.back().stage};
  double all = 0;
  for (const Slice& slice : slices_) {
    for (std::size_t index = 0; index < slice.groups.size(); ++index) {
      course.groups[index].transactions += slice.groups[index].transactions;
      all += slice.groups[index].transactions;
    }
  }
  const std::vector<Slice> batches = this->batches();
  std::vector<double> dead;
  std::ranges::transform(batches, std::back_inserter(dead),
                         [](const Slice& batch) { return batch.cpu_s > 0 ? batch.dead_version_s / batch.cpu_s : 0; });
  const std::vector<Part> parts = cast_parts(testbed_.experiment());
  const tally::Trend dead_share = tally::trend_of(dead);
  course.bloat = dead_share.goes_on ? dead_share.second_half - dead_share.first_half : 0;

  for (std::size_t index = 0; index < course.groups.size(); ++index) {
    GroupCourse& group = course.groups[index];
    const ClientGroup& clients = testbed_.groups()[index];
    const Group& config = clients.config();
    const bool only_holds = clients.plan().sleeps && (parts[index].set_up || group.transactions <= config.count);
    group.is_judged =
        !config.idle && !only_holds && (config.transactions ? is_counted && group.transactions > 0 : true);
    if (!group.is_judged) {
      continue;
    }
    group.is_counted = config.transactions.has_value();
    const bool always_busy = !config.rate && config.think == sim::Duration::zero();
    group.carries_weight = always_busy || 20 * group.transactions >= all;
    group.has_too_few =
        config.transactions
            ? all < kLeastTransactions
            : group.transactions < std::max(kLeastTransactions, always_busy ? kLeastPerClient * config.count : 0);
    std::vector<double> tps;
    std::vector<double> latency_ms;
    double judged = 0;
    for (const Slice& batch : batches) {
      const Slice::Done& done = batch.groups[index];
      judged += done.transactions;
      tps.push_back(done.transactions / batch.length_s);
      if (done.transactions > 0) {
        latency_ms.push_back(done.latency_ms / done.transactions);
      }
    }
    group.tps = tally::trend_of(tps);
    if (always_busy) {
      group.tps.margin = std::min(
          group.tps.margin, margin_from_latency(tally::trend_of(latency_ms), config.count, judged) * group.tps.mean());
    } else {
      group.latency_ms = tally::trend_of(latency_ms);
    }
    if (!group.has_too_few && judged >= kLeastTransactions) {
      find_drift(group, course.bloat > kMostBloat);
    }
  }
  return course;
}

void report_course(const Course& course, Result& result) {
  result.steady = course.is_steady();
  std::int64_t ended = 0;
  for (std::size_t index = 0; index < course.groups.size(); ++index) {
    const GroupCourse& group = course.groups[index];
    GroupResult& figures = result.groups[index];
    ended += figures.throughput.transactions + figures.throughput.failed;
    figures.drift = group.drift;
    const SampledIntervals::Range sampled =
        result.sampling ? result.sampling->intervals[index].tps : SampledIntervals::Range{};
    figures.tps_margin = result.sampling ? (sampled.high - sampled.low) / 2 : group.tps.margin;
    std::string doubt;
    if (group.has_too_few && !group.is_counted) {
      doubt = fmt::format(
          "{} saw too few transactions ({:.0f}) for its throughput and latency to be trusted; run for longer",
          figures.name, group.transactions);
    } else if (group.is_worsening ||
               (group.drift && !course.is_staged && !group.is_counted && std::abs(group.tps.shift()) > kLargeShift)) {
      doubt = drift_text(figures.name, group, course.is_staged);
    }
    if (!doubt.empty()) {
      result.warnings.push_back(doubt);
      if (group.carries_weight) {
        result.doubts.push_back(doubt);
      }
    }
  }
  if (static_cast<double>(ended) < kLeastTransactions && result.doubts.empty()) {
    result.doubts.push_back(fmt::format("only {} transaction(s) ended; run for longer", ended));
  }
}

}  // namespace xactsim::workload

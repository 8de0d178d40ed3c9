// What falls behind as time goes on: the horizon, the SLRUs' buffers, replay and vacuum.
#include <fmt/core.h>

#include "xactsim/app/findings/evidence.hpp"
#include "xactsim/app/findings/examination.hpp"
#include "xactsim/app/findings/time_left.hpp"

namespace xactsim::app {
namespace {

using workload::ServerResult;

void find_replay_lag(Examination& exam, const ServerResult& standby) {
  constexpr std::int64_t kOneSegment = std::int64_t{16} << 20;
  if (standby.replay_lag_bytes < kOneSegment) {
    return;
  }
  const double releasing_s = standby.stats.cpu_s[static_cast<std::size_t>(machine::Symbol::standby_release_locks)];
  exam.add(Severity::critical, FindingKind::replay_lag,
           fmt::format("The standby falls {} MB behind{}.", standby.replay_lag_bytes >> 20,
                       releasing_s > exam.result.measured_s / 2
                           ? ": its startup process spends most of its time in StandbyReleaseLocks"
                           : ""));
}

void find_xmin_holder(Examination& exam) {
  constexpr std::int64_t kManyXids = 10'000;
  if (!has_long_transaction(exam.result)) {
    return;
  }
  const workload::OldestTransaction& oldest = *exam.result.oldest_transaction;
  const Severity severity = oldest.age_xids >= kManyXids ? Severity::warning : Severity::info;
  if (!oldest.slot.empty()) {
    Examination::locate(
        exam.add(severity, FindingKind::xmin_held,
                 fmt::format("The replication slot {}, made at {}:{}, holds xmin back, as it is taken to be that of a "
                             "lost standby with hot_standby_feedback. It has stood still for {} and {} xids, and no "
                             "row version that died meanwhile could be pruned.",
                             oldest.slot, oldest.file, oldest.line, span_text(oldest.age_s), oldest.age_xids),
                 kRemedyForSlot),
        {oldest.file, oldest.line});
    return;
  }
  Examination::locate(
      exam.add(severity, FindingKind::xmin_held,
               fmt::format("A transaction of {}, at {}:{}, holds xmin back: it was open for {} and {} xids, and no row "
                           "version that died meanwhile could be pruned.",
                           exam.result.groups[oldest.group].name, oldest.file, oldest.line, span_text(oldest.age_s),
                           oldest.age_xids)),
      {oldest.file, oldest.line});
}

void find_misses(Examination& exam, std::size_t server, postgres::SlruKind kind) {
  const std::int64_t buffers = slru_buffers(exam.experiment, server, kind);
  const postgres::SlruStats& total = exam.result.servers[server].stats.of(kind);
  if (buffers == 0 || total.blks_read <= std::max(2 * buffers, total.accesses() / 1000)) {
    return;
  }
  const auto first = std::find_if(
      exam.result.timeline.begin(), exam.result.timeline.end(),
      [&](const workload::Interval& interval) { return interval.servers[server].stats.of(kind).blks_read > 0; });
  const std::string capacity =
      kind == postgres::SlruKind::subtransaction
          ? fmt::format("The xid range outgrew the {} xids that fit the", buffers * kXidsPerSubtransPage)
          : "The pages in use outgrew the";
  Finding& finding =
      exam.add(Severity::warning, FindingKind::slru_misses,
               fmt::format("{} {}'s {} {} buffers between {:g} s and {:g} s; {:.1f}% of all accesses read a page. "
                           "From version 17, {} sets their number.",
                           capacity, exam.result.servers[server].name, buffers, postgres::name_of(kind),
                           first->time_s - first->length_s, first->time_s,
                           100.0 * static_cast<double>(total.blks_read) / static_cast<double>(total.accesses()),
                           slru_setting(kind)));
  finding.time_s = first->time_s;
}

void find_member_use(Examination& exam) {
  constexpr double kMemberSpace = 0x1p32;
  const double per_s =
      static_cast<double>(exam.result.servers.front().stats.multixact_members) / exam.result.measured_s;
  if (exam.makes_multixacts() &&
      !postgres::version_of(exam.experiment.cluster.primary.version).has_wide_multixact_offsets) {
    const double hours = kMemberSpace / per_s / 3600;
    exam.add(hours < 24 ? Severity::warning : Severity::info, FindingKind::multixact_members,
             fmt::format(
                 "At {:.0f} MultiXact members a second, the member space lasts {:.1f} hours unless vacuum frees it.",
                 per_s, hours))
        .hours = hours;
  }
}

void find_wraparound(Examination& exam) {
  for (const Exhaustion& end : exhaustions(exam.experiment, exam.result)) {
    if (end.in_s > kCriticalTimeLeftS) {
      continue;
    }
    const bool is_xids = end.name == "xids";
    const std::string_view name = end.name == "members" ? "MultiXact members" : is_xids ? "xids" : "MultiXacts";
    const pgsql::Site* site = exam.site_with_most(is_xids ? &pgsql::Site::subxids : &pgsql::Site::multixact_members);
    const postgres::ServerStats& stats = exam.result.servers.front().stats;
    site = is_xids && stats.subxids < stats.top_xids ? nullptr : site;
    std::string message =
        end.in_s == 0
            ? fmt::format(
                  "The {} have run out, so a real server would refuse to hand out more. The simulation went on.", name)
            : fmt::format("The {} run out in {} at this pace, and the server then refuses to hand out more: {}.", name,
                          span_text(end.in_s), end.reason);
    message += site != nullptr ? fmt::format(" {} uses the most.", exam.cite(*site)) : "";
    Finding& finding = exam.add(Severity::critical, FindingKind::wraparound, message);
    finding.hours = end.in_s / 3600;
    finding.remedy += end.name == "members" ? " From version 19, members never run out." : "";
    if (site != nullptr) {
      Examination::locate(finding, site->where);
    }
  }
}

}  // namespace

void find_forced_vacuums(Examination& exam) {
  for (std::size_t id = 0; id < exam.result.upkeep.tables.size(); ++id) {
    const postgres::TableStatus& table = exam.result.upkeep.tables[id];
    if (table.forced_vacuum_s + table.forced_vacuum_left_s < 1) {
      continue;
    }
    std::string message = fmt::format("A vacuum to prevent wraparound has run on {} for {}",
                                      exam.result.table_names[id], span_text(table.forced_vacuum_s));
    if (table.forced_vacuum_left_s > 0) {
      message += fmt::format(", and needs {} more", span_text(table.forced_vacuum_left_s));
    }
    message +=
        ". It gives way to nobody, so DDL on that table waits, and everyone who comes later queues behind the DDL.";
    exam.add(table.blocked_by_forced_vacuum ? Severity::critical : Severity::info, FindingKind::forced_vacuum, message);
  }
}

void find_conflicts(Examination& exam) {
  const postgres::ServerStats& standby = exam.result.servers.back().stats;
  const std::int64_t of_cleanup = standby.confl_snapshot + standby.confl_bufferpin;
  const bool are_all_retried = std::ranges::none_of(exam.group_times, [](const GroupTime& time) {
    return time.server.name == "standby" && time.group.failures.contains("serialization");
  });
  const Severity severity = are_all_retried ? Severity::warning : Severity::critical;
  if (standby.confl_lock > 0) {
    const bool truncates = exam.result.servers.front().stats.truncations > 0;
    exam.add(severity, FindingKind::recovery_conflict,
             fmt::format("Replay cancels {} transaction(s) on the standby for an AccessExclusiveLock of the primary{}. "
                         "hot_standby_feedback does not prevent that.",
                         standby.confl_lock, truncates ? ", which vacuum takes to truncate a table" : ""),
             truncates ? kRemedyForTruncation : kRemedyForReplayedLock);
  }
  if (of_cleanup > 0) {
    exam.add(severity, FindingKind::recovery_conflict,
             fmt::format("Replay cancels {} transaction(s) on the standby, whose snapshot or pin is in the way of a "
                         "page that the primary has pruned, frozen or marked all-visible.",
                         of_cleanup));
  }
}

void find_arrears(Examination& exam) {
  if (exam.result.servers.size() > 1) {
    find_replay_lag(exam, exam.result.servers.back());
  }
  find_xmin_holder(exam);
  for (std::size_t server = 0; server < exam.result.servers.size(); ++server) {
    for (std::size_t kind = 0; kind < postgres::kSlruCount; ++kind) {
      find_misses(exam, server, static_cast<postgres::SlruKind>(kind));
    }
  }
  find_member_use(exam);
  find_wraparound(exam);
}

}  // namespace xactsim::app

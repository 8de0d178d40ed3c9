// Where the time goes, and which statement spends it.
#include <fmt/core.h>

#include "xactsim/app/findings/evidence.hpp"
#include "xactsim/app/findings/examination.hpp"

namespace xactsim::app {
namespace {

using pgsql::Site;

/// With fewer active sessions, a server has time to spare whatever it spends it on.
constexpr double kLeastSessions = 0.5;

double sessions_of(const workload::ServerResult& server, const workload::Result& result) {
  return time_by_cause(server.stats).total() / result.measured_s;
}

/// By the share that its cause takes, but no more than a warning on servers with time to spare.
Severity severity_of(const Examination& exam, FindingKind kind) {
  const Severity severity = severity_by(trouble_of(kind), exam.share_of(kind));
  const bool is_light = std::ranges::all_of(exam.result.servers, [&](const workload::ServerResult& server) {
    return sessions_of(server, exam.result) < kLeastSessions;
  });
  return is_light ? std::max(severity, Severity::warning) : severity;
}

/// Those who wait for a table are the victims of whoever asked for a strong lock on it.
bool blame_strong_locker(const Examination& exam, Finding& finding) {
  const Site* site = exam.site_with_most([](const Site& one) {
    return one.strong_table_locks > 0 ? one.lock_wait_s + 1e-9 * static_cast<double>(one.strong_table_locks) : 0;
  });
  if (site == nullptr && exam.result.servers.front().stats.truncations > 0) {
    finding.message += " Autovacuum takes an AccessExclusiveLock to truncate a table.";
    finding.remedy = kRemedyForTruncation;
    return true;
  }
  if (site == nullptr) {
    return false;
  }
  const bool has_waited = site->lock_wait_s > 0;
  finding.message +=
      fmt::format(" {} takes a strong lock on a table{}.", exam.cite(*site),
                  has_waited ? ", and while it waits for that, everyone who comes later queues behind it" : "");
  finding.remedy = has_waited ? "Give that statement a lock_timeout, and end the transactions that it waits for."
                              : kRemedyForHeldLock;
  Examination::locate(finding, site->where);
  return true;
}

std::string_view description_of(Cause cause, postgres::WaitEvent wait) {
  switch (wait) {
    case postgres::WaitEvent::lock_object:
      return "the lock that lets NOTIFY's senders commit one at a time";
    case postgres::WaitEvent::lock_relation:
      return "waiting for locks on tables";
    case postgres::WaitEvent::lock_advisory:
      return "waiting for advisory locks";
    default:
      return info_of(cause).description;
  }
}

void blame_waiter(const Examination& exam, Finding& finding, postgres::WaitEvent event) {
  using enum postgres::WaitEvent;
  if (event == lock_relation && blame_strong_locker(exam, finding)) {
    return;
  }
  const bool is_page = event == buffer_content || event == buffer_shared;
  // A long queue for a row crowds the lock manager too.
  const bool is_row = event == lock_tuple || event == lock_transactionid ||
                      (event == lock_manager && largest_share(exam.result, Cause::kHotRows) >= kHarmfulShare);
  if (!is_page && !is_row && event != lock_relation && event != lock_advisory) {
    return;
  }
  const Site* site = exam.site_with_most(is_page  ? &Site::page_wait_s
                                         : is_row ? &Site::row_wait_s
                                                  : &Site::lock_wait_s);
  if (site == nullptr) {
    return;
  }
  const bool is_key = is_row && 2 * site->key_wait_s > site->row_wait_s;
  finding.message +=
      fmt::format(" The longest {} waits are at {}{}.",
                  is_page  ? "page"
                  : is_row ? "row lock"
                           : "lock",
                  exam.cite(*site), is_key ? " in its check of the foreign key " + site->foreign_key : "");
  if (finding.message.ends_with(",.")) {
    finding.message.erase(finding.message.size() - 2, 1);
  }
  finding.remedy = is_row    ? trouble_of(Cause::kHotRows).remedy
                   : is_page ? "Spread the work over more pages, give sequences a cache, or use fewer connections."
                             : kRemedyForHeldLock;
  Examination::locate(finding, site->where);
}

void find_dead_versions(Examination& exam) {
  constexpr double kManyForEachCall = 1000;
  const Site* site = exam.site_with_most(&Site::dead_version_s);
  const double share = exam.share_of(FindingKind::dead_versions);
  if (site == nullptr) {
    return;
  }
  const double each =
      static_cast<double>(site->dead_versions) / static_cast<double>(std::max<std::int64_t>(site->calls, 1));
  if (share < (each >= kManyForEachCall ? kNotableShare : kHarmfulShare)) {
    return;
  }
  const bool is_held = has_long_transaction(exam.result);
  std::string keeper = "Pruning and vacuum do not keep up with them.";
  std::string_view remedy = trouble_of(FindingKind::dead_versions).remedy;
  const std::optional<workload::OldestTransaction>& oldest = exam.result.oldest_transaction;
  if (is_held && !oldest->slot.empty()) {
    remedy = kRemedyForSlot;
    keeper = fmt::format("They can't be removed while the replication slot {} holds xmin, as it has for {}.",
                         oldest->slot, span_text(oldest->age_s));
  } else if (is_held) {
    remedy = kRemedyForHeldVersions;
    keeper = fmt::format("They can't be removed while the transaction of {} at {} is open, as it was for {}.",
                         exam.result.groups[oldest->group].name, exam.cite({oldest->file, oldest->line}),
                         span_text(oldest->age_s));
  }
  Examination::locate(
      exam.add(
          severity_of(exam, FindingKind::dead_versions), FindingKind::dead_versions,
          fmt::format("{} passes {:.0f} dead row versions or index entries each time that it runs, and {:.0f}% of the "
                      "active time goes to such versions. {}",
                      exam.cite(*site), each, 100 * share, keeper),
          remedy),
      site->where);
}

void find_new_versions(Examination& exam) {
  const Site* site = exam.site_with_most(&Site::new_version_s);
  const double share = exam.share_of(FindingKind::new_versions);
  if (site == nullptr || share < kHarmfulShare) {
    return;
  }
  Examination::locate(
      exam.add(severity_of(exam, FindingKind::new_versions), FindingKind::new_versions,
               fmt::format("{} passes {} row versions each time that it runs whose writers had not committed when it "
                           "took its snapshot, and {:.0f}% of the active time goes to such versions.",
                           exam.cite(*site), site->new_versions / std::max<std::int64_t>(site->calls, 1), 100 * share)),
      site->where);
}

void find_fast_path_misses(Examination& exam) {
  const Site* site = exam.site_with_most(&Site::missed_fast_path_locks);
  double missed = 0;
  double all = 0;
  for (const workload::ServerResult& server : exam.result.servers) {
    missed += static_cast<double>(server.stats.missed_fast_path_locks);
    all += static_cast<double>(server.stats.missed_fast_path_locks + server.stats.fast_path_locks);
  }
  if (site == nullptr || missed < 0.02 * all) {
    return;
  }
  const Severity severity = std::min(severity_of(exam, FindingKind::fast_path),
                                     missed >= kManyOffFastPath * all ? Severity::warning : Severity::info);
  Examination::locate(
      exam.add(severity, FindingKind::fast_path,
               fmt::format("{} leaves the fast path: its transaction holds up to {} locks on tables and indexes, and a "
                           "backend has {} slots. {:.0f}% of all such locks go to the shared lock table.",
                           exam.cite(*site), site->most_relation_locks,
                           exam.experiment.cluster.primary.fast_path_slots(), 100 * missed / all)),
      site->where);
}

void find_notifiers(Examination& exam) {
  const Site* site = exam.site_with_most(&Site::notifications);
  if (site == nullptr) {
    return;
  }
  const postgres::ServerStats& stats = exam.result.servers.front().stats;
  const double waited_s = stats.wait_s[static_cast<std::size_t>(postgres::WaitEvent::lock_object)];
  const double share = waited_s / time_by_cause(stats).total();
  Examination::locate(
      exam.add(
          waited_s / exam.result.measured_s < kLeastSessions / 2 ? Severity::info
                                                                 : severity_by(trouble_of(FindingKind::notify), share),
          FindingKind::notify,
          fmt::format("{} sends a NOTIFY. Transactions that do so commit one at a time, flush included, and waiting "
                      "for that turn (Lock:object) takes {:.0f}% of the active time.",
                      exam.cite(*site), 100 * share)),
      site->where);
}

void find_open_savepoints(Examination& exam) {
  constexpr std::int64_t kDeep = 50;
  const Site* opener = exam.site_with_most(&Site::most_open_savepoints);
  const Site* searcher = exam.site_with_most(&Site::savepoint_search_s);
  if (opener == nullptr || opener->most_open_savepoints < kDeep) {
    return;
  }
  const double share = exam.share_of(FindingKind::savepoint_depth);
  const std::string cost = searcher == nullptr || share < 0.01
                               ? ""
                               : fmt::format(" That takes {:.0f}% of the active time, most of it in {}", 100 * share,
                                             exam.cite(searcher->where) + ".");
  Examination::locate(
      exam.add(
          severity_of(exam, FindingKind::savepoint_depth), FindingKind::savepoint_depth,
          fmt::format("{} leaves up to {} savepoints open, and the transaction searches them all for each row version "
                      "that may be its own.{}",
                      exam.cite(*opener), opener->most_open_savepoints, cost)),
      opener->where);
}

void find_multixact_source(Examination& exam) {
  const Site* site = exam.site_with_most(&Site::multixact_members);
  const postgres::ServerStats& stats = exam.result.servers.front().stats;
  if (site == nullptr || stats.multixacts == 0) {
    return;
  }
  std::string how = "it locks or writes a row that others have locked too";
  std::optional<std::string_view> remedy;
  if (2 * site->members_for_key > site->multixact_members) {
    how =
        fmt::format("checks of the foreign key {} lock a parent row that others lock or update too", site->foreign_key);
    remedy = kRemedyForForeignKey;
  } else if (2 * site->members_for_own_lock > site->multixact_members) {
    how = "under a savepoint or in an EXCEPTION block, it writes or locks a row that its own transaction has locked";
    remedy = kRemedyForOwnLock;
  }
  const double members_per_s = static_cast<double>(stats.multixact_members) / exam.result.measured_s;
  const bool is_habit =
      stats.multixacts >= 100 && kTransactionsPerHabitualMultixact * stats.multixacts >= stats.top_xids;
  const Severity severity =
      std::min(severity_of(exam, FindingKind::multixact_source), is_habit ? Severity::warning : Severity::info);
  if (severity == Severity::info && !exam.makes_multixacts()) {
    return;
  }
  Examination::locate(
      exam.add(
          severity, FindingKind::multixact_source,
          fmt::format("{} makes the most MultiXacts: {}. In all, {:.0f} are made each second, with {:.0f} members.",
                      exam.cite(*site), how, static_cast<double>(stats.multixacts) / exam.result.measured_s,
                      members_per_s),
          remedy),
      site->where);
}

bool has_wal_crowd(const workload::ServerResult& server, const workload::Result& result) {
  const postgres::WaitSeconds& wait_s = server.stats.wait_s;
  const double queued_s = wait_s[static_cast<std::size_t>(postgres::WaitEvent::wal_write_lock)] +
                          wait_s[static_cast<std::size_t>(postgres::WaitEvent::wal_insert)];
  return is_wal_crowd(queued_s / result.measured_s, time_by_cause(server.stats).share(Cause::kWal));
}

/// `whose` is a share of somebody's time, in words.
void add_bottleneck(Examination& exam, Severity severity, const std::string& whose, const TimeByCause& time,
                    const workload::ServerResult& server, Cause cause) {
  const auto slot = static_cast<std::size_t>(cause);
  const postgres::WaitEvent wait = time.top_wait[slot];
  const bool is_trouble = severity != Severity::info;
  std::string message =
      fmt::format("On the {}, {} goes to {}", server.name, whose,
                  cause == Cause::kWal && is_trouble ? "queueing for the flushes of WAL that commits need"
                                                     : description_of(cause, wait));
  if (cause != Cause::kCpu && time.cpu_seconds[slot] > time.seconds[slot] / 2) {
    message += "; it shows as CPU, not as a wait event";
  } else if (wait != postgres::WaitEvent::none) {
    message += ", mostly in " + postgres::name_of(wait, config_of(server, exam.experiment.cluster));
  }
  Finding& finding = exam.add(severity, FindingKind::bottleneck, message + ".",
                              is_trouble && !trouble_of(cause).has_culprit ? trouble_of(cause).remedy : "");
  finding.bottleneck = {server.name, cause, time_by_cause(server.stats).share(cause)};
  if (time.cpu_seconds[slot] < 0.9 * time.seconds[slot]) {
    blame_waiter(exam, finding, wait);
  }
}

/// A small group may be stuck while the server's time goes to a large one.
void find_held_up_group(Examination& exam, const GroupTime& time) {
  for (auto slot = static_cast<std::size_t>(Cause::kSubtrans); slot < kCauseCount; ++slot) {
    const auto cause = static_cast<Cause>(slot);
    const bool is_named = std::ranges::any_of(exam.found, [&](const Finding& finding) {
      return !finding.observed && finding.severity != Severity::info && finding.bottleneck &&
             finding.bottleneck->cause == cause && finding.bottleneck->server == time.server.name;
    });
    if (!is_named && time.is_limited_by_server && time.share(cause) >= kHarmfulShare) {
      add_bottleneck(exam, Severity::warning,
                     fmt::format("{:.0f}% of the time of {}", 100 * time.share(cause), time.group.name), time.active,
                     time.server, cause);
    }
  }
}

/// One session that waits through the whole run may outweigh a light load, to which its wait is nothing.
workload::ServerResult without_waits_of_one_offs(const Examination& exam, workload::ServerResult server) {
  for (const GroupTime& time : exam.group_times) {
    const workload::BackendTime& own = time.group.backend_time;
    if (time.is_one_off && time.server.name == server.name && own.length_s > 0) {
      std::ranges::transform(server.stats.wait_s, own.wait_s, server.stats.wait_s.begin(),
                             [&](double all_s, double own_s) {
                               return std::max(all_s - own_s * exam.result.measured_s / own.length_s, 0.0);
                             });
    }
  }
  return server;
}

}  // namespace

void find_bottlenecks(Examination& exam) {
  for (const workload::ServerResult& whole : exam.result.servers) {
    const workload::ServerResult server = without_waits_of_one_offs(exam, whole);
    const TimeByCause time = time_by_cause(server.stats);
    const double sessions = sessions_of(server, exam.result);
    if (server.stats.snapshots == 0 && sessions < kLeastSessions) {
      continue;
    }
    const Cause cause = time.bottleneck();
    const double share = time.share(cause);
    const bool is_ordinary = cause == Cause::kCpu || (cause == Cause::kWal && !has_wal_crowd(server, exam.result)) ||
                             sessions < kLeastSessions;
    add_bottleneck(exam, is_ordinary ? Severity::info : severity_by(trouble_of(cause), share),
                   fmt::format("{:.0f}% of the active time ({:.3g} sessions on average)", 100 * share, sessions), time,
                   server, cause);
  }
  for (const GroupTime& time : exam.group_times) {
    if (!time.is_one_off) {
      find_held_up_group(exam, time);
    }
  }
}

void find_held_up_one_offs(Examination& exam) {
  for (const GroupTime& time : exam.group_times) {
    if (time.is_one_off) {
      find_held_up_group(exam, time);
    }
  }
}

void find_costly_statements(Examination& exam) {
  find_dead_versions(exam);
  find_new_versions(exam);
  find_multixact_source(exam);
  find_fast_path_misses(exam);
  find_notifiers(exam);
  find_open_savepoints(exam);
}

}  // namespace xactsim::app

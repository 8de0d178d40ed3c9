#include "xactsim/app/findings/bottleneck.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

namespace xactsim::app {
namespace {

using machine::Symbol;
using postgres::WaitEvent;
using CauseWeights = std::array<double, kCauseCount>;

constexpr std::array<CauseInfo, kCauseCount> kCauseInfos{{
    {"cpu", "ordinary CPU work"},
    {"wal", "writing and flushing WAL"},
    {"subtrans", "looking up and setting subtransactions' parents (pg_subtrans)"},
    {"hot_rows", "waiting for hot rows and their pages"},
    {"clog", "the commit log"},
    {"multixact", "MultiXacts"},
    {"snapshots", "snapshots, xids and the proc array"},
    {"locks", "the lock manager's shared table"},
    {"extension", "adding pages to tables"},
    {"dead_versions", "passing dead row versions and index entries"},
    {"savepoints", "searching open savepoints"},
    {"spinning", "spinning on the wait lists of LWLocks"},
    {"new_versions", "passing row versions that are too new for the snapshot"},
    {"data_files", "reading and writing data pages that shared_buffers does not hold"},
    {"replication", "waiting for a synchronous standby"},
    {"connecting", "starting and ending a backend for each transaction"},
    {"serializable", "SERIALIZABLE's predicate locks, and waiting for safe snapshots"},
    {"commit_timestamps", "recording commit timestamps"},
}};

/// By postgres::SlruKind.
constexpr std::array<Cause, postgres::kSlruCount> kSlruCauses{Cause::kSubtrans, Cause::kClog, Cause::kMultiXact,
                                                              Cause::kMultiXact, Cause::kSnapshots};

CauseWeights only_cause(Cause cause) {
  CauseWeights weights{};
  weights[static_cast<std::size_t>(cause)] = 1;
  return weights;
}

CauseWeights slru_weights(const postgres::ServerStats& stats, bool io) {
  CauseWeights weights{};
  for (std::size_t kind = 0; kind < stats.slru.size(); ++kind) {
    const postgres::SlruStats& slru = stats.slru[kind];
    weights[static_cast<std::size_t>(kind < kSlruCauses.size() ? kSlruCauses[kind] : Cause::kSubtrans)] +=
        static_cast<double>(io ? slru.blks_read + slru.blks_written : slru.accesses());
  }
  return weights;
}

CauseWeights lwlock_weights(const postgres::ServerStats& stats) {
  CauseWeights weights{};
  for (std::size_t tranche = 0; tranche < postgres::kTrancheCount; ++tranche) {
    const postgres::LwLockStats& lock = stats.lwlocks[tranche];
    const Cause cause = cause_of_wait(static_cast<WaitEvent>(tranche)).value_or(Cause::kCpu);
    // Locking a page is part of every read, hot or not.
    weights[static_cast<std::size_t>(cause == Cause::kHotRows ? Cause::kCpu : cause)] +=
        static_cast<double>(lock.shared + lock.exclusive);
    weights[static_cast<std::size_t>(cause)] += static_cast<double>(lock.retries);
  }
  return weights;
}

/// Spinning is contention, whatever the lock guards.
CauseWeights spin_weights(const postgres::ServerStats& stats, std::int64_t postgres::LwLockStats::*amount) {
  CauseWeights weights{};
  for (std::size_t tranche = 0; tranche < postgres::kTrancheCount; ++tranche) {
    const Cause cause = cause_of_wait(static_cast<WaitEvent>(tranche)).value_or(Cause::kCpu);
    weights[static_cast<std::size_t>(cause < Cause::kSubtrans ? Cause::kSpinning : cause)] +=
        static_cast<double>(stats.lwlocks[tranche].*amount);
  }
  return weights;
}

CauseWeights weights_of_symbol(Symbol symbol, const postgres::ServerStats& stats) {
  using enum Symbol;
  switch (symbol) {
    case client:
    case data_file_io:  // A session's part of it is a wait.
      return {};
    case lwlock_attempt:
    case lwlock_release:
      return lwlock_weights(stats);
    case lwlock_queue:
    case lwlock_wakeup:
    case lwlock_wait_list:
      return spin_weights(stats, &postgres::LwLockStats::spin_ns);
    case slru:
    case kernel_file_io:
      return slru_weights(stats, symbol == kernel_file_io);
    case parent_hash:
      return only_cause(Cause::kSubtrans);
    case snapshot:
    case xid_in_snapshot:
    case xid_in_progress:
    case horizons:
    case end_transaction:
      return only_cause(Cause::kSnapshots);
    case lock_manager:
    case standby_release_locks:
    case standby_release_old_locks:
      return only_cause(Cause::kLocks);
    case predicate_locks:
      return only_cause(Cause::kSerializable);
    case connecting:
      return only_cause(Cause::kConnecting);
    default:
      return only_cause(Cause::kCpu);
  }
}

void share_out(double seconds, const CauseWeights& weights, CauseWeights& totals) {
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (std::size_t cause = 0; sum > 0 && cause < kCauseCount; ++cause) {
    totals[cause] += seconds * weights[cause] / sum;
  }
}

}  // namespace

std::optional<Cause> cause_of_wait(WaitEvent event) {
  using enum WaitEvent;
  switch (event) {
    case subtrans_slru:
    case subtrans_buffer:
    case subtrans_hash:
      return Cause::kSubtrans;
    case lock_transactionid:
    case lock_tuple:
    case buffer_content:
    case buffer_shared:
      return Cause::kHotRows;
    case xact_slru:
    case xact_buffer:
    case xact_group_update:
      return Cause::kClog;
    case multixact_gen:
    case multixact_offset_slru:
    case multixact_offset_buffer:
    case multixact_member_slru:
    case multixact_member_buffer:
      return Cause::kMultiXact;
    case xid_gen:
    case proc_array:
    case procarray_group_update:
    case csn_slru:
    case csn_buffer:
    case commit_seq_no:
      return Cause::kSnapshots;
    case wal_insert:
    case wal_write_lock:
    case wal_write:
    case wal_sync:
      return Cause::kWal;
    case lock_manager:
    case lock_relation:
    case lock_advisory:
    case lock_virtualxid:
    case lock_object:
      return Cause::kLocks;
    case lock_extend:
    case data_file_extend:
      return Cause::kExtension;
    case data_file_read:
    case data_file_write:
    case buffer_io:
      return Cause::kDataFiles;
    case serializable_xact_hash:
    case serializable_finished_list:
    case serializable_predicate_list:
    case predicate_lock_manager:
    case serial_control:
    case safe_snapshot:
      return Cause::kSerializable;
    case commit_ts_slru:
    case commit_ts:
      return Cause::kCommitTimestamps;
    case sync_rep_lock:
    case sync_rep:
      return Cause::kReplication;
    default:
      return postgres::declared_number(event) ? std::optional{Cause::kSubtrans} : std::nullopt;
  }
}

const CauseInfo& info_of(Cause cause) { return kCauseInfos.at(static_cast<std::size_t>(cause)); }

double TimeByCause::total() const { return std::accumulate(seconds.begin(), seconds.end(), 0.0); }

double TimeByCause::share(Cause cause) const {
  return total() > 0 ? seconds[static_cast<std::size_t>(cause)] / total() : 0;
}

Cause TimeByCause::bottleneck() const {
  const auto largest_from = [this](Cause first) {
    return static_cast<Cause>(std::max_element(seconds.begin() + static_cast<int>(first), seconds.end()) -
                              seconds.begin());
  };
  const Cause contention = largest_from(Cause::kSubtrans);
  return share(contention) >= kHarmfulShare ? contention : largest_from(Cause::kCpu);
}

TimeByCause time_by_cause(const postgres::ServerStats& stats) {
  TimeByCause time;
  for (std::size_t symbol = 0; symbol < machine::kSymbolCount; ++symbol) {
    share_out(stats.cpu_s[symbol], weights_of_symbol(static_cast<Symbol>(symbol), stats), time.cpu_seconds);
  }
  for (const auto& [cause, spent_s] :
       {std::pair{Cause::kSavepoints, stats.savepoint_search_s}, std::pair{Cause::kDeadVersions, stats.dead_version_s},
        std::pair{Cause::kNewVersions, stats.new_version_s}}) {
    double& ordinary_s = time.cpu_seconds[static_cast<std::size_t>(Cause::kCpu)];
    ordinary_s -= time.cpu_seconds[static_cast<std::size_t>(cause)] = std::min(spent_s, ordinary_s);
  }
  time.seconds = time.cpu_seconds;
  time.top_wait.fill(WaitEvent::none);
  CauseWeights longest{};
  for (std::size_t index = 0; index < postgres::kWaitEventCount; ++index) {
    const auto event = static_cast<WaitEvent>(index);
    const double waited_s = stats.wait_s[index];
    if (const std::optional<Cause> cause = cause_of_wait(event)) {
      const auto slot = static_cast<std::size_t>(*cause);
      time.seconds[slot] += waited_s;
      if (waited_s > longest[slot]) {
        longest[slot] = waited_s;
        time.top_wait[slot] = event;
      }
    } else if (event == WaitEvent::slru_sync) {  // Reads and writes of cached files are CPU time, and counted above.
      share_out(waited_s, slru_weights(stats, true), time.seconds);
    } else if (event == WaitEvent::spin_delay) {
      share_out(waited_s, spin_weights(stats, &postgres::LwLockStats::spin_delays), time.seconds);
    }
  }
  return time;
}

}  // namespace xactsim::app

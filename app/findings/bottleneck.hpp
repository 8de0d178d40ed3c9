// Divides the time in which a server's backends were active among the things that can hold them up.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "xactsim/postgres/stats.hpp"

namespace xactsim::app {

enum class Cause : std::uint8_t {
  kCpu,  ///< Parsing, planning, executing: the work that was asked for.
  kWal,
  kSubtrans,  ///< This and all that follow are contention.
  kHotRows,
  kClog,
  kMultiXact,
  kSnapshots,
  kLocks,
  kExtension,
  kDeadVersions,
  kSavepoints,
  kSpinning,
  kNewVersions,
  kDataFiles,
  kReplication,
  kConnecting,
  kSerializable,
  kCommitTimestamps,
};
inline constexpr std::size_t kCauseCount = 18;

/// Contention that takes this share of the time holds a load back.
inline constexpr double kHarmfulShare = 0.25;

/// A commit's own flush is ordinary work. It is contention where so many sessions queue behind the flushes of others
/// that they do little else.
constexpr bool is_wal_crowd(double queued_sessions, double wal_share) {
  return queued_sessions >= 8 && wal_share >= 0.75;
}

struct CauseInfo {
  std::string_view key;
  std::string_view description;
};
const CauseInfo& info_of(Cause cause);

/// Empty for a backend that is not active, and for I/O on any SLRU.
std::optional<Cause> cause_of_wait(postgres::WaitEvent event);

struct TimeByCause {
  std::array<double, kCauseCount> seconds{};
  std::array<double, kCauseCount> cpu_seconds{};  ///< The part of `seconds` that shows as CPU, not as a wait event.
  /// Each cause's longest wait event, or `none`.
  std::array<postgres::WaitEvent, kCauseCount> top_wait{};

  [[nodiscard]] double total() const;
  [[nodiscard]] double share(Cause cause) const;
  /// The largest kind of contention if it takes a quarter of the time, and otherwise the largest cause of all.
  [[nodiscard]] Cause bottleneck() const;
};

/// CPU and I/O that several SLRUs or LWLocks have in common is shared out by how often each was used.
TimeByCause time_by_cause(const postgres::ServerStats& stats);

}  // namespace xactsim::app

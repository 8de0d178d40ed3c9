// Facts drawn from a result, which both the findings and the advice rest on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "xactsim/app/findings/bottleneck.hpp"
#include "xactsim/strategies/slru_parents.hpp"
#include "xactsim/workload/experiment.hpp"
#include "xactsim/workload/result.hpp"

namespace xactsim::app {

inline constexpr auto kXidsPerSubtransPage = static_cast<std::int64_t>(strategies::SlruParents::kXidsPerPage);

/// Ids that run out sooner than this are a critical finding.
inline constexpr double kCriticalTimeLeftS = 5 * 86400;

/// A cause's share of the active time, on the server where it is largest.
double largest_share(const workload::Result& result, Cause cause);

/// A cause of GroupResult::failures, with a name in front if it is an SQLSTATE: "unique_violation (23505)".
std::string failure_name(const std::string& cause);

/// "90 ms", "12.5 s" or "3 h".
std::string span_text(double seconds);

/// Whether a transaction stayed open for a second, or for all of a shorter run.
bool has_long_transaction(const workload::Result& result);

/// Whether the site is in one of the group's scripts, or reached from one.
bool runs_site(const workload::GroupResult& group, const pgsql::Site& site);

/// The share of a group's time in statements that it spent waiting for rows.
double row_wait_share(const workload::GroupResult& group);

inline const postgres::ServerConfig& config_of(const workload::ServerResult& server,
                                               const postgres::ClusterConfig& cluster) {
  return server.name == "standby" ? *cluster.standby : cluster.primary;
}

bool makes_multixacts(const workload::Result& result);
bool logs_for_decoding(const workload::Experiment& experiment);

/// The size in force of one SLRU of the server with that index; 0 for one that has no setting.
std::int64_t slru_buffers(const workload::Experiment& experiment, std::size_t server, postgres::SlruKind kind);

/// The setting that sizes an SLRU from version 17 on.
std::string slru_setting(postgres::SlruKind kind);

struct SlruNeed {
  std::string setting;
  std::int64_t buffers = 0;  ///< Today's.
  std::int64_t pages = 0;    ///< What the run's range of ids spans.
};

/// For the subtransaction SLRU and each other one that the run had to read pages into.
std::vector<SlruNeed> slru_needs(const workload::Experiment& experiment, const workload::Result& result);

}  // namespace xactsim::app

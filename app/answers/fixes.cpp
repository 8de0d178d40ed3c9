#include "xactsim/app/answers/fixes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "xactsim/app/findings/evidence.hpp"
#include "xactsim/workload/pgbench/spread.hpp"

namespace xactsim::app {
namespace {

constexpr int kFirstVersionWithSlruSettings = 17;
using postgres::kNewestVersion;
/// Below the 64 subxids that overflow a standby, with room for a few that other statements take.
constexpr int kSavepointsPerCommit = 60;

Override group_key(const workload::Group& group, std::string_view key, Json value) {
  return {fmt::format("clients.{}.{}", group.name, key), std::move(value)};
}

void add_savepoint_fixes(const workload::Group& group, const workload::GroupResult& outcome, std::vector<Fix>& fixes) {
  bool has_savepoints = false;
  std::int64_t peak = 0;
  for (const workload::ScriptResult& script : outcome.scripts) {
    has_savepoints = has_savepoints || script.subxids.has_savepoints;
    peak = std::max(peak, script.subxids.peak_assigned);
  }
  const bool autosaves = group.autosave != workload::Autosave::kNever;
  if (has_savepoints && !group.drop_savepoints) {
    fixes.push_back(
        {"drop_savepoints", "drop the savepoints of " + group.name, {group_key(group, "drop_savepoints", true)}});
  }
  if (autosaves) {
    fixes.push_back({"autosave_off", "turn autosave off for " + group.name, {group_key(group, "autosave", "never")}});
  }
  if ((has_savepoints || autosaves) && peak > kSavepointsPerCommit) {
    fixes.push_back({"commit_every",
                     fmt::format("commit {} every {} savepoints", group.name, kSavepointsPerCommit),
                     {group_key(group, "commit_every", kSavepointsPerCommit)}});
  }
}

void add_long_transaction_fix(const Scenario& scenario, const workload::Result& result, std::vector<Fix>& fixes) {
  if (!has_long_transaction(result)) {
    return;
  }
  const workload::OldestTransaction& oldest = *result.oldest_transaction;
  const workload::Group& group = scenario.experiment.groups[oldest.group];
  const workload::GroupResult& outcome = result.groups[oldest.group];
  if (outcome.throughput.transactions > 10 * outcome.clients) {
    return;  // It is a straggler of a busy group, which stopping would silence.
  }
  // Its age at time zero and its end shrink together, so that it lasts a twentieth as long.
  constexpr double kShare = 0.05;
  const double age_s = sim::to_seconds(group.age);
  const double stop_s =
      sim::to_seconds(group.start) + std::clamp(oldest.age_s - age_s, 0.0, result.measured_s) * kShare;
  Fix fix{"end_long_transaction",
          fmt::format("end the long transaction of {} sooner, {} into the run", group.name, span_text(stop_s)),
          {group_key(group, "stop", fmt::format("{:.6f}s", std::max(stop_s, 1e-6)))}};
  if (age_s > 0) {
    fix.overrides.push_back(group_key(group, "age", fmt::format("{:.6f}s", age_s * kShare)));
  }
  fixes.push_back(std::move(fix));
}

void add_pool_fixes(const workload::Group& group, const workload::Throughput& done, std::vector<Fix>& fixes) {
  const int connections = group.pool.value_or(group.count);
  if (group.idle) {
    fixes.push_back(
        {"fewer_connections", "close the idle connections of " + group.name, {group_key(group, "count", 1)}});
    return;
  }
  // A pool that is larger than the connections in use changes little but the idle ones.
  const double in_use = done.latency_ms ? done.tps * done.latency_ms->mean / 1000 : connections;
  for (const int size : {connections / 2, connections / 8, connections / 32}) {
    if (size >= 4 && (size < in_use || connections > 100)) {
      fixes.push_back({"fewer_connections",
                       fmt::format("fewer connections: a pool of {} for {}", size, group.name),
                       {group_key(group, "pool", size)}});
    }
  }
}

/// The buffers for `pages` and as many again, as a setting takes them.
std::int64_t buffers_for(std::int64_t pages, std::int64_t today) {
  constexpr std::int64_t kMost = 131'072;
  const auto wanted = static_cast<std::uint64_t>(std::max({2 * pages, 2 * today, std::int64_t{1024}}));
  return std::min(static_cast<std::int64_t>(std::bit_ceil(wanted)), kMost);
}

void add_version_fixes(const Scenario& scenario, const workload::Result& result, std::vector<Fix>& fixes) {
  const std::int64_t version = scenario.experiment.cluster.primary.version;
  const bool upgrade = version < kFirstVersionWithSlruSettings;
  Fix fix{"slru_buffers"};
  if (upgrade) {
    fix.overrides.push_back({"postgres.version", kFirstVersionWithSlruSettings});
  }
  std::vector<std::string> settings;
  for (const SlruNeed& need : slru_needs(scenario.experiment, result)) {
    const std::int64_t buffers = buffers_for(need.pages, need.buffers);
    settings.push_back(fmt::format("{} = {}", need.setting, buffers));
    fix.overrides.push_back({"postgres.settings." + need.setting, buffers});
    if (!scenario.input["standby"]["settings"][need.setting].is_null()) {
      fix.overrides.push_back({"standby.settings." + need.setting, buffers});
    }
  }
  fix.description =
      fmt::format("{}more SLRU buffers: {}", upgrade ? "version 17 with " : "", fmt::join(settings, ", "));
  fixes.push_back(std::move(fix));
  if (version < kNewestVersion) {
    fixes.push_back({"newer_version",
                     fmt::format("upgrade to version {}, settings unchanged", kNewestVersion),
                     {{"postgres.version", kNewestVersion}}});
  }
}

/// Spreading is only worth a try where rows are fought over: by writers, or by the sharers of a foreign key.
void add_spread_fixes(const workload::Group& group, const workload::GroupResult& outcome,
                      const workload::Result& result, std::vector<Fix>& fixes) {
  constexpr int kFactor = 16;
  if (!outcome.draws_keys || (row_wait_share(outcome) < 0.1 && !makes_multixacts(result))) {
    return;
  }
  Fix fix{"spread_hot_rows",
          fmt::format("spread each hot row or foreign key of {} over {} rows", group.name, kFactor),
          {group_key(group, "spread", kFactor)}};
  for (const auto& [table, rows] : result.table_rows) {
    if (rows > 0 && rows <= workload::pgbench::kNarrowRange) {
      fix.overrides.push_back({"schema.rows." + table, rows * kFactor});
    }
  }
  fixes.push_back(std::move(fix));
}

}  // namespace

std::vector<Fix> released_fixes(const Scenario& scenario, const workload::Result& result) {
  std::vector<Fix> fixes;
  for (std::size_t index = 0; index < result.groups.size(); ++index) {
    const workload::Group& group = scenario.experiment.groups[index];
    add_savepoint_fixes(group, result.groups[index], fixes);
    add_pool_fixes(group, result.groups[index].throughput, fixes);
    add_spread_fixes(group, result.groups[index], result, fixes);
  }
  add_long_transaction_fix(scenario, result, fixes);
  add_version_fixes(scenario, result, fixes);
  if (result.servers.size() > 1 && logs_for_decoding(scenario.experiment)) {
    fixes.push_back({"wal_level",
                     "wal_level = replica, if nothing needs logical decoding",
                     {{"postgres.settings.wal_level", "replica"}}});
  }
  return fixes;
}

std::vector<Fix> unreleased_fixes(const Scenario& scenario) {
  const std::vector<Override> designs{{"strategy.subtrans", "minimized"},
                                      {"strategy.subtrans", "hash-based"},
                                      {"strategy.subtrans", "csn"},
                                      {"strategy.max_cached_subxids", 256},
                                      {"strategy.xip_search", "hash"}};
  std::vector<Fix> fixes;
  for (const Override& design : designs) {
    if (!(scenario.document.at_path(design.key) == design.value)) {
      fixes.push_back(
          {"unreleased", fmt::format("unreleased design: {} = {}", design.key, design.value.text()), {design}});
    }
  }
  return fixes;
}

}  // namespace xactsim::app

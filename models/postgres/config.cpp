#include "xactsim/postgres/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace xactsim::postgres {
namespace {

constexpr std::int64_t kIntMax = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t kBankSize = 16;
constexpr std::int64_t kMaxSlruBuffers = 131072;

/// Models SimpleLruAutotuneBuffers().
int tuned_buffers(std::int64_t setting, std::int64_t shared_buffers) {
  const std::int64_t tuned = std::clamp<std::int64_t>(shared_buffers / 512 / kBankSize * kBankSize, kBankSize, 1024);
  return static_cast<int>(setting == 0 ? tuned : setting);
}

}  // namespace

std::span<const SettingInfo> setting_table() {
  using enum SettingType;
  const auto choose = [](std::string_view name, std::int64_t Settings::*member,
                         std::vector<SettingInfo::Choice> choices) {
    return SettingInfo{.name = name, .member = member, .type = choice, .choices = std::move(choices)};
  };
  const auto fraction = [](std::string_view name, std::int64_t Settings::*member, SettingType type, std::int64_t min,
                           std::int64_t steps) {
    return SettingInfo{.name = name, .member = member, .type = type, .min = min, .max = 100, .steps_per_unit = steps};
  };
  static const std::vector<SettingInfo> table{
      {"shared_buffers", &Settings::shared_buffers, pages, 16, kIntMax / 2},
      {"subtransaction_buffers", &Settings::subtransaction_buffers, pages, 0, kMaxSlruBuffers, kBankSize, 17},
      {"transaction_buffers", &Settings::transaction_buffers, pages, 0, kMaxSlruBuffers, kBankSize, 17},
      {"multixact_offset_buffers", &Settings::multixact_offset_buffers, pages, 16, kMaxSlruBuffers, kBankSize, 17},
      {"multixact_member_buffers", &Settings::multixact_member_buffers, pages, 16, kMaxSlruBuffers, kBankSize, 17},
      {"max_connections", &Settings::max_connections, integer, 1, 262143},
      {"max_locks_per_transaction", &Settings::max_locks_per_transaction, integer, 10, kIntMax},
      {"max_pred_locks_per_transaction", &Settings::max_pred_locks_per_transaction, integer, 10, kIntMax},
      {"max_pred_locks_per_relation", &Settings::max_pred_locks_per_relation, integer, -kIntMax - 1, kIntMax},
      {"max_pred_locks_per_page", &Settings::max_pred_locks_per_page, integer, 0, kIntMax},
      choose("synchronous_commit", &Settings::synchronous_commit,
             {{"on", 1},
              {"off", 0},
              {"local", 2},
              {"remote_write", 3},
              {"remote_apply", 4},
              {"true", 1},
              {"false", 0},
              {"yes", 1},
              {"no", 0},
              {"1", 1},
              {"0", 0}}),
      {.name = "synchronous_standby_names",
       .member = &Settings::synchronous_standby_names,
       .type = names,
       .choices = {{"", 0}, {"*", 1}}},
      {"max_replication_slots", &Settings::max_replication_slots, integer, 0, 262143},
      {"track_commit_timestamp", &Settings::track_commit_timestamp, boolean},
      {"fsync", &Settings::fsync, boolean},
      choose("wal_level", &Settings::wal_level,
             {{"minimal", 0}, {"replica", 1}, {"logical", 2}, {"archive", 1}, {"hot_standby", 1}}),
      {"wal_writer_delay", &Settings::wal_writer_delay_ms, milliseconds, 1, 10000},
      {"wal_buffers", &Settings::wal_buffers, pages, -1, 262143},
      {"full_page_writes", &Settings::full_page_writes, boolean},
      {"wal_log_hints", &Settings::wal_log_hints, boolean},
      {"data_checksums", &Settings::data_checksums, boolean},
      {"max_wal_size", &Settings::max_wal_size_mb, megabytes, 2, kIntMax},
      {.name = "checkpoint_completion_target",
       .member = &Settings::checkpoint_completion_millionths,
       .type = integer,
       .steps_per_unit = 1'000'000},
      {"checkpoint_timeout", &Settings::checkpoint_timeout_s, seconds, 30, 86400},
      {"hot_standby_feedback", &Settings::hot_standby_feedback, boolean},
      {"max_standby_streaming_delay", &Settings::max_standby_streaming_delay_ms, milliseconds, -1, kIntMax},
      {"deadlock_timeout", &Settings::deadlock_timeout_ms, milliseconds, 1, kIntMax},
      {"statement_timeout", &Settings::statement_timeout_ms, milliseconds, 0, kIntMax},
      {"lock_timeout", &Settings::lock_timeout_ms, milliseconds, 0, kIntMax},
      {"idle_in_transaction_session_timeout", &Settings::idle_in_transaction_session_timeout_ms, milliseconds, 0,
       kIntMax},
      choose("default_transaction_isolation", &Settings::default_transaction_isolation,
             {{"read committed", 0}, {"repeatable read", 1}, {"serializable", 2}, {"read uncommitted", 0}}),
      {"default_transaction_deferrable", &Settings::default_transaction_deferrable, boolean},
      {"transaction_timeout", &Settings::transaction_timeout_ms, milliseconds, 0, kIntMax, 1, 17},
      {"commit_delay", &Settings::commit_delay_us, integer, 0, 100'000},
      {"commit_siblings", &Settings::commit_siblings, integer, 0, 1000},
      choose("plan_cache_mode", &Settings::plan_cache_mode,
             {{"auto", 0}, {"force_generic_plan", 1}, {"force_custom_plan", 2}}),
      {"autovacuum", &Settings::autovacuum, boolean},
      {"autovacuum_naptime", &Settings::autovacuum_naptime_s, seconds, 1, kIntMax / 1000},
      {"autovacuum_max_workers", &Settings::autovacuum_max_workers, integer, 1, 262143},
      {"autovacuum_vacuum_threshold", &Settings::autovacuum_vacuum_threshold, integer, 0, kIntMax},
      {"autovacuum_vacuum_max_threshold", &Settings::autovacuum_vacuum_max_threshold, integer, -1, kIntMax},
      {"autovacuum_vacuum_insert_threshold", &Settings::autovacuum_vacuum_insert_threshold, integer, -1, kIntMax},
      {"autovacuum_analyze_threshold", &Settings::autovacuum_analyze_threshold, integer, 0, kIntMax},
      fraction("autovacuum_vacuum_scale_factor", &Settings::autovacuum_vacuum_scale_millionths, integer, 0, 1'000'000),
      fraction("autovacuum_vacuum_insert_scale_factor", &Settings::autovacuum_vacuum_insert_scale_millionths, integer,
               0, 1'000'000),
      fraction("autovacuum_analyze_scale_factor", &Settings::autovacuum_analyze_scale_millionths, integer, 0,
               1'000'000),
      fraction("autovacuum_vacuum_cost_delay", &Settings::autovacuum_vacuum_cost_delay_us, milliseconds, -1, 1000),
      {"autovacuum_vacuum_cost_limit", &Settings::autovacuum_vacuum_cost_limit, integer, -1, 10000},
      fraction("vacuum_cost_delay", &Settings::vacuum_cost_delay_us, milliseconds, 0, 1000),
      {"vacuum_cost_limit", &Settings::vacuum_cost_limit, integer, 1, 10000},
      {"vacuum_cost_page_hit", &Settings::vacuum_cost_page_hit, integer, 0, 10000},
      {"vacuum_cost_page_miss", &Settings::vacuum_cost_page_miss, integer, 0, 10000},
      {"vacuum_cost_page_dirty", &Settings::vacuum_cost_page_dirty, integer, 0, 10000},
      {"autovacuum_freeze_max_age", &Settings::autovacuum_freeze_max_age, integer, 100'000, 2'000'000'000},
      {"autovacuum_multixact_freeze_max_age", &Settings::autovacuum_multixact_freeze_max_age, integer, 10'000,
       2'000'000'000},
      {"vacuum_freeze_min_age", &Settings::vacuum_freeze_min_age, integer, 0, 1'000'000'000},
      {"vacuum_multixact_freeze_min_age", &Settings::vacuum_multixact_freeze_min_age, integer, 0, 1'000'000'000},
      {"vacuum_freeze_table_age", &Settings::vacuum_freeze_table_age, integer, 0, 2'000'000'000},
      {"vacuum_multixact_freeze_table_age", &Settings::vacuum_multixact_freeze_table_age, integer, 0, 2'000'000'000},
      {"vacuum_failsafe_age", &Settings::vacuum_failsafe_age, integer, 0, 2'100'000'000},
      {"vacuum_truncate", &Settings::vacuum_truncate, boolean, 0, 1, 1, 18},
  };
  return table;
}

Settings default_settings(int version) {
  return {.max_locks_per_transaction = version_of(version).default_max_locks_per_transaction,
          .data_checksums = version >= 18 ? 1 : 0,
          .checkpoint_completion_millionths = version >= 14 ? 900'000 : 500'000,
          .vacuum_cost_page_miss = version >= 14 ? 2 : 10};
}

StandbyWait standby_wait_of(SynchronousCommit level) {
  using enum StandbyWait;
  return std::array{none, flush, none, write, apply}.at(static_cast<std::size_t>(level));
}

SlruSizes slru_sizes(int version, const Settings& settings) {
  const Version& features = version_of(version);
  if (!features.slru_banks) {
    return {32, static_cast<int>(std::clamp<std::int64_t>(settings.shared_buffers / 512, 4, 128)),
            features.multixact_offset_buffers, features.multixact_member_buffers};
  }
  return {tuned_buffers(settings.subtransaction_buffers, settings.shared_buffers),
          tuned_buffers(settings.transaction_buffers, settings.shared_buffers),
          static_cast<int>(settings.multixact_offset_buffers), static_cast<int>(settings.multixact_member_buffers)};
}

XipSearch ServerConfig::xip_search() const {
  return strategy.xip_search.value_or(version_of(version).simd_xip_search ? XipSearch::simd : XipSearch::linear);
}

int ServerConfig::fast_path_slots() const {
  const std::uint64_t wanted =
      std::clamp<std::int64_t>(settings.max_locks_per_transaction, kFastPathSlotsPerGroup, kMostFastPathSlots);
  return strategy.fast_path_slots.value_or(
      version_of(version).fast_path_groups ? static_cast<int>(std::bit_ceil(wanted)) : kFastPathSlotsPerGroup);
}

std::string name_of(WaitEvent event, const ServerConfig& config) {
  const std::vector<std::string>& declared = config.strategy.declared.tranches;
  const std::optional<std::size_t> number = declared_number(event);
  return !number                     ? std::string{name_of(event, config.version)}
         : *number < declared.size() ? "LWLock:" + declared[*number]
                                     : "";
}

std::string name_of(SlruKind kind, const ServerConfig& config) {
  const std::vector<std::string>& declared = config.strategy.declared.slrus;
  const auto number = static_cast<std::size_t>(kind);
  return number < kSlruCount                     ? std::string{name_of(kind)}
         : number - kSlruCount < declared.size() ? declared[number - kSlruCount]
                                                 : "";
}

std::vector<std::string> caveats(const ClusterConfig& config) {
  const auto on_either = [&](auto holds) {
    return holds(config.primary) || (config.standby && holds(*config.standby));
  };
  std::vector<std::string> notes;
  if (config.primary.version == kOldestVersion) {
    notes.emplace_back(
        "PostgreSQL 12 runs as 13, with its own names for wait events and its eager start of subtransactions");
  }
  if (const ServerConfig& primary = config.primary; primary.minor_version) {
    const Version& version = version_of(primary.version);
    std::string note =
        fmt::format("PostgreSQL {0}.{1} runs as the latest release of {0}", primary.version, *primary.minor_version);
    if (!primary.is_at_least_minor(version.first_minor_to_compress_often)) {
      note += ", but its standby seldom compresses KnownAssignedXids";
    }
    if (!primary.is_at_least_minor(version.first_minor_to_reset_overflow)) {
      note += " and never resets lastOverflowedXid";
    }
    if (!primary.is_at_least_minor(version.first_minor_to_dequeue_directly)) {
      note += "; a backend searches an LWLock's wait list in order to leave it";
    }
    notes.push_back(std::move(note));
  }
  if (on_either([](const ServerConfig& server) { return server.strategy.max_cached_subxids != 64; })) {
    notes.emplace_back("no published run backs a max_cached_subxids other than 64: this result is a prediction only");
  }
  if (on_either([](const ServerConfig& server) {
        return server.strategy.wal_insert_locks != StrategyConfig{}.wal_insert_locks || server.strategy.slru_bank_size;
      })) {
    notes.emplace_back(
        "no published run backs a change of wal_insert_locks or slru_bank_size: this result is a prediction only");
  }
  return notes;
}

}  // namespace xactsim::postgres

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/machine/costs.hpp"
#include "xactsim/postgres/stats.hpp"
#include "xactsim/postgres/upkeep_status.hpp"
#include "xactsim/postgres/version.hpp"
#include "xactsim/postgres/xid.hpp"

namespace xactsim::postgres {

class LwLockAlgorithm;
class Server;
class SlruPolicy;
class Strategy;

enum class WalLevel : std::uint8_t { minimal, replica, logical };
enum class Isolation : std::uint8_t { read_committed, repeatable_read, serializable };
enum class PlanCacheMode : std::uint8_t { automatic, force_generic_plan, force_custom_plan };

enum class SynchronousCommit : std::uint8_t { off, on, local, remote_write, remote_apply };
/// What a synchronous standby must have done with a commit record before the commit returns.
enum class StandbyWait : std::uint8_t { write, flush, apply, none };
StandbyWait standby_wait_of(SynchronousCommit level);

/// The server settings that the model uses, in PostgreSQL's base units and with its defaults.
/// All are integers so that one table can describe them: a boolean is 0 or 1, an enum the value of its choice.
struct Settings {
  std::int64_t shared_buffers = 16384;      ///< Pages.
  std::int64_t subtransaction_buffers = 0;  ///< 0 means sized from `shared_buffers`.
  std::int64_t transaction_buffers = 0;
  std::int64_t multixact_offset_buffers = 16;
  std::int64_t multixact_member_buffers = 32;
  std::int64_t max_connections = 100;  ///< See `ServerConfig::enforces_max_connections`.
  std::int64_t max_locks_per_transaction = 64;
  std::int64_t max_pred_locks_per_transaction = 64;
  std::int64_t max_pred_locks_per_relation = -2;  ///< Below 0, it divides `max_pred_locks_per_transaction`.
  std::int64_t max_pred_locks_per_page = 2;
  std::int64_t synchronous_commit = 1;
  std::int64_t synchronous_standby_names = 0;  ///< Whether there are any.
  std::int64_t max_replication_slots = 10;
  std::int64_t track_commit_timestamp = 0;
  std::int64_t fsync = 1;
  std::int64_t wal_level = static_cast<std::int64_t>(WalLevel::replica);
  std::int64_t wal_writer_delay_ms = 200;
  std::int64_t wal_buffers = -1;  ///< Pages. -1 means sized from `shared_buffers`.
  std::int64_t full_page_writes = 1;
  std::int64_t wal_log_hints = 0;
  std::int64_t data_checksums = 0;
  std::int64_t max_wal_size_mb = 1024;
  std::int64_t checkpoint_timeout_s = 300;
  std::int64_t checkpoint_completion_millionths = 900'000;
  std::int64_t hot_standby_feedback = 0;
  std::int64_t max_standby_streaming_delay_ms = 30000;  ///< -1 waits for ever.
  std::int64_t deadlock_timeout_ms = 1000;
  std::int64_t statement_timeout_ms = 0;
  std::int64_t lock_timeout_ms = 0;
  std::int64_t idle_in_transaction_session_timeout_ms = 0;
  std::int64_t default_transaction_isolation = static_cast<std::int64_t>(Isolation::read_committed);
  std::int64_t default_transaction_deferrable = 0;
  std::int64_t transaction_timeout_ms = 0;
  std::int64_t commit_delay_us = 0;
  std::int64_t commit_siblings = 5;
  std::int64_t plan_cache_mode = static_cast<std::int64_t>(PlanCacheMode::automatic);
  std::int64_t autovacuum = 1;
  std::int64_t autovacuum_naptime_s = 60;
  std::int64_t autovacuum_max_workers = 3;
  std::int64_t autovacuum_vacuum_threshold = 50;
  std::int64_t autovacuum_vacuum_max_threshold = 100'000'000;
  std::int64_t autovacuum_vacuum_insert_threshold = 1000;
  std::int64_t autovacuum_analyze_threshold = 50;
  std::int64_t autovacuum_vacuum_scale_millionths = 200'000;
  std::int64_t autovacuum_vacuum_insert_scale_millionths = 200'000;
  std::int64_t autovacuum_analyze_scale_millionths = 100'000;
  std::int64_t autovacuum_vacuum_cost_delay_us = 2000;
  std::int64_t autovacuum_vacuum_cost_limit = -1;
  std::int64_t vacuum_cost_delay_us = 0;
  std::int64_t vacuum_cost_limit = 200;
  std::int64_t vacuum_cost_page_hit = 1;
  std::int64_t vacuum_cost_page_miss = 2;
  std::int64_t vacuum_cost_page_dirty = 20;
  std::int64_t autovacuum_freeze_max_age = 200'000'000;
  std::int64_t autovacuum_multixact_freeze_max_age = 400'000'000;
  std::int64_t vacuum_freeze_min_age = 50'000'000;
  std::int64_t vacuum_multixact_freeze_min_age = 5'000'000;
  std::int64_t vacuum_freeze_table_age = 150'000'000;
  std::int64_t vacuum_multixact_freeze_table_age = 150'000'000;
  std::int64_t vacuum_failsafe_age = 1'600'000'000;
  std::int64_t vacuum_truncate = 1;
};

/// Of a list of `names`, only whether it is empty is kept.
enum class SettingType : std::uint8_t { boolean, integer, pages, megabytes, milliseconds, seconds, choice, names };

struct SettingInfo {
  struct Choice {
    std::string_view name;
    std::int64_t value;
  };
  std::string_view name;
  std::int64_t Settings::*member;
  SettingType type;
  std::int64_t min = 0;
  std::int64_t max = 1;
  std::int64_t multiple_of = 1;
  int since_version = kOldestVersion;
  std::vector<Choice> choices{};    ///< The first with a value is its usual name.
  std::int64_t steps_per_unit = 1;  ///< For a setting that takes fractions: its member counts in these.
};
std::span<const SettingInfo> setting_table();
/// Those of a new cluster.
Settings default_settings(int version);

/// Buffers in each SLRU.
struct SlruSizes {
  int subtransaction;
  int transaction;
  int multixact_offset;
  int multixact_member;
};
SlruSizes slru_sizes(int version, const Settings& settings);

enum class XipSearch : std::uint8_t { linear, simd, hash, sort, eager_hash };
enum class SubxactStart : std::uint8_t { eager, lazy };
enum class LockReplay : std::uint8_t { list, buckets, bloom, hash };

using StrategyFactory = std::function<std::unique_ptr<Strategy>(Server&)>;
/// Each is asked once for every SLRU or tranche of a server. Null leaves that one as it is.
using SlruPolicyFactory = std::function<std::shared_ptr<SlruPolicy>(Server&, SlruKind)>;
using LwLockFactory = std::function<std::shared_ptr<LwLockAlgorithm>(Server&, WaitEvent)>;

/// The keys under `strategy`.
struct StrategyConfig {
  /// The `subtrans` design and its own switches (a boolean is 0 or 1); `strategies::Design::configure` sets both.
  /// The switches of a lock or an SLRU policy are here as "DESIGN.SWITCH".
  StrategyFactory factory;
  std::map<std::string, std::int64_t, std::less<>> switches;

  std::optional<XipSearch> xip_search;              ///< Empty: the version's.
  int xip_hash_threshold = 60;                      ///< Shorter arrays are searched linearly under `hash` and `sort`.
  SubxactStart subxact_start = SubxactStart::lazy;  ///< Lazy from 13 on.
  LockReplay lock_replay = LockReplay::hash;
  int lock_replay_buckets = 1024;
  bool lock_replay_flag = true;
  bool clog_group_update = true;
  int max_cached_subxids = 64;
  std::optional<int> fast_path_slots;  ///< In whole groups. Empty: the version's.
  int lock_partitions = 16;
  int wal_insert_locks = 8;
  std::optional<int> slru_bank_size{};  ///< Empty: the version's.

  /// The further parts of that design, and of the chosen lock and SLRU policy, which `configure` sets too.
  Declarations declared{};
  SlruPolicyFactory slru_policy{};
  LwLockFactory lwlock_algorithm{};

  std::int64_t switch_or(std::string_view name, std::int64_t fallback) const {
    const auto found = switches.find(name);
    return found != switches.end() ? found->second : fallback;
  }
};

constexpr int kFastPathSlotsPerGroup = 16;
constexpr int kMostFastPathSlots = 1024 * kFastPathSlotsPerGroup;

struct ServerConfig {
  machine::MachineConfig machine;
  int version = 17;
  Settings settings;
  StrategyConfig strategy;
  std::optional<int> minor_version;                    ///< Empty: the latest.
  std::optional<sim::Duration> checkpoint_interval{};  ///< In place of the setting, which is at least 30 s.
  bool enforces_max_connections = false;               ///< If not, the setting is raised to the number of clients.

  XipSearch xip_search() const;
  int fast_path_slots() const;
  bool is_at_least_minor(int minor) const { return minor_version.value_or(minor) >= minor; }
};

struct ClusterConfig {
  ServerConfig primary;
  std::optional<ServerConfig> standby;
  /// The first xid handed out: about where a new cluster stands once it has its tables.
  Xid next_xid = 1000;
  Ages ages{};  ///< At the start.
  /// It starts at a typical moment between two checkpoints, and not just after one.
  bool is_mid_cycle = false;
};

/// As the server names them, a design's own included. Empty for one that its design has not declared.
std::string name_of(WaitEvent event, const ServerConfig& config);
std::string name_of(SlruKind kind, const ServerConfig& config);

/// What a reader of the result should know about these choices: untested designs, version 12, a minor release.
std::vector<std::string> caveats(const ClusterConfig& config);

}  // namespace xactsim::postgres

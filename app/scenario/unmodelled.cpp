#include "xactsim/app/scenario/unmodelled.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "xactsim/app/scenario/settings.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::app {
namespace {

using pgsql::is_listed;
using postgres::SettingType;

struct Limit {
  std::string_view name;
  double UnmodelledSettings::*member;
  double bytes_in_unit = 0;  ///< For a size: what a bare number counts.
};

constexpr std::array<Limit, 4> kLimits{{
    {"work_mem", &UnmodelledSettings::work_mem_bytes, 0x1p10},
    {"max_parallel_workers_per_gather", &UnmodelledSettings::parallel_workers_per_gather},
    {"jit", &UnmodelledSettings::jit},
    {"jit_above_cost", &UnmodelledSettings::jit_above_cost},
}};

/// Booleans are spelled 0 and 1 here.
struct Switch {
  std::string_view names;
  std::string_view harmless_values;  ///< "+" stands for any number above 0.
  Matters matters;
};

constexpr std::array<Switch, 18> kSwitches{{
    {"array_nulls standard_conforming_strings enable_indexscan enable_nestloop enable_partition_pruning enable_tidscan",
     "1", Matters::always},
    {"debug_assertions debug_discard_caches debug_parallel_query force_parallel_mode ignore_system_indexes "
     "transform_null_equals",
     "0", Matters::always},
    {"debug_io_direct local_preload_libraries session_preload_libraries shared_preload_libraries", "", Matters::always},
    {"block_size wal_block_size", "8192", Matters::always},
    {"old_snapshot_threshold", "-1", Matters::always},
    {"default_table_access_method", "heap", Matters::always},
    {"autovacuum_max_parallel_workers default_transaction_read_only vacuum_defer_cleanup_age", "0",
     Matters::with_writes},
    {"session_replication_role", "origin local", Matters::with_writes},
    {"track_counts", "1", Matters::with_writes},
    {"wal_consistency_checking", "", Matters::with_writes},
    {"wal_compression", "0", Matters::with_forced_checkpoints},
    {"log_statement pgaudit.log", "none ddl", Matters::with_many_statements},
    {"log_min_duration_statement auto_explain.log_min_duration", "-1 +", Matters::with_many_statements},
    {"log_duration log_executor_stats log_parser_stats log_planner_stats log_statement_stats debug_print_parse "
     "debug_print_plan debug_print_raw_parse debug_print_rewritten auto_explain.log_analyze",
     "0", Matters::with_many_statements},
    {"log_min_messages", "info notice warning error log fatal panic", Matters::with_many_statements},
    {"recovery_min_apply_delay", "0", Matters::with_standby},
    {"wal_receiver_status_interval", "+", Matters::with_standby},
    {"idle_session_timeout", "0", Matters::with_idle_sessions},
}};

/// These only watch the server, or do nothing until they are asked to.
constexpr std::string_view kHarmlessLibraries =
    "auth_delay auto_explain passwordcheck pg_cron pg_prewarm pg_qualstats pg_stat_kcache pg_stat_statements pg_tle "
    "pg_wait_sampling pgaudit plpgsql rds_casts rdsutils";

// The other settings of PostgreSQL 12 to 19. They concern connecting, files and formats, or the planner's choices, or
// they only tune a mechanism whose own rule says when it is reached, or move a little work between processes.
constexpr std::string_view kHarmlessFamilies =
    "archive_ bgwriter_ bonjour client_ cpu_ data_ dynamic_ effective_ enable_ file_ geqo gin_ huge_page io_ jit_ "
    "krb_ lc_ log_ maintenance_ max_ min_ parallel_ primary_ recovery_ send_abort_ server_ shared_memory_ ssl stats_ "
    "syslog_ tcp_ temp_ timezone trace_ track_ unix_socket_ wal_ xml";
constexpr std::string_view kHarmlessSettings =
    "allow_alter_system allow_in_place_tablespaces allow_system_table_mods application_name authentication_timeout "
    "autovacuum_work_mem autovacuum_worker_slots backend_flush_after backslash_quote backtrace_functions bytea_output"
    " check_function_bodies checkpoint_flush_after checkpoint_warning cluster_name commit_timestamp_buffers "
    "compute_query_id config_file constraint_exclusion createrole_self_grant cursor_tuple_fraction datestyle "
    "db_user_namespace debug_logical_replication_streaming debug_pretty_print default_statistics_target "
    "default_tablespace default_text_search_config default_toast_compression "
    "escape_string_warning event_source event_triggers exit_on_error extension_control_path external_pid_file "
    "extra_float_digits from_collapse_limit gss_accept_delegation hash_mem_multiplier hba_file hot_standby "
    "icu_validation_level ident_file idle_replication_slot_timeout ignore_checksum_failure ignore_invalid_pages "
    "in_hot_standby integer_datetimes intervalstyle join_collapse_limit listen_addresses lo_compat_privileges "
    "logging_collector logical_decoding_work_mem md5_password_warnings notify_buffers num_os_semaphores "
    "oauth_validator_libraries operator_precedence_warning output_plugin_libraries password_encryption port "
    "post_auth_delay pre_auth_delay promote_trigger_file quote_all_identifiers random_page_cost "
    "recursive_worktable_factor remove_temp_files_after_crash reserved_connections restart_after_crash "
    "restore_command restrict_nonsystem_relation_kind row_security scram_iterations search_path segment_size "
    "seq_page_cost serializable_buffers summarize_wal superuser_reserved_connections sync_replication_slots "
    "synchronize_seqscans synchronized_standby_slots transaction_deferrable transaction_isolation "
    "transaction_read_only update_process_title vacuum_buffer_usage_limit vacuum_cleanup_index_scale_factor "
    "vacuum_max_eager_freeze_failure_rate vacuum_multixact_failsafe_age "
    "zero_damaged_pages autovacuum_analyze_score_weight autovacuum_freeze_score_weight "
    "autovacuum_multixact_freeze_score_weight autovacuum_vacuum_insert_score_weight autovacuum_vacuum_score_weight "
    "debug_exec_backend hosts_file password_expiration_warning_threshold timing_clock_source";

/// Any other may be a fork's, such as those of Aurora's storage, or a slip. An extension's has a dot.
bool is_known(const std::string& name) {
  static const std::vector<std::string> families = split(kHarmlessFamilies, ' ');
  return name.find('.') != std::string::npos || is_listed(name, kHarmlessSettings) ||
         std::ranges::any_of(families, [&](const std::string& family) { return name.starts_with(family); });
}

std::optional<std::int64_t> read_as(SettingType type, const Json& value) {
  try {
    return setting_value(value, {.type = type, .min = -1, .max = std::int64_t{1} << 50});
  } catch (const sim::InputError&) {
    return std::nullopt;
  }
}

/// In the setting's own unit.
std::optional<double> number_in(const Json& value, double bytes_in_unit) {
  constexpr double kPageBytes = 8192;
  if (const std::optional<double> bare = parse_number(trimmed(value.text()))) {
    return bare;
  }
  if (bytes_in_unit > 0) {
    const std::optional<std::int64_t> pages = read_as(SettingType::pages, value);
    return pages ? std::optional{static_cast<double>(*pages) * kPageBytes / bytes_in_unit} : std::nullopt;
  }
  const std::optional<std::int64_t> flag = read_as(SettingType::boolean, value);
  return flag ? flag : read_as(SettingType::milliseconds, value);
}

bool is_harmless(const Switch& rule, const std::string& name, const Json& value) {
  if (name.ends_with("_libraries")) {
    return std::ranges::all_of(split(value.text(), ','), [](std::string library) {
      std::erase_if(library, [](char c) { return c == '"' || c == ' '; });
      return library.empty() || is_listed(library.substr(library.rfind('/') + 1), kHarmlessLibraries);
    });
  }
  const std::optional<double> number = number_in(value, 0);
  return is_listed(number ? fmt::format("{}", *number) : lower_case(trimmed(value.text())), rule.harmless_values) ||
         (number > 0 && is_listed("+", rule.harmless_values));
}

const Limit* find_limit(const std::string& name) {
  const auto* found = std::ranges::find(kLimits, name, &Limit::name);
  return found == kLimits.end() ? nullptr : found;
}

std::optional<Matters> departure_of(const std::string& name, const Json& value) {
  const auto* rule = std::ranges::find_if(kSwitches, [&](const Switch& one) { return is_listed(name, one.names); });
  if (rule == kSwitches.end()) {
    return is_known(name) ? std::nullopt : std::optional{Matters::if_it_exists};
  }
  // A result has blanked the values that were harmless.
  return value == "" || is_harmless(*rule, name, value) ? std::nullopt : std::optional{rule->matters};
}

}  // namespace

void UnmodelledSettings::set(const std::string& name, const Json& value) {
  departures.erase(name);
  if (const Limit* limit = find_limit(name)) {
    if (const std::optional<double> number = number_in(value, limit->bytes_in_unit)) {
      this->*limit->member = *number * std::max(limit->bytes_in_unit, 1.0);
    } else if (value != "") {
      departures[name] = Matters::always;
    }
  } else if (const std::optional<Matters> matters = departure_of(name, value)) {
    departures[name] = *matters;
  }
}

bool is_limit_of_model(const std::string& name) { return find_limit(name) != nullptr; }

std::string value_for_sharing(const std::string& name, const Json& value) {
  constexpr const char* kWithheld = "withheld";
  if (const Limit* limit = find_limit(name)) {
    return value == "" || number_in(value, limit->bytes_in_unit) ? value.text() : kWithheld;
  }
  return departure_of(name, value) ? kWithheld : "";
}

}  // namespace xactsim::app

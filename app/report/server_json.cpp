#include "xactsim/app/report/server_json.hpp"

#include <algorithm>
#include <cmath>

#include "xactsim/app/findings/evidence.hpp"

namespace xactsim::app {
namespace {

using postgres::ServerStats;

Json slru_json(const ServerStats& stats, const postgres::ServerConfig& config) {
  Json json = Json::object();
  for (std::size_t kind = 0; kind < postgres::kSlruCount + config.strategy.declared.slrus.size(); ++kind) {
    const postgres::SlruStats& slru = stats.slru[kind];
    json.set(name_of(static_cast<postgres::SlruKind>(kind), config),
             Json::object({{"blks_hit", slru.blks_hit},
                           {"blks_read", slru.blks_read},
                           {"blks_zeroed", slru.blks_zeroed},
                           {"blks_written", slru.blks_written}}));
  }
  return json;
}

/// Adds to a number in an object: an older version has one name for what is now several things.
void add_to(Json& object, std::string_view key, double amount) {
  object.set(key, (object[key].is_null() ? 0 : object[key].as_number()) + amount);
}

/// No released server has these locks.
bool is_of_proposed_design(postgres::WaitEvent event) {
  return event >= postgres::WaitEvent::csn_slru && event <= postgres::WaitEvent::subtrans_hash;
}

bool uses_proposed_locks(const ServerStats& stats) {
  for (std::size_t tranche = 0; tranche < postgres::kTrancheCount; ++tranche) {
    const postgres::LwLockStats& lock = stats.lwlocks[tranche];
    if (is_of_proposed_design(static_cast<postgres::WaitEvent>(tranche)) && lock.shared + lock.exclusive > 0) {
      return true;
    }
  }
  return false;
}

Json wait_events_json(const ServerStats& stats, const postgres::ServerConfig& config, bool with_zeros) {
  Json json = Json::object();
  for (std::size_t event = 0; event < postgres::kWaitEventCount; ++event) {
    const auto which = static_cast<postgres::WaitEvent>(event);
    const bool is_listed = with_zeros && (!is_of_proposed_design(which) || uses_proposed_locks(stats));
    if (const std::string name = name_of(which, config);
        !name.empty() && is_reported(which, config.version) && (stats.wait_s[event] > 0 || is_listed)) {
      add_to(json, name, stats.wait_s[event]);
    }
  }
  return json;
}

Json profile_json(const ServerStats& stats, double busy_s) {
  Json json = Json::object();
  for (std::size_t symbol = 0; symbol < machine::kSymbolCount; ++symbol) {
    if (stats.cpu_s[symbol] > 0) {
      add_to(json, name_of(static_cast<machine::Symbol>(symbol)), stats.cpu_s[symbol] / busy_s);
    }
  }
  return json;
}

std::string tranche_name(postgres::WaitEvent tranche, const postgres::ServerConfig& config) {
  // One lock has all the events that version 19 names after its modes.
  if (tranche == postgres::WaitEvent::buffer_content && postgres::version_of(config.version).names_buffer_lock_modes) {
    return "BufferContent";
  }
  const std::string event = name_of(tranche, config);
  return event.substr(event.find(':') + 1);
}

Json lwlocks_json(const ServerStats& stats, const postgres::ServerConfig& config) {
  Json json = Json::object();
  for (std::size_t tranche = 0; tranche < postgres::kTrancheCount; ++tranche) {
    const postgres::LwLockStats& lock = stats.lwlocks[tranche];
    const std::string name = tranche_name(static_cast<postgres::WaitEvent>(tranche), config);
    if (name.empty()) {
      continue;
    }
    json.set(name, Json::object({{"acquisitions", lock.shared + lock.exclusive},
                                 {"exclusive", lock.exclusive},
                                 {"waits", lock.waits},
                                 {"retries", lock.retries},
                                 {"held_s", lock.held_s},
                                 {"waited_s", lock.waited_s}}));
  }
  return json;
}

Json design_json(const ServerStats& stats, const postgres::Declarations& declared) {
  Json json = Json::object();
  for (std::size_t counter = 0; counter < declared.counters.size(); ++counter) {
    json.set(declared.counters[counter], stats.design_counters.at(counter));
  }
  for (const postgres::Declarations::Ratio& ratio : declared.ratios) {
    const double whole = json[ratio.whole].as_number();
    json.set(ratio.name, whole > 0 ? Json{json[ratio.part].as_number() / whole} : Json{});
  }
  return json;
}

/// Each number of `low` beside that of `high`, where they differ.
Json pairs_json(const Json& low, const Json& high) {
  Json json = Json::object();
  for (const auto& [key, value] : high.members()) {
    if (value.is_object()) {
      if (Json pairs = pairs_json(low[key], value); !pairs.members().empty()) {
        json.set(key, std::move(pairs));
      }
    } else if (low[key] != value) {
      json.set(key, Json::array_of(std::vector{low[key].is_null() ? Json{0} : low[key], value}));
    }
  }
  return json;
}

}  // namespace

Json activity_json(const workload::ServerResult& server, const postgres::ServerConfig& config, bool whole_run) {
  const ServerStats& stats = server.stats;
  Json json = Json::object({{"xids", Json::object({{"top", stats.top_xids},
                                                   {"sub", stats.subxids},
                                                   {"multixacts", stats.multixacts},
                                                   {"multixact_members", stats.multixact_members},
                                                   {"overflowed_transactions", stats.overflowed_transactions}})},
                            {"slru", slru_json(stats, config)},
                            {"wait_events", wait_events_json(stats, config, whole_run)},
                            {"cpu_s", stats.session_cpu_s(config.version)},
                            {"snapshots_overflowed", server.snapshots_overflowed}});
  if (!config.strategy.declared.counters.empty()) {
    json.set("design", design_json(stats, config.strategy.declared));
  }
  if (server.name == "standby") {
    json.set("replay_lag_bytes", server.replay_lag_bytes);
  }
  return json;
}

Json server_json(const workload::ServerResult& server, const postgres::ServerConfig& config) {
  const ServerStats& stats = server.stats;
  const postgres::SlruSizes sizes = postgres::slru_sizes(config.version, config.settings);
  Json json = activity_json(server, config, true);
  json.set("subtrans", Json::object({{"parents_set", stats.parents_set}}));
  json.set("slru_buffers", Json::object({{"subtransaction", sizes.subtransaction},
                                         {"transaction", sizes.transaction},
                                         {"multixact_offset", sizes.multixact_offset},
                                         {"multixact_member", sizes.multixact_member}}));
  json.set("profile", profile_json(stats, stats.busy_s()));
  json.set("lwlocks", lwlocks_json(stats, config));
  json.set("snapshots", Json::object({{"taken", stats.snapshots},
                                      {"reused", stats.snapshots_reused},
                                      {"overflowed", stats.snapshots_overflowed}}));
  json.set("heap", Json::object({{"updates", stats.updates},
                                 {"hot_updates", stats.hot_updates},
                                 {"versions_checked", stats.versions_checked},
                                 {"prunes", stats.prunes},
                                 {"truncations", stats.truncations},
                                 {"dead_versions_passed", stats.dead_versions_passed},
                                 {"new_versions_passed", stats.new_versions_passed}}));
  json.set("serializable", Json::object({{"rw_conflicts", stats.rw_conflicts},
                                         {"rw_failures", stats.rw_failures},
                                         {"out_of_memory", stats.predicate_memory_failures}}));
  json.set("indexes", Json::object({{"idx_tup_read", stats.idx_tup_read}, {"leaf_splits", stats.leaf_splits}}));
  json.set("wal", Json::object({{"bytes", stats.wal_bytes},
                                {"flushes", stats.wal_flushes},
                                {"fpi", stats.wal_fpi},
                                {"buffers_full", stats.wal_buffers_full},
                                {"assignment_records", stats.assignment_records}}));
  json.set("checkpoints",
           Json::object({{"num_timed", stats.checkpoints_timed},
                         {"num_requested", stats.checkpoints_requested},
                         {"buffers_written", static_cast<std::int64_t>(stats.checkpoint_writes)},
                         {"interval_s", server.checkpoint_cycle
                                            ? Json{std::round(server.checkpoint_cycle->length_s * 1000) / 1000}
                                            : Json{}}}));
  json.set("buffers", Json::object({{"blks_hit", stats.blks_hit},
                                    {"blks_read", stats.blks_read},
                                    {"blks_from_disk", stats.blks_from_disk},
                                    {"victim_writes", stats.victim_writes}}));
  json.set("disk_busy_s", stats.disk_busy_s);
  json.set("relation_locks",
           Json::object({{"fast_path", stats.fast_path_locks}, {"missed_fast_path", stats.missed_fast_path_locks}}));
  json.set("deadlocks", stats.deadlocks);
  if (server.name == "standby") {
    json.set("conflicts", Json::object({{"confl_lock", stats.confl_lock},
                                        {"confl_snapshot", stats.confl_snapshot},
                                        {"confl_bufferpin", stats.confl_bufferpin}}));
  }
  json.set("sessions", stats.sessions);
  json.set("context_switches", stats.context_switches);
  json.set("migrations", stats.migrations);
  return json;
}

Json hottest_lwlocks_json(const workload::ServerResult& server, const postgres::ServerConfig& config, double seconds) {
  Json json = Json::object();
  for (const auto& [tranche, guards] : server.hottest_guards) {
    const postgres::LwLockStats& all = server.stats.lwlocks[static_cast<std::size_t>(tranche)];
    // A lock hands its heat in a little late, so some of it may be from before the measured time.
    if (const auto lock = server.lwlock_heats.hottest(tranche); lock && all.held_s + all.waited_s > 0 && seconds > 0) {
      json.set(tranche_name(tranche, config),
               Json::object({{"guards", guards},
                             {"share", std::min(lock->second.time_s / (all.held_s + all.waited_s), 1.0)},
                             {"line_busy", std::min(lock->second.line_s / seconds, 1.0)}}));
    }
  }
  return json;
}

Json without_guesses(Json server, const workload::ServerResult& whose, const postgres::ClusterConfig& cluster,
                     const workload::Result& result) {
  if (!result.sampling || !result.skipped_writes) {
    return server;
  }
  const postgres::ServerConfig& config = config_of(whose, cluster);
  const auto leave_out = [](Json* parent, std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (parent != nullptr && parent->find(key) != nullptr) {
        parent->set(key, {});
      }
    }
  };
  leave_out(server.find("heap"), {"prunes", "truncations", "dead_versions_passed", "new_versions_passed"});
  leave_out(&server, {"disk_busy_s"});
  leave_out(server.find("checkpoints"), {"buffers_written"});
  leave_out(server.find("indexes"), {"idx_tup_read", "leaf_splits"});
  if (Json* logs = server.find("slru")) {
    for (const Json::Object members = logs->members(); const Json::Member& log : members) {
      leave_out(logs->find(log.key), {"blks_written"});
    }
  }
  // Behind an old transaction, nobody else hints the versions, so vacuum would do most of the lookups.
  const bool has_vacuumed = std::ranges::any_of(result.upkeep.tables, &postgres::TableStatus::vacuums);
  using enum postgres::SlruKind;
  for (const postgres::SlruKind kind : {transaction, multixact_offset, multixact_member}) {
    if (Json* logs = server.find("slru"); logs != nullptr && has_vacuumed && has_long_transaction(result) &&
                                          result.servers.front().stats.of(kind).blks_read > 0) {
      leave_out(logs->find(name_of(kind)), {"blks_hit", "blks_read"});
    }
  }
  const auto erase = [&server](const char* part, std::string_view key) {
    if (Json* parent = server.find(part)) {
      parent->erase(key);
    }
  };
  erase("profile", name_of(machine::Symbol::kernel_file_io));
  erase("wait_events", name_of(postgres::WaitEvent::slru_write, config));
  // Unless pages are read, a buffer's lock is taken only to write it.
  using enum postgres::WaitEvent;
  for (const auto& [kind, tranche] : {std::pair{subtransaction, subtrans_buffer},
                                      {transaction, xact_buffer},
                                      {multixact_offset, multixact_offset_buffer},
                                      {multixact_member, multixact_member_buffer}}) {
    if (result.servers.front().stats.of(kind).blks_read == 0) {
      erase("lwlocks", tranche_name(tranche, config));
    }
  }
  // It has replayed mostly between the windows, where locks take no time.
  if (whose.name == "standby") {
    erase("profile", name_of(machine::Symbol::kernel_schedule));
    leave_out(&server, {"context_switches"});
    if (Json* locks = server.find("lwlocks")) {
      *locks = Json::object();
    }
  }
  return server;
}

Json server_intervals_json(workload::ServerResult server, const workload::ServerIntervals& intervals,
                           const postgres::ServerConfig& config) {
  const double busy_s = server.stats.busy_s();
  const auto bound_json = [&](const ServerStats& bound) {
    server.stats = bound;
    Json json = server_json(server, config);
    json.set("profile", profile_json(bound, busy_s));
    if (!json["design"].is_null()) {
      json.set("design", design_json(bound, {.counters = config.strategy.declared.counters}));
    }
    return json;
  };
  const Json low = bound_json(intervals.low);
  return pairs_json(low, bound_json(intervals.high));
}

}  // namespace xactsim::app

#include "xactsim/app/answers/application_fixes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "xactsim/app/findings/bottleneck.hpp"
#include "xactsim/app/findings/evidence.hpp"
#include "xactsim/workload/driver/cast.hpp"
#include "xactsim/workload/pgbench/spread.hpp"

namespace xactsim::app {
namespace {

using workload::Group;
using workload::GroupResult;

Override group_key(const Group& group, std::string_view key, Json value) {
  return {fmt::format("clients.{}.{}", group.name, key), std::move(value)};
}

class FixFinder {
 public:
  FixFinder(const workload::Experiment& experiment, const workload::Result& result)
      : experiment_{experiment}, result_{result} {}

  ApplicationFixes find() {
    for (std::size_t index = 0; index < result_.groups.size(); ++index) {
      const Group& group = experiment_.groups[index];
      const GroupResult& done = result_.groups[index];
      add_savepoint_fixes(group, done);
      add_pool_fixes(group, done.throughput);
      add_row_fixes(group, done);
      add_statement_fixes(group, done);
      add_lock_timeout_fix(group, done);
    }
    add_long_transaction_fix();
    add_sequence_fix();
    for (auto& [wording, family] : families_) {
      if (family.groups.size() > 1) {
        family.fix.description = fmt::format(fmt::runtime(wording), fmt::join(family.groups, " and "));
        fixes_.applicable.push_back(std::move(family.fix));
      }
    }
    return std::move(fixes_);
  }

 private:
  /// One fix, made on every group that it suits.
  struct Family {
    Fix fix;
    std::vector<std::string> groups;
  };

  /// `wording` has {} for the group's name.
  void add(FixKind kind, const std::string& wording, const Group& group, std::vector<Override> overrides) {
    Family& family = families_.try_emplace(wording, Family{{kind}}).first->second;
    family.groups.push_back(group.name);
    std::ranges::copy_if(overrides, std::back_inserter(family.fix.overrides), [&](const Override& change) {
      return std::ranges::count(family.fix.overrides, change.key, &Override::key) == 0;
    });
    fixes_.applicable.push_back({kind, fmt::format(fmt::runtime(wording), group.name), std::move(overrides)});
  }

  void rule_out(FixKind kind, const std::string& why) { fixes_.inapplicable.push_back({kind, why}); }

  void add_savepoint_fixes(const Group& group, const GroupResult& done) {
    // With room for a few subxids that other statements take.
    const std::int64_t per_commit =
        std::max<std::int64_t>(experiment_.cluster.primary.strategy.max_cached_subxids - 4, 1);
    bool has_savepoints = false;
    std::int64_t peak = 0;
    for (const workload::ScriptResult& script : done.scripts) {
      has_savepoints = has_savepoints || script.subxids.has_savepoints;
      peak = std::max(peak, script.subxids.peak_assigned);
    }
    const bool autosaves = group.autosave != workload::Autosave::kNever;
    if (has_savepoints && !group.drop_savepoints) {
      add(FixKind::drop_savepoints, "drop the savepoints of {}", group, {group_key(group, "drop_savepoints", true)});
    }
    if (done.habits.nests_savepoints && !group.remedies.release_savepoints) {
      add(FixKind::release_savepoints, "RELEASE each savepoint of {} before the next", group,
          {group_key(group, "release_savepoints", true)});
    }
    if (autosaves) {
      add(FixKind::autosave_off, "turn autosave off for {}", group, {group_key(group, "autosave", "never")});
    }
    if (done.habits.writes_in_exception_blocks && !group.remedies.drop_exception_blocks) {
      add(FixKind::drop_exception_blocks, "drop the EXCEPTION blocks that {} runs", group,
          {group_key(group, "drop_exception_blocks", true)});
    }
    if (peak > per_commit && (has_savepoints || autosaves)) {
      add(FixKind::commit_every, fmt::format("commit {{}} every {} savepoints", per_commit), group,
          {group_key(group, "commit_every", per_commit)});
    } else if (peak > per_commit) {
      rule_out(FixKind::commit_every,
               fmt::format("{} can't drop savepoints or commit between them: its subxids come from "
                           "inside its statements",
                           group.name));
    }
  }

  void add_long_transaction_fix() {
    if (!has_long_transaction(result_)) {
      return;
    }
    const workload::OldestTransaction& oldest = *result_.oldest_transaction;
    const Group& group = experiment_.groups[oldest.group];
    const GroupResult& done = result_.groups[oldest.group];
    if (!oldest.slot.empty()) {
      if (done.throughput.transactions <= done.clients) {
        add(FixKind::drop_slot, "drop the replication slot that {} makes", group, {group_key(group, "count", 0)});
      } else {
        rule_out(FixKind::drop_slot,
                 fmt::format(
                     "the slot can't be dropped alone, as {} does other work too. Give its script a group of its own",
                     group.name));
      }
      return;
    }
    if (done.throughput.transactions > std::int64_t{10} * done.clients) {
      rule_out(FixKind::end_long_transaction,
               fmt::format("the long transaction can't be ended alone: it is one of many that {} runs. Give its "
                           "script a group of its own",
                           group.name));
      return;
    }
    // Its age at time zero and its end shrink together, so that it lasts a twentieth as long.
    constexpr double kShare = 0.05;
    const double age_s = sim::to_seconds(group.age);
    const double stop_s =
        sim::to_seconds(group.start) + std::clamp(oldest.age_s - age_s, 0.0, result_.measured_s) * kShare;
    Fix fix{FixKind::end_long_transaction,
            fmt::format("end the long transaction of {} sooner, {} into the run", group.name, span_text(stop_s)),
            {group_key(group, "stop", fmt::format("{:.6f}s", std::max(stop_s, 1e-6)))}};
    if (workload::seeks_duration(experiment_)) {  // Such a run can't have a group with a stop.
      fix.overrides.push_back({"duration", fmt::format("{:.6f}s", result_.warmup_s + result_.measured_s)});
    }
    if (age_s > 0) {
      fix.overrides.push_back(group_key(group, "age", fmt::format("{:.6f}s", age_s * kShare)));
    }
    fixes_.applicable.push_back(std::move(fix));
  }

  void add_pool_fixes(const Group& group, const workload::Throughput& done) {
    const int connections = group.pool.value_or(group.count);
    if (group.idle) {
      add(FixKind::fewer_connections, "close the idle connections of {}", group, {group_key(group, "count", 1)});
      return;
    }
    if (group.connect) {
      add(FixKind::keep_connections, "have {} keep its connections open", group, {group_key(group, "connect", false)});
    }
    // A pool that is larger than the connections in use changes little but the idle ones.
    const double in_use = done.latency_ms ? done.tps * done.latency_ms->mean / 1000 : connections;
    for (const int divisor : {2, 8, 32}) {
      if (const int size = connections / divisor; size >= 4 && (size < in_use || connections > 100)) {
        add(FixKind::fewer_connections, fmt::format("fewer connections: pools 1/{} of the size for {{}}", divisor),
            group, {group_key(group, "pool", size)});
        fixes_.applicable.back().description = fmt::format("fewer connections: a pool of {} for {}", size, group.name);
      }
    }
  }

  /// These are only worth a try where locks are fought over: by writers, or by the sharers of a foreign key.
  void add_row_fixes(const Group& group, const GroupResult& done) {
    constexpr int kFactor = 16;
    constexpr double kHoldShare = 0.25;
    const bool waits_for_rows = row_wait_share(done) >= kNotableShare;
    const bool shares_rows = makes_multixacts(result_);
    const bool pauses = done.sleeps_with_locks && done.throughput.transactions > 0;
    if (pauses && (shares_rows ||
                   largest_share(result_, Cause::kHotRows) + largest_share(result_, Cause::kLocks) >= kNotableShare)) {
      add(FixKind::shorten_lock_hold, "have {} pause a quarter as long while it holds locks, and the rest afterwards",
          group, {group_key(group, "hold_share", group.hold_share * kHoldShare)});
    } else if (waits_for_rows) {
      rule_out(FixKind::shorten_lock_hold,
               fmt::format("{} has no pause to move out of its transactions, so it can't hold locks for less time",
                           group.name));
    }
    if (done.draws_keys && (waits_for_rows || shares_rows)) {
      std::vector<Override> overrides{group_key(group, "spread", group.spread * kFactor)};
      for (const auto& [table, rows] : result_.table_rows) {
        if (rows > 0 && rows <= workload::pgbench::kNarrowRange) {
          overrides.push_back({"schema.rows." + table, rows * kFactor});
        }
      }
      add(FixKind::spread_hot_rows, fmt::format("spread each hot row or foreign key of {{}} over {} rows", kFactor),
          group, std::move(overrides));
    } else if (waits_for_rows || (shares_rows && done.throughput.transactions > done.clients)) {
      rule_out(FixKind::spread_hot_rows, fmt::format("the rows of {} can't be spread, as its scripts draw no key with "
                                                     "\\set and a random function. Edit the script to try that",
                                                     group.name));
    }
  }

  void add_statement_fixes(const Group& group, const GroupResult& done) {
    if (done.habits.notifies && !group.remedies.drop_notify) {
      add(FixKind::drop_notify, "drop the NOTIFY that {} sends", group, {group_key(group, "drop_notify", true)});
    }
    const bool misses = std::ranges::any_of(
        result_.servers, [](const workload::ServerResult& server) { return server.stats.missed_fast_path_locks > 0; });
    if (done.throughput.transactions <= done.clients || (!misses && largest_share(result_, Cause::kCpu) < 0.75)) {
      return;
    }
    if (group.protocol != workload::Protocol::kPrepared) {
      add(FixKind::prepared_statements, "use prepared statements in {}", group,
          {group_key(group, "protocol", "prepared")});
    } else if (misses) {
      rule_out(FixKind::prepared_statements, group.name + " uses prepared statements already");
    }
  }

  void add_lock_timeout_fix(const Group& group, const GroupResult& done) {
    const auto leads_a_queue = [&](const pgsql::Site& site) {
      return site.strong_table_locks > 0 && site.lock_wait_s > 0.1 && runs_site(done, site);
    };
    if (std::ranges::any_of(result_.sites, leads_a_queue)) {
      add(FixKind::lock_timeout, "give {} a lock_timeout of 50 ms, and try it again later", group,
          {group_key(group, "lock_timeout", "50ms")});
    }
  }

  void add_sequence_fix() {
    constexpr int kCache = 100;
    if (std::ranges::any_of(result_.groups,
                            [](const GroupResult& done) { return done.habits.fetches_sequence_values; })) {
      fixes_.applicable.push_back({FixKind::sequence_cache,
                                   fmt::format("give every sequence a cache of {} values", kCache),
                                   {{"schema.sequence_cache", kCache}}});
    }
  }

  const workload::Experiment& experiment_;
  const workload::Result& result_;
  ApplicationFixes fixes_;
  std::map<std::string, Family> families_;
};

}  // namespace

ApplicationFixes application_fixes(const workload::Experiment& experiment, const workload::Result& result) {
  return FixFinder{experiment, result}.find();
}

}  // namespace xactsim::app

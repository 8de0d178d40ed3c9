#include "xactsim/workload/driver/testbed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "xactsim/postgres/heap/page_layout.hpp"
#include "xactsim/postgres/lwlock_names.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/workload/driver/cast.hpp"
#include "xactsim/workload/monitor.hpp"

namespace xactsim::workload {
namespace {

using postgres::Role;

/// A statement costs the host about as much as this many events.
constexpr double kEventsPerStatement = 5;

/// The oldest xid that a backend keeps from being frozen or pruned away, if any.
postgres::Xid oldest_xid_of(const postgres::PgProc& proc) {
  const bool has_both = proc.xid != postgres::kInvalidXid && proc.xmin != postgres::kInvalidXid;
  return has_both ? std::min(proc.xid, proc.xmin) : std::max(proc.xid, proc.xmin);
}

/// Half the warm-up, or failing that so little of the run that its throughput does not show it.
sim::Duration start_spread(const Experiment& experiment) {
  return std::max(least_warmup(experiment) / 2, experiment.duration.value_or(sim::Duration::zero()) / 500);
}

}  // namespace

Testbed::Testbed(const Experiment& experiment) : experiment_{experiment}, database_{experiment.schema} {
  for (const Group& group : experiment.groups) {
    plans_.emplace_back(experiment, group, database_);
  }
  if (experiment.trace) {
    tracer_.emplace(*experiment.trace, experiment.cluster.primary.version);
  }
  Tracer* const tracer = tracer_ ? &*tracer_ : nullptr;
  postgres::ClusterConfig config = experiment.cluster;
  config.is_mid_cycle = !counts_transactions(experiment);
  cluster_.emplace(simulator_, config, database_.catalog(), experiment.seed, tracer_ ? tracer : experiment.observer);
  for (const Role role : roles()) {
    histories_.emplace_back(cluster_->server(role), experiment.seed);
    if (may_sample_measured_time(experiment) || greatest_age(experiment) > sim::Duration::zero()) {
      cluster_->server(role).past = &history(role);
    }
  }
  for (const GroupPlan& plan : plans_) {
    const World world{simulator_,
                      *cluster_,
                      database_,
                      tracer,
                      experiment.seed,
                      start_spread(experiment),
                      experiment.transaction_log ? &experiment.transaction_log : nullptr,
                      seeks_duration(experiment)};
    groups_.emplace_back(world, plan, groups_.size());
  }
}

Testbed::~Testbed() { simulator_.abandon(); }

void Testbed::run_to(sim::Instant moment) {
  do {
    run_until_stopped(moment);
  } while (now() < moment);
}

void Testbed::run_until_stopped(sim::Instant limit) {
  if (!interrupted_) {
    simulator_.run(limit);
  }
  if (interrupted_) {
    throw Interrupted{};
  }
}

void Testbed::interrupt() {
  interrupted_ = true;
  simulator_.stop();
}

std::vector<Role> Testbed::roles() const {
  return cluster_->has_standby() ? std::vector{Role::primary, Role::standby} : std::vector{Role::primary};
}

void Testbed::start_measuring() {
  take_span();
  oldest_.reset();
  database_.clear_sites();
  for (ClientGroup& group : groups_) {
    group.start_measuring();
  }
  if (tracer_) {
    tracer_->start_measuring(now());
  }
}

Span Testbed::take_span() {
  Span span{.length = now() - std::exchange(read_at_, now())};
  auto steps = static_cast<double>(simulator_.events_scheduled());
  for (ClientGroup& group : groups_) {
    span.groups.push_back(group.take_tally());
    steps += kEventsPerStatement * static_cast<double>(group.steps());
  }
  steps +=
      tally::kEventsPerVersion * static_cast<double>(primary().stats.versions_checked - history().versions_charged());
  span.steps = steps - std::exchange(last_steps_, steps);
  for (const Role role : roles()) {
    const postgres::ServerStats total = cluster_->stats(role);
    const postgres::ServerStatus status = cluster_->status(role);
    ServerResult& server = span.servers.emplace_back();
    server.name = role == Role::primary ? "primary" : "standby";
    server.stats = total - std::exchange(last_stats_[static_cast<std::size_t>(role)], total);
    server.lwlock_heats = std::move(std::exchange(cluster_->server(role).lwlock_heats, {}).trim());
    server.snapshots_overflowed = server.stats.snapshots_overflowed > 0 || status.snapshots_overflowed;
    server.can_overflow = cluster_->server(role).strategy().caches_subxids();
    if (role == Role::primary) {
      span.xid_range = xids_since(std::min(status.horizon, status.next_xid));
      span.upkeep = cluster_->upkeep_status();
      look_for_oldest_transaction();
      look_for_oldest_slot();
    } else {
      server.replay_lag_bytes = cluster_->take_max_replay_lag_bytes();
    }
  }
  return span;
}

std::int64_t Testbed::xids_since(postgres::Xid xid) {
  return primary().past->xids().position_of(primary().xids.next()) - primary().past->xids().position_of(xid);
}

// Later snapshots inherit the oldest xid as their xmin, so the transaction to blame is the one that began first.
void Testbed::look_for_oldest_transaction() {
  if (oldest_) {
    oldest_->open_for_s.reset();
  }
  const bool feedback = experiment_.cluster.standby && experiment_.cluster.standby->settings.hot_standby_feedback != 0;
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    if (groups_[index].done() || (groups_[index].config().server == Target::kStandby && !feedback)) {
      continue;
    }
    for (const Connection& connection : groups_[index].connections()) {
      const postgres::Xid xid = oldest_xid_of(connection.backend().proc);
      const double age_s = sim::to_seconds(now() - connection.transaction_start);
      if (xid != postgres::kInvalidXid && connection.script != nullptr && age_s > 0 &&
          age_s >= (oldest_ ? oldest_->age_s : 0)) {
        oldest_ = {index, connection.script->file, connection.line, age_s, xids_since(xid)};
        if (connection.holds_until > now()) {
          oldest_->open_for_s = sim::to_seconds(connection.holds_until - now());
        }
      }
    }
  }
}

void Testbed::look_for_oldest_slot() {
  for (const auto& [name, slot] : primary().slots.all()) {
    const double age_s = sim::to_seconds(now() - slot.made_at);
    if (slot.xmin == postgres::kInvalidXid || age_s < (oldest_ ? oldest_->age_s : 0)) {
      continue;
    }
    const auto is_maker = [maker = slot.maker](const Connection& one) { return &one.backend() == maker; };
    const auto group = std::ranges::find_if(
        groups_, [&](const ClientGroup& one) { return std::ranges::any_of(one.connections(), is_maker); });
    oldest_ = {static_cast<std::size_t>(group - groups_.begin()),
               slot.where.file,
               slot.where.line,
               age_s,
               xids_since(slot.xmin),
               std::numeric_limits<double>::infinity(),
               name};
  }
}

void Testbed::warn_of_starvation(Result& result) const {
  for (const Role role : roles()) {
    const postgres::ServerStatus status = cluster_->status(role);
    const double waited_s = sim::to_seconds(status.longest_lwlock_wait);
    if (waited_s > std::clamp(result.measured_s / 2, 0.02, 1.0)) {
      result.warnings.push_back(fmt::format(
          "a backend of the {} never got {}: it had waited for {:.3g} s when the run ended, starved by other lockers",
          result.servers[static_cast<std::size_t>(role)].name,
          postgres::name_of(status.longest_lwlock_wait_event, cluster_->server(role).config), waited_s));
      result.doubts.push_back(result.warnings.back());
    }
  }
}

Result Testbed::result(const Span& total) const {
  Result result{.measured_s = sim::to_seconds(total.length),
                .servers = total.servers,
                .oldest_transaction = oldest_,
                .warnings = postgres::caveats(experiment_.cluster),
                .events = simulator_.events_scheduled()};
  const auto add_warnings = [&result](const std::vector<std::string>& lines) {
    result.warnings.insert(result.warnings.end(), lines.begin(), lines.end());
  };
  add_warnings(database_.warnings());
  result.doubts = database_.guesses();
  result.sites = database_.sites();
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    result.groups.push_back(groups_[index].result(total.groups[index], total.length));
    add_warnings(groups_[index].warnings());
    std::ranges::copy(groups_[index].guesses(), std::back_inserter(result.doubts));
  }
  result.guesses = result.doubts.size();
  for (const postgres::TableDef& table : database_.catalog()) {
    result.table_rows[table.name] = table.row_count();
    result.table_names.push_back(table.name);
  }
  result.upkeep = total.upkeep;
  for (const Role role : roles()) {
    const postgres::Server& server = cluster_->server(role);
    ServerResult& figures = result.servers[static_cast<std::size_t>(role)];
    figures.checkpoint_cycle = server.checkpointer.cycle();
    figures.working_set_bytes = postgres::PageLayout::kPageBytes *
                                server.shared_buffers.pages_visited(3600 / std::max(result.measured_s, 1e-6));
    for (std::size_t tranche = 0; tranche < postgres::kTrancheCount; ++tranche) {
      if (const auto hottest = figures.lwlock_heats.hottest(static_cast<postgres::WaitEvent>(tranche))) {
        figures.hottest_guards[hottest->first.tranche] = guarded_by(server, hottest->first);
      }
    }
  }
  warn_of_starvation(result);
  if (tracer_) {
    result.trace = tracer_->spans();
    if (result.trace.size() == experiment_.trace->max_spans) {
      result.warnings.push_back(fmt::format("the trace stops early, at its limit of {} spans", result.trace.size()));
    }
  }
  return result;
}

}  // namespace xactsim::workload

#include "xactsim/postgres/cluster.hpp"

#include "xactsim/postgres/background.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/postgres/standby/recovery.hpp"
#include "xactsim/postgres/vacuum/autovacuum.hpp"
#include "xactsim/postgres/vacuum/table_status.hpp"
#include "xactsim/sim/error.hpp"

namespace xactsim::postgres {

Cluster::Cluster(sim::Simulator& simulator, const ClusterConfig& config, const Catalog& catalog, std::uint64_t seed,
                 Observer* observer)
    : simulator_{simulator},
      primary_{std::make_unique<Server>(simulator, config, Role::primary, catalog, seed, observer)} {
  if (config.standby) {
    if (static_cast<WalLevel>(config.primary.settings.wal_level) == WalLevel::minimal) {
      throw sim::InputError{"a standby cannot follow a primary with wal_level = minimal; set it to replica or logical"};
    }
    standby_ = std::make_unique<Server>(simulator, config, Role::standby, catalog, seed, observer);
    recovery_ = std::make_unique<Recovery>(*primary_, *standby_);
    simulator.spawn(run_background_writer(primary_->add_background_process()));
  }
  primary_->logs_assignments =
      primary_->strategy().needs_assignment_records() || (standby_ && standby_->strategy().needs_assignment_records());
  simulator.spawn(primary_->wal.run_writer(primary_->add_background_process()));
  simulator.spawn(primary_->checkpointer.run(primary_->add_background_process()));
  autovacuum_ = std::make_unique<Autovacuum>(*primary_);
}

Cluster::~Cluster() { simulator_.abandon(); }

Backend& Cluster::connect(Role role) { return server(role).connect(); }

sim::Task<> Cluster::disconnect(Backend& backend) {
  co_await backend.transaction().abort();
  co_await backend.server().locks.release_from(backend, HeldLock::kSession);
  backend.server().slots.drop_temporary(backend);
  backend.end_wait();
  backend.server().proc_array.remove_connection();
  co_await backend.process().leave();
}

ServerStats Cluster::stats(Role role) const {
  Server& source = server(role);
  ServerStats stats = source.stats;
  for (const Backend& backend : source.backends()) {
    if (backend.wait_event() != WaitEvent::none && backend.waiting_since() < simulator_.now()) {
      stats.wait_s[static_cast<std::size_t>(backend.wait_event())] +=
          sim::to_seconds(simulator_.now() - backend.waiting_since());
    }
  }
  stats.disk_busy_s = source.machine.disk().busy_s(simulator_.now());
  stats.context_switches = source.machine.context_switches();
  stats.migrations = source.machine.migrations();
  std::ranges::transform(source.machine.profile(), stats.cpu_s.begin(), sim::to_seconds);
  return stats;
}

ServerStatus Cluster::status(Role role) const {
  Server& source = server(role);
  ServerStatus status{.next_xid = source.xids.next(),
                      .horizon = source.strategy().horizon(),
                      .snapshots_overflowed = source.strategy().snapshots_overflowed(),
                      .replay_lag_bytes = role == Role::standby ? recovery_->lag_bytes() : 0};
  for (const Backend& backend : source.backends()) {
    // Others copy the holder's xid into their xmin, so an xid outranks an xmin.
    if (backend.proc.xid == status.horizon || (backend.proc.xmin == status.horizon && status.horizon_holder < 0)) {
      status.horizon_holder = backend.id();
    }
    const sim::Duration waited = simulator_.now() - backend.waiting_since();
    if (static_cast<std::size_t>(backend.wait_event()) < kTrancheCount && waited > status.longest_lwlock_wait) {
      status.longest_lwlock_wait = waited;
      status.longest_lwlock_wait_event = backend.wait_event();
    }
  }
  return status;
}

UpkeepStatus Cluster::upkeep_status() const {
  UpkeepStatus status{.ages = primary_->wraparound.ages()};
  for (TableId id = 0; primary_->has_table(id); ++id) {
    status.tables.push_back(status_of_table(*primary_, id));
  }
  return status;
}

std::int64_t Cluster::take_max_replay_lag_bytes() { return recovery_ ? recovery_->take_max_lag_bytes() : 0; }

sim::Task<> Cluster::catch_up_standby() { return recovery_ ? recovery_->catch_up() : sim::Task<>::ready(); }

bool Cluster::is_replay_held_up() const { return recovery_ && recovery_->is_held_up(); }

sim::Task<> Cluster::skip_xids_to(Xid target) {
  co_await catch_up_standby();
  const std::array servers{standby_.get(), primary_.get()};
  for (Server* each : servers) {
    if (each != nullptr) {
      Backend& backend = each->add_background_process();
      co_await backend.process().start();
      co_await each->xids.skip_to(backend, target);
      co_await backend.process().leave();
    }
  }
  if (primary_->observer != nullptr) {
    primary_->observer->xids_skipped();
  }
}

void Cluster::set_fast_forward(bool on) {
  for (Server* each : {primary_.get(), standby_.get()}) {
    if (each != nullptr) {
      each->machine.set_fast_forward(on);
      for (Backend& background : each->background_processes()) {
        background.process().set_fast_forward(on);
      }
    }
  }
}

}  // namespace xactsim::postgres

#include "xactsim/app/findings/observed_signs.hpp"

#include <algorithm>

#include "xactsim/app/findings/troubles.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

template <class Test>
double sessions_where(const SessionsByState& sessions, Test counts) {
  double sum = 0;
  for (const auto& [state, average] : sessions) {
    sum += counts(state) ? average : 0;
  }
  return sum;
}

bool many_wait_for(const Observed& observed, postgres::WaitEvent event) {
  const SessionsByState sessions = observed.active_sessions.value_or(SessionsByState{});
  return sessions_in(sessions, event) >= std::max(least_sessions(observed), kNotableShare * total_sessions(sessions));
}

}  // namespace

const postgres::ServerConfig& observed_config(const Observed& observed, const workload::Experiment& experiment) {
  const postgres::ClusterConfig& cluster = experiment.cluster;
  return observed.server == workload::Target::kStandby && cluster.standby ? *cluster.standby : cluster.primary;
}

const postgres::ServerStats& observed_stats(const Observed& observed, const workload::Result& result) {
  return (observed.server == workload::Target::kStandby ? result.servers.back() : result.servers.front()).stats;
}

int threads_of(const postgres::ServerConfig& config) { return config.machine.cores * config.machine.threads_per_core; }

std::optional<postgres::WaitEvent> wait_event_named(std::string_view state) {
  static const std::map<std::string, postgres::WaitEvent> events = [] {
    std::map<std::string, postgres::WaitEvent> all;
    for (std::size_t at = 0; at <= postgres::kWaitEventCount; ++at) {
      const auto event = static_cast<postgres::WaitEvent>(at);
      for (int version = postgres::kOldestVersion; version <= postgres::kNewestVersion; ++version) {
        if (!declared_number(event)) {
          all[lower_case(name_of(event, version))] = event;
        }
      }
    }
    return all;
  }();
  const auto found = events.find(lower_case(state));
  return found == events.end() ? std::nullopt : std::optional{found->second};
}

std::optional<Cause> cause_of_state(std::string_view state) {
  const std::optional<postgres::WaitEvent> event = wait_event_named(state);
  return event == postgres::WaitEvent::none ? Cause::kCpu : event ? cause_of_wait(*event) : std::nullopt;
}

SessionsByState running_sessions(const Observed& observed, int threads) {
  SessionsByState sessions = observed.active_sessions.value_or(SessionsByState{});
  for (auto& [state, average] : sessions) {
    average = cause_of_state(state) == Cause::kCpu ? std::min<double>(average, threads) : average;
  }
  return sessions;
}

SessionsByState simulated_sessions(const postgres::ServerStats& stats, int version, double measured_s) {
  using postgres::WaitEvent;
  SessionsByState sessions;
  for (std::size_t at = 0; at < postgres::kWaitEventCount; ++at) {
    if (const auto event = static_cast<WaitEvent>(at); event != WaitEvent::client_read && is_reported(event, version)) {
      sessions[std::string{name_of(event, version)}] += stats.wait_s.at(at) / measured_s;
    }
  }
  sessions["CPU"] = stats.session_cpu_s(version) / measured_s;
  return sessions;
}

double total_sessions(const SessionsByState& sessions) {
  return sessions_where(sessions, [](const std::string& /*state*/) { return true; });
}

double sessions_in(const SessionsByState& sessions, Cause cause) {
  return sessions_where(sessions, [cause](const std::string& state) { return cause_of_state(state) == cause; });
}

double sessions_in(const SessionsByState& sessions, postgres::WaitEvent event) {
  return sessions_where(sessions, [event](const std::string& state) { return wait_event_named(state) == event; });
}

double least_sessions(const Observed& observed) {
  constexpr double kLeastSightings = 5;
  const double by_size = observed.connections ? std::clamp(0.15 * *observed.connections, 0.5, 1.0) : 0.5;
  return std::max(by_size, observed.samples ? kLeastSightings / std::max(*observed.samples, 1.0) : 0);
}

double negligible_sessions(const Observed& observed, int threads) {
  return std::max(least_sessions(observed), kNotableShare * total_sessions(running_sessions(observed, threads)));
}

double slru_accesses(const Observed& observed, postgres::SlruKind kind) {
  const Observed::Slru& slru = observed.slru.at(static_cast<std::size_t>(kind));
  return slru.blks_hit_per_s.value_or(0) + slru.blks_read_per_s.value_or(0);
}

bool looks_up_subtrans(const Observed& observed) {
  // Waiting for a subtransaction's row takes a few lookups too, and the counters lag by up to a second.
  return slru_accesses(observed, postgres::SlruKind::subtransaction) > 2 * observed.xids_per_s.value_or(0) + 500;
}

bool has_savepoint_multixacts(const Observed& observed) {
  const double multixacts = observed.multixacts_per_s.value_or(0);
  return multixacts > 0 && observed.xids_per_s.value_or(0) >= 1.2 * multixacts &&
         slru_accesses(observed, postgres::SlruKind::subtransaction) >= multixacts / 2;
}

bool passes_dead_versions(const Observed& observed) {
  constexpr double kManyForEachTransaction = 100;
  // Among many cheap transactions, the scans still matter once they take a good part of a core.
  const double least = std::clamp(kManyForEachTransaction * observed.tps.value_or(0), kHarmlessDeadVersionRate,
                                  10 * kHarmlessDeadVersionRate);
  return observed.dead_versions && observed.dead_versions->passed_per_s >= least;
}

bool holds_xmin_long(const Observed& observed) {
  if (!observed.xmin_holder) {
    return false;
  }
  const auto& [kind, name, age_s, xid_age] = *observed.xmin_holder;
  if (!age_s) {
    return xid_age >= 1e6;
  }
  return xid_age ? *xid_age >= 10'000 && *age_s >= 10 : *age_s >= 600;
}

double share_off_fast_path(const Observed& observed) {
  const auto& locks = observed.relation_locks;
  return locks && locks->sessions_off_fast_path > 0 && locks->shared_table > 0
             ? locks->shared_table / (locks->shared_table + locks->fast_path)
             : 0;
}

bool leaves_fast_path(const Observed& observed) {
  constexpr double kManyEachSecond = 2000;
  const auto& locks = observed.relation_locks;
  if (many_wait_for(observed, postgres::WaitEvent::lock_manager)) {
    return !locks || share_off_fast_path(observed) > 0;
  }
  // One slow report among quick transactions holds its locks often, but takes them seldom.
  return share_off_fast_path(observed) >= kManyOffFastPath && locks->sessions_off_fast_path >= 0.25 * locks->sessions &&
         observed.tps.value_or(0) * locks->shared_table / std::max(locks->sessions, locks->sessions_off_fast_path) >=
             kManyEachSecond;
}

bool queues_for_notify(const Observed& observed) {
  return many_wait_for(observed, postgres::WaitEvent::lock_object) && observed.notify_accesses_per_s != 0.0;
}

}  // namespace xactsim::app

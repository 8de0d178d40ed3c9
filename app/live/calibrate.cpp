#include "xactsim/app/live/calibrate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/live/line_probe.hpp"
#include "xactsim/app/live/real_cluster.hpp"
#include "xactsim/app/live/statement_probes.hpp"
#include "xactsim/app/study/statistics.hpp"
#include "xactsim/workload/simulate.hpp"

namespace xactsim::app::live {
namespace {

using machine::Cost;

constexpr std::int64_t kSimulatedTransactions = 500;
constexpr std::int64_t kPgbenchTransactions = 5000;

Scenario probe_scenario(const StatementProbe& probe, std::int64_t transactions, const Sandbox& sandbox,
                        const strategies::Registry& registry) {
  const Json client = Json::object({{"script", "probe.sql"},
                                    {"after", "idle"},
                                    {"protocol", probe.prepared ? "prepared" : "simple"},
                                    {"transactions", transactions}});
  const Json idle = Json::object({{"script", "idle.sql"}, {"transactions", 1}});
  const Json settings = Json::object(
      {{"synchronous_commit", "off"}, {"autovacuum", "off"}, {"max_connections", StatementTimer::kConnections + 10}});
  const Json input = Json::object({
      {"machine", Json::object({{"cores", 1}, {"threads_per_core", 1}, {"sockets", 1}})},
      {"postgres", Json::object({{"version", sandbox.major_version()}, {"settings", settings}})},
      {"clients", Json::object({{"idle", idle}, {"probe", client}})},
  });
  return make_scenario(
      probe.name, input,
      {{"idle.sql", idle_transaction_sql() + "\\sleep 1000 s\nROLLBACK;\n"}, {"probe.sql", probe.script()}}, registry);
}

/// pgbench's own CPU time for a statement.
double time_pgbench(RealCluster& cluster, const strategies::Registry& registry) {
  const StatementProbe probe = plain_select();
  const Scenario scenario = probe_scenario(probe, kPgbenchTransactions, cluster.sandbox(), registry);
  const RealGroup real = cluster.run(make_plan(scenario, scenario.experiment)).groups.back();
  if (real.transactions == 0) {
    throw sim::InputError{fmt::format("the real server did not run {}: {}", probe.name, real.error)};
  }
  return 1e9 * real.client_cpu_s / static_cast<double>(std::ssize(probe.statements) * real.transactions);
}

class Calibration {
 public:
  explicit Calibration(const Scenario& reference)
      : costs_{reference.experiment.cluster.primary.machine.costs}, reference_{reference.costs} {}

  void measured(Cost cost, double value, const std::string& source) {
    costs_[cost] = value;
    sources_[cost] = source;
  }

  /// Scales the probe's costs together until the simulated server takes as long as the real one. Time is linear in each
  /// cost.
  void solve(const StatementProbe& probe, workload::Experiment experiment, double real_ns, const std::string& version) {
    const auto simulated_ns = [&](double factor) {
      machine::Costs& costs = experiment.cluster.primary.machine.costs = costs_;
      costs[Cost::client_statement] = 0;
      // All ran on one core, where waking another process needs no interrupt.
      costs[Cost::wake_call] = costs[Cost::context_switch];
      costs[Cost::wake_latency] = costs[Cost::deep_idle_wake] = 0;
      for (const Cost cost : probe.costs) {
        costs[cost] *= factor;
      }
      // The switch to the client was part of the client's own time.
      return 1e9 / workload::simulate(experiment).groups.back().throughput.tps -
             costs[Cost::context_switch] * static_cast<double>(probe.statements.size());
    };
    const double as_is = simulated_ns(1);
    const double factor = std::clamp(1 + (real_ns - as_is) / (simulated_ns(2) - as_is), 0.05, 50.0);
    for (const Cost cost : probe.costs) {
      measured(cost, costs_[cost] * factor,
               fmt::format("its share of the time for {}, with one client of PostgreSQL {}", probe.name, version));
    }
  }

  /// Work that no probe shows is taken to be as much faster or slower here as the work that the probes do show.
  void scale_the_rest(const std::vector<StatementProbe>& probes) {
    const auto reference_ns = [&](Cost cost) { return reference_.at(static_cast<std::size_t>(cost)).value; };
    std::vector<double> factors;
    factors.reserve(probes.size());
    for (const StatementProbe& probe : probes) {
      factors.push_back(costs_[probe.costs.front()] / reference_ns(probe.costs.front()));
    }
    for (const machine::CostInfo& info : machine::cost_table()) {
      if (info.kind == machine::CostKind::software && !sources_.contains(info.cost)) {
        costs_[info.cost] = reference_ns(info.cost) * median(factors);
      }
    }
  }

  void note_lock_cycles(std::span<const LockCycle> cycles, int cores) {
    const LineCosts line = line_costs_for(cycles, cores, costs_[Cost::atomic], costs_[Cost::cas_keeps_line]);
    const std::string source = "a micro-benchmark of atomics on one line, matched by simulating it";
    measured(Cost::cache_line_request, line.request_ns, source);
    measured(Cost::cache_line_transfer, line.transfer_ns, source);
  }

  double overlap_ns() const { return costs_.overlap_ns(); }

  void note_crowding(const Crowding& crowding, int cores_at_cache) {
    const std::string source = "one client's SELECTs to ever more backends in turn";
    measured(Cost::cold_slowdown, 1 + crowding.extra_ns / costs_.simple_select_ns(), source);
    // The probe's core has the outer cache to itself.
    measured(Cost::cached_backends_per_core, crowding.outer_backends / cores_at_cache, source);
    measured(Cost::inner_cache_backends, crowding.inner_backends, source);
    measured(Cost::inner_cache_share, crowding.inner_share, source);
  }

  std::vector<CostInForce> costs() const {
    std::vector<CostInForce> costs;
    for (const machine::CostInfo& info : machine::cost_table()) {
      CostInForce& cost = costs.emplace_back(*std::ranges::find(reference_, info.key, &CostInForce::name));
      const auto source = sources_.find(info.cost);
      const bool is_measured = source != sources_.end();
      cost.value = std::stod(fmt::format("{:.4g}", costs_[info.cost]));
      cost.basis = is_measured ? "measured" : "assumed";
      cost.source = is_measured ? source->second
                    : info.kind == machine::CostKind::software
                        ? "the default profile's value, scaled to this machine's speed"
                        : "the default profile's value";
    }
    return costs;
  }

 private:
  machine::Costs costs_;
  std::vector<CostInForce> reference_;
  std::map<Cost, std::string> sources_;
};

}  // namespace

MeasuredMachine calibrate_machine(const strategies::Registry& registry, const CalibrationOptions& options) {
  const Topology topology = read_topology();
  RealCluster cluster{options.bindir, Purpose::kTiming, std::chrono::minutes{5}};
  const std::vector<StatementProbe> probes = statement_probes();
  std::vector<Scenario> scenarios;
  scenarios.reserve(probes.size());
  for (const StatementProbe& probe : probes) {
    scenarios.push_back(probe_scenario(probe, kSimulatedTransactions, cluster.sandbox(), registry));
  }
  Calibration calibration{scenarios.front()};
  calibration.measured(Cost::cpu_scale, 1, "the costs of CPU work are this machine's own");

  const std::span one_socket = std::span{topology.cores}.first(topology.cores.size() / topology.sockets);
  std::vector<std::vector<LockCycle>> lock_cycles;
  for (std::int64_t round = 0; round < options.rounds; ++round) {
    lock_cycles.push_back(time_lock_cycles(one_socket));
  }

  // With the server and its client on one hardware thread, a transaction's time is all CPU time.
  const Pinned pinned{topology.cores.front()};
  std::vector<double> client_ns;
  for (std::int64_t round = 0; round < options.rounds; ++round) {
    client_ns.push_back(time_pgbench(cluster, registry));
  }
  StatementTimer timer{cluster.primary(), probes};
  // A virtual machine's processors are moved about for seconds at a time, so the samples are spread out.
  std::map<Cost, std::vector<double>> hardware;
  for (std::int64_t round = 0; round < options.rounds; ++round) {
    if (options.on_round) {
      options.on_round(round + 1);
    }
    lock_cycles.push_back(time_lock_cycles(one_socket));
    for (const auto& [cost, value] : probe_hardware(topology, cluster.sandbox().folder())) {
      hardware[cost].push_back(value);
    }
    timer.run_round();
    if (one_socket.size() > 1) {
      timer.run_round_from(one_socket[1]);
      // A simulation chases pointers and takes branches much as a server does.
      timer.run_round_beside(std::span{topology.cores}.subspan(1),
                             [&] { workload::simulate(scenarios.back().experiment); });
    }
  }
  for (const auto& [cost, values] : hardware) {
    calibration.measured(cost, median(values), "a micro-benchmark");
  }
  calibration.measured(Cost::client_statement,
                       std::max(median(client_ns) - median(hardware[Cost::context_switch]), 0.0),
                       "pgbench's CPU time for a SELECT, less the switch to it");
  if (one_socket.size() > 1) {
    calibration.note_lock_cycles(cycles_when_apart(lock_cycles), static_cast<int>(one_socket.size()));
    calibration.measured(Cost::all_core_slowdown, timer.slowdown_beside_others(),
                         "one client's SELECTs while every other core is busy");
    const DeepIdle idle = timer.deep_idle();
    const std::string source = "one client's wait for ever longer scans, from another core than the server's";
    calibration.measured(Cost::deep_idle_after, idle.after_ns, source);
    calibration.measured(Cost::deep_idle_wake, idle.wake_ns, source);
    const double wake_ups_ns = timer.wake_ups_ns() + calibration.overlap_ns();
    calibration.measured(Cost::wake_latency, std::max(wake_ups_ns / 2 - median(hardware[Cost::wake_call]), 0.0),
                         source);
  }
  // Each probe depends a little on the costs of the later ones.
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t at = 0; at < probes.size(); ++at) {
      calibration.solve(probes[at], scenarios[at].experiment, timer.server_ns(at), cluster.sandbox().version());
    }
    calibration.scale_the_rest(probes);
  }
  calibration.note_crowding(timer.crowding(), topology.cores_at_first_cache);
  return {topology, calibration.costs()};
}

}  // namespace xactsim::app::live

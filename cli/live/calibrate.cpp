#include "xactsim/cli/live/calibrate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "xactsim/cli/live/hardware_probes.hpp"
#include "xactsim/cli/live/median.hpp"
#include "xactsim/cli/live/testbed.hpp"
#include "xactsim/cli/text/table.hpp"
#include "xactsim/cli/text/text_file.hpp"
#include "xactsim/workload/clients/simulate.hpp"

namespace xactsim::cli::live {
namespace {

using machine::Cost;

/// A script for one client, and the costs that it shows once those of the probes before it are known.
struct StatementProbe {
  const char* name;
  const char* protocol;
  std::string script;
  std::int64_t transactions;
  std::vector<Cost> costs;
};

std::vector<StatementProbe> statement_probes() {
  const std::string key = "\\set aid random(1, 100000)\n";
  const std::string select = key + "SELECT abalance FROM pgbench_accounts WHERE aid = :aid;";
  const auto loop = [](const char* body) {
    return fmt::format("DO $$ DECLARE b int; BEGIN FOR i IN 1..1000 LOOP {} END LOOP; END $$;", body);
  };
  return {
      {"a range scan",
       "prepared",
       "SELECT sum(abalance) FROM pgbench_accounts WHERE aid <= 2000;",
       1000,
       {Cost::row, Cost::index_entry, Cost::tuple_check}},
      {"empty exception blocks",
       "simple",
       loop("BEGIN NULL; EXCEPTION WHEN OTHERS THEN NULL; END;"),
       1000,
       {Cost::subxact_start, Cost::subxact_end, Cost::subxact_notify}},
      {"BEGIN and COMMIT", "simple", "BEGIN;\nCOMMIT;", 15'000, {Cost::message, Cost::utility, Cost::transaction}},
      {"a prepared SELECT", "prepared", select, 15'000, {Cost::executor_start, Cost::bind, Cost::index_descent}},
      {"a SELECT", "simple", select, 10'000, {Cost::parse, Cost::plan}},
      {"an UPDATE",
       "simple",
       key + "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;",
       8000,
       {Cost::heap_write, Cost::index_insert, Cost::wal_record}},
  };
}

Scenario probe_scenario(const StatementProbe& probe, const Sandbox& sandbox, const strategies::Registry& registry) {
  const Json client =
      Json::object({{"script", "probe.sql"}, {"protocol", probe.protocol}, {"transactions", probe.transactions}});
  const Json input = Json::object({
      {"machine", Json::object({{"cores", 1}, {"threads_per_core", 1}, {"sockets", 1}})},
      {"postgres", Json::object({{"version", sandbox.major_version()},
                                 {"settings", Json::object({{"synchronous_commit", "off"}})}})},
      {"clients", Json::object({{"probe", client}})},
  });
  return make_scenario(probe.name, input, {{"probe.sql", probe.script}}, registry);
}

class Calibration {
 public:
  explicit Calibration(const Scenario& reference)
      : costs_{reference.experiment.cluster.primary.machine.costs}, reference_{reference.costs} {}

  void measured(Cost cost, double value, const std::string& source) {
    costs_[cost] = value;
    sources_[cost] = source;
  }

  /// Scales the probe's costs together until its simulated time is the real one. Time is linear in each cost.
  void solve(const StatementProbe& probe, workload::Experiment experiment, double real_ns, const std::string& version) {
    experiment.groups.front().transactions = probe.transactions / 10;
    const auto simulated_ns = [&](double factor) {
      machine::Costs& costs = experiment.cluster.primary.machine.costs = costs_;
      for (const Cost cost : probe.costs) {
        costs[cost] *= factor;
      }
      return 1e9 / workload::simulate(experiment).groups.front().throughput.tps;
    };
    const double as_is = simulated_ns(1);
    const double factor = std::clamp(1 + (real_ns - as_is) / (simulated_ns(2) - as_is), 0.05, 50.0);
    for (const Cost cost : probe.costs) {
      measured(cost, costs_[cost] * factor,
               fmt::format("its share of the time for {}, with one client of PostgreSQL {}", probe.name, version));
    }
  }

  Json profile(const Topology& topology) const {
    Json costs = Json::object();
    for (const machine::CostInfo& info : machine::cost_table()) {
      const CostInForce& known = *std::find_if(reference_.begin(), reference_.end(),
                                               [&](const CostInForce& one) { return one.name == info.key; });
      const auto source = sources_.find(info.cost);
      const bool is_measured = source != sources_.end();
      costs.set(info.key, Json::object({{"value", std::stod(fmt::format("{:.4g}", costs_[info.cost]))},
                                        {"unit", known.unit},
                                        {"basis", is_measured ? "measured" : "assumed"},
                                        {"source", is_measured ? source->second : "the default profile's value"}}));
    }
    return Json::object({{"format", 1},
                         {"description", "Measured by xactsim calibrate"},
                         {"cores", topology.cores.size()},
                         {"threads_per_core", topology.threads_per_core},
                         {"sockets", topology.sockets},
                         {"costs", costs}});
  }

 private:
  machine::Costs costs_;
  std::vector<CostInForce> reference_;
  std::map<Cost, std::string> sources_;
};

std::string measured_costs_text(const Json& profile) {
  std::vector<Row> rows{{"cost", "value"}};
  for (const auto& [name, cost] : profile["costs"].members()) {
    if (cost["basis"].text() == "measured") {
      rows.push_back({name, fmt::format("{:.1f}", cost["value"].as_number())});
    }
  }
  return text_table(rows);
}

}  // namespace

ExitStatus calibrate(const Arguments& arguments, Context& context) {
  const std::string out = arguments.text("out", "machine.json");
  const std::int64_t rounds = arguments.integer("rounds", 5, 1, 100);
  if (std::filesystem::exists(out) && !arguments.has("force")) {
    throw sim::InputError{{out, 0}, "this exists; give another --out, or --force"};
  }
  const Topology topology = read_topology();
  Testbed testbed{arguments.text("bindir"), Purpose::kTiming, std::chrono::minutes{5}};
  const std::vector<StatementProbe> probes = statement_probes();
  std::vector<Scenario> scenarios;
  scenarios.reserve(probes.size());
  for (const StatementProbe& probe : probes) {
    scenarios.push_back(probe_scenario(probe, testbed.sandbox(), context.registry));
  }
  Calibration calibration{scenarios.front()};
  calibration.measured(Cost::cpu_scale, 1, "the costs of CPU work are this machine's own");
  std::map<Cost, std::vector<double>> hardware;
  for (std::int64_t round = 0; round < rounds; ++round) {
    for (const auto& [cost, value] : probe_hardware(topology, testbed.sandbox().folder())) {
      hardware[cost].push_back(value);
    }
  }
  for (const auto& [cost, values] : hardware) {
    calibration.measured(cost, median(values), "a micro-benchmark");
  }

  // With the server and its client on one hardware thread, a transaction's time is all CPU time.
  const Pinned pinned{topology.cores.front()};
  std::vector<std::vector<double>> real_ns(probes.size());
  std::vector<double> client_ns;
  for (std::int64_t round = 0; round < rounds; ++round) {
    context.err << fmt::format("round {} of {}\n", round + 1, rounds);
    for (std::size_t at = 0; at < probes.size(); ++at) {
      const RealOutcome outcome = testbed.run(make_plan(scenarios[at], scenarios[at].experiment));
      const RealGroup& real = outcome.groups.front();
      if (real.tps <= 0) {
        throw sim::InputError{fmt::format("the real server did not run {}: {}", probes[at].name, real.error)};
      }
      // Elapsed time would include whatever else ran on that thread; CPU time includes connecting.
      const double cpu_ns = 1e9 * (outcome.backend_cpu_s + real.client_cpu_s) / static_cast<double>(real.transactions);
      real_ns[at].push_back(std::min(1e9 / real.tps, cpu_ns));
      if (probes[at].script.starts_with("BEGIN")) {
        client_ns.push_back(1e9 * real.client_cpu_s / static_cast<double>(2 * real.transactions));
      }
    }
  }
  // Disturbances only ever add time, and the costs are differences between probes, so each takes its best round.
  calibration.measured(Cost::client_statement, std::ranges::min(client_ns), "pgbench's CPU time for BEGIN or COMMIT");
  // Each probe depends a little on the costs of the later ones.
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t at = 0; at < probes.size(); ++at) {
      calibration.solve(probes[at], scenarios[at].experiment, std::ranges::min(real_ns[at]),
                        testbed.sandbox().version());
    }
  }
  const Json profile = calibration.profile(topology);
  write_file(out, profile.pretty() + '\n');
  context.out << measured_costs_text(profile) << fmt::format("Wrote {0}. Use it with --set machine.profile={0}\n", out);
  return ExitStatus::kDone;
}

}  // namespace xactsim::cli::live

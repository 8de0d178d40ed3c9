// Small experiments for the tests of the clients and their driver.
#pragma once

#include <algorithm>
#include <chrono>
#include <string>

#include "xactsim/sim/error.hpp"
#include "xactsim/strategies/registry.hpp"
#include "xactsim/workload/simulate.hpp"

namespace xactsim::workload::testing {

using namespace std::chrono_literals;

inline constexpr const char* kRead =
    "\\set id random(1, 1000)\nSELECT abalance FROM pgbench_accounts WHERE aid = :id;\n";
inline constexpr const char* kUpdateRowOne = "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = 1;\n";

inline Group group_of(const std::string& name, const std::string& script,
                      std::optional<std::int64_t> transactions = {}) {
  return {.name = name, .scripts = {{{name + ".sql", script}}}, .transactions = transactions};
}

/// Holds row 1 for an hour.
inline Group row_holder() {
  return group_of("holder", std::string{"BEGIN;\n"} + kUpdateRowOne + "\\sleep 3600 s\nCOMMIT;", 1);
}

/// On eight cores, where each step takes 100 ns and parsing a statement 20 us.
inline Experiment experiment_of(std::vector<Group> groups, std::optional<sim::Duration> duration = {}) {
  Experiment experiment{.schema = {.pgbench_scale = 1}, .groups = std::move(groups), .duration = duration};
  postgres::ServerConfig& server = experiment.cluster.primary;
  server.machine = {.cores = 8, .costs = machine::Costs::uniform(100)};
  server.machine.costs[machine::Cost::parse] = 20'000;
  strategies::Registry::built_in().designs().front().configure(server.strategy);
  return experiment;
}

/// The message with which the experiment is refused; empty if it runs.
inline std::string refusal_of(const Experiment& experiment) {
  try {
    simulate(experiment);
  } catch (const sim::InputError& error) {
    return error.what();
  }
  return "";
}

inline bool has_text(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

inline bool warns_of(const Result& result, const std::string& part) {
  return std::any_of(result.warnings.begin(), result.warnings.end(),
                     [&](const std::string& w) { return has_text(w, part); });
}

}  // namespace xactsim::workload::testing

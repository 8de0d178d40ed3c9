#include "xactsim/app/scenario/load.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/scenario/keys.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/sql/parse/transaction_control.hpp"
#include "xactsim/workload/pgbench/split.hpp"

namespace xactsim::app {
namespace {

/// The length of the sleep whose argument starts at `at`; 0 if only a run can tell.
double sleep_s(const std::vector<pgsql::Token>& tokens, std::size_t at, const workload::Parameters& parameters) {
  const bool is_variable = tokens[at].is(":");
  at += is_variable ? 1 : 0;
  const auto parameter = parameters.find(std::string{tokens[at].text});
  const double number =
      parse_number(is_variable && parameter != parameters.end() ? parameter->second : tokens[at].text).value_or(0);
  return number / (tokens[at + 1].is("us") ? 1e6 : tokens[at + 1].is("ms") ? 1e3 : 1);
}

bool holds_for_a_second(const workload::SourceText& script, const workload::Parameters& parameters) {
  bool in_block = false;
  for (const workload::pgbench::Piece& piece : workload::pgbench::split_script(script.file, script.text)) {
    in_block = piece.is_meta ? in_block : pgsql::in_block_after(piece.text, in_block);
    std::vector<pgsql::Token> tokens = pgsql::tokenize(piece.text);
    const std::size_t count = tokens.size();
    tokens.resize(count + 4);
    for (std::size_t at = 0; at < count; ++at) {
      if ((tokens[at].is("pg_sleep") && sleep_s(tokens, at + 2, parameters) >= 1) ||
          (in_block && tokens[at].is("sleep") && sleep_s(tokens, at + 1, parameters) >= 1)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool serves_load(const Scenario& scenario, const workload::Group& group) {
  if (const Json& given = scenario.document["clients"][group.name]["scales"]; !given.is_null()) {
    return given.as_bool();
  }
  workload::Parameters parameters = group.parameters;
  parameters.insert(scenario.experiment.parameters.begin(), scenario.experiment.parameters.end());
  const auto only_holds = [&](const workload::WeightedScript& script) {
    return holds_for_a_second(script.source, parameters);
  };
  return !group.idle && group.age == sim::Duration::zero() && group.transactions.value_or(2) > 1 &&
         std::ranges::count(scenario.experiment.groups, group.name, &workload::Group::after) == 0 &&
         (group.rate || !std::ranges::all_of(group.scripts, only_holds));
}

void apply_load(Scenario& scenario) {
  const Json& load = scenario.document["load"];
  if (load.as_number() == 1) {
    return;
  }
  double clients = 0;
  bool has_scaled = false;
  for (workload::Group& group : scenario.experiment.groups) {
    const double factor = serves_load(scenario, group) ? load.as_number() : 1;
    const double count = std::max(std::round(group.count * factor), std::min(group.count, 1) * 1.0);
    clients += count;
    if (clients > kMaxClients) {
      load.fail(fmt::format("makes more than the limit of {} clients in all", kMaxClients));
    }
    group.count = static_cast<int>(count);
    group.rate = group.rate ? std::optional{*group.rate * factor} : std::nullopt;
    has_scaled = has_scaled || factor != 1;
  }
  if (!has_scaled) {
    scenario.warn("load has no effect, as no group serves load; set a group's \"scales\" to true");
  }
}

}  // namespace xactsim::app

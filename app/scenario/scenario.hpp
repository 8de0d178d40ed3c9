#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/app/scenario/unmodelled.hpp"
#include "xactsim/app/text/json.hpp"
#include "xactsim/strategies/registry.hpp"
#include "xactsim/workload/experiment.hpp"

namespace xactsim::app {

/// One --set. A null value removes the key.
struct Override {
  std::string key;  ///< A dotted path, a top-level key or a declared parameter.
  Json value;
};

/// Reads KEY=VALUE, where VALUE is JSON if it parses as JSON and otherwise a string.
Override parse_override(std::string_view text);

/// One dimension of a sweep.
struct Axis {
  std::string key;
  std::vector<Json> values;
};

/// Reads KEY=A,B,C or KEY=FROM:TO:STEP.
Axis parse_axis(std::string_view text);

/// One cost of the machine profile, as it is in force.
struct CostInForce {
  std::string name;  ///< Its key under machine.costs.
  double value = 0;
  std::string unit;
  std::string basis;  ///< measured, published or assumed
  std::string source;
};

class ScenarioFiles;
class Watch;

/// A checked scenario. It is a plain value, and any number of threads may read it or call with().
struct Scenario {
  std::string name;  ///< The built-in's name or the file's path, as typed.
  workload::Experiment experiment;

  /// The input with every default filled in: document.at_path("clients.readers.count").
  /// `observed` is passed through, and `published` holds its series even if a file was named.
  Json document;
  std::vector<Axis> sweep;
  std::vector<CostInForce> costs;
  std::vector<std::string> settings_used;    ///< Settings that were given and that the model reads.
  std::vector<std::string> settings_unused;  ///< Settings that were given and that it does not.
  UnmodelledSettings unmodelled;             ///< Of those, what a verdict rests on.
  std::vector<std::string> warnings;
  std::vector<std::string> omissions;  ///< The warnings that keep any run from being healthy.
  /// The text of each file that `document` names, by that name. See shared_files() for what a result keeps.
  std::map<std::string, std::string> embedded;

  /// Adds to `warnings`, unless it is empty or there already.
  void warn(const std::string& warning);
  /// The same input with further overrides. Defaults are worked out anew. Throws sim::InputError.
  Scenario with(const std::vector<Override>& overrides) const;

  /// The dotted path that an override's key stands for: "parameters.nsubx" for "nsubx".
  /// If it stands for none, the error points at `mention`.
  std::string path_of(const std::string& key, const Json& mention = {}) const;

  // What with() starts from.
  Json input;
  std::shared_ptr<const ScenarioFiles> files;
  const strategies::Registry* registry = nullptr;
  Watch* watch = nullptr;  ///< Looks after its simulations, and those of the scenarios that are made from it.
  /// The overrides that have changed it since it was read from a scenario's file, by key.
  Json changes = Json::object();
};

/// Loads a scenario file, a folder with a scenario.json, a built-in, or a result, which holds its own.
/// `registry` must outlive the scenario. Throws sim::InputError.
Scenario load_scenario(const std::string& name, const std::vector<Override>& overrides,
                       const strategies::Registry& registry);

/// Checks a scenario made in memory. Its files come from `files`, or else from the working directory.
Scenario make_scenario(const std::string& name, Json input, std::map<std::string, std::string> files,
                       const strategies::Registry& registry, const std::vector<Override>& overrides = {});

}  // namespace xactsim::app

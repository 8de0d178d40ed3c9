#include "xactsim/strategies/registry.hpp"

#include <algorithm>
#include <stdexcept>

#include "xactsim/strategies/designs.hpp"

namespace xactsim::strategies {

void Design::configure(postgres::StrategyConfig& config) const {
  config.factory = factory;
  config.switches.clear();
  for (const Switch& each : switches) {
    config.switches[each.name] = each.default_value;
  }
}

Registry Registry::built_in() {
  Registry registry;
  registry.add(always_set_design());
  registry.add(minimized_design());
  registry.add(hash_based_design());
  registry.add(csn_design());
  return registry;
}

void Registry::add(Design design) {
  if (find(design.name) != nullptr) {
    throw std::invalid_argument{"a design named " + design.name + " is already registered"};
  }
  designs_.push_back(std::move(design));
}

const Design* Registry::find(std::string_view name) const {
  const auto found = std::ranges::find(designs_, name, &Design::name);
  return found != designs_.end() ? &*found : nullptr;
}

}  // namespace xactsim::strategies

#include "xactsim/app/scenario/machines.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/app/scenario/keys.hpp"
#include "xactsim/app/scenario/settings.hpp"
#include "xactsim/app/text/resources.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

Json find_profile(const Json& name, Scenario& scenario) {
  std::vector<std::string> names;
  for (const auto& member : builtin_profiles().members()) {
    names.push_back(member.key);
  }
  const std::string& typed = name.as_string();
  if (const std::optional<std::string> builtin = match_name(typed, names)) {
    return builtin_profiles()[*builtin];
  }
  const ScenarioFiles& files = *scenario.files;
  if (typed.find_first_of("./") == std::string::npos && !files.locate(typed, name) &&
      !files.place().given.contains(typed)) {
    name.fail(unknown_name("machine profile", typed, names));
  }
  return Json::parse(scenario.embedded[typed] = files.read(typed, name), typed);
}

void check_profile(const Json& profile) {
  check_format(profile);
  profile.allow_keys({"format", "name", "description", "cores", "threads_per_core", "sockets", "cores_per_cache",
                      "cas_retry", "costs"});
}

/// Checks the names of the costs, and leaves out the retired one, which stored profiles may have.
Json current_costs(const Json& costs, Scenario& scenario) {
  Json current = costs;
  if (costs.is_object() && !costs["scan_miss_ns"].is_null()) {
    scenario.warn(
        "the cost scan_miss_ns is retired, and has no effect; it is replaced by cache_line_request_ns plus "
        "cache_line_transfer_ns, times pgxact_miss_factor before version 14");
    current.erase("scan_miss_ns");
  }
  current.allow_keys(names_of(cost_fields_with_designs(*scenario.registry)));
  return current;
}

/// A profile's entry: {"value", "unit", "basis", "source"}, or only the value.
CostInForce profile_cost(const Json& entry, const Field& field) {
  const bool is_time = field.name.ends_with("_ns");
  CostInForce cost{field.name, 0, is_time ? "ns" : "ratio", "assumed", ""};
  if (!entry.is_object()) {
    cost.value = entry.as_number(field.min, field.max);
    return cost;
  }
  entry.allow_keys({"value", "unit", "basis", "source"});
  if (entry["value"].is_null()) {
    entry.fail("\"value\" is missing");
  }
  cost.value = entry["value"].as_number(field.min, field.max);
  if (!entry["unit"].is_null()) {
    cost.unit = entry["unit"].as_string();
    if (is_time && !lower_case(cost.unit).starts_with("ns")) {
      entry["unit"].fail("give this cost in ns, as its name says");
    }
  }
  if (!entry["basis"].is_null()) {
    cost.basis = entry["basis"].as_choice({"measured", "published", "fitted", "assumed"});
  }
  cost.source = entry["source"].is_null() ? "" : entry["source"].as_string();
  return cost;
}

/// The profile's value for `key`, or the default profile's.
const Json& from_profile(const Json& profile, const std::string& key) {
  const Json& value = profile.at_path(key);
  return value.is_null() ? builtin_profiles()["default"].at_path(key) : value;
}

Json topology(const Json& given, const Json& profile) {
  Json merged = given;
  for (const char* key : {"cores", "threads_per_core", "sockets", "cores_per_cache", "cas_retry"}) {
    if (merged[key].is_null()) {
      merged.set(key, from_profile(profile, key));
    }
  }
  if (merged["cas_retry"].is_null()) {
    merged.set("cas_retry", "keep-line");
  }
  merged = filled(merged, machine_fields());
  if (const Json& vcpus = given["vcpus"]; !vcpus.is_null()) {
    // An odd count cannot be made of the profile's paired threads.
    const bool divides = vcpus.as_integer() % merged["threads_per_core"].as_integer() == 0;
    if (given["threads_per_core"].is_null() && (!divides || !given["cores"].is_null())) {
      const std::int64_t cores = given["cores"].is_null() ? vcpus.as_integer() : given["cores"].as_integer();
      merged.set("threads_per_core", in_place_of(vcpus, std::max<std::int64_t>(1, vcpus.as_integer() / cores)));
    }
    const std::int64_t threads = merged["threads_per_core"].as_integer();
    if (given["cores"].is_null()) {
      merged.set("cores", in_place_of(vcpus, vcpus.as_integer() / threads));
    }
    if (merged["cores"].as_integer() * threads != vcpus.as_integer()) {
      vcpus.fail("must equal cores times threads_per_core; give vcpus or cores, not both");
    }
  }
  if (merged["sockets"].as_integer() > merged["cores"].as_integer()) {
    if (!given["sockets"].is_null()) {
      given["sockets"].fail("more sockets than cores; `cores` counts the physical cores of all sockets");
    }
    merged.set("sockets", 1);
  }
  return filled(merged, machine_fields());
}

}  // namespace

const Fields& cost_fields() {
  static const Fields fields = [] {
    Fields all;
    for (const machine::CostInfo& info : machine::cost_table()) {
      all.push_back({std::string{info.key},
                     FieldType::kNumber,
                     std::string{info.meaning},
                     {},
                     info.range.least,
                     info.range.most});
    }
    return all;
  }();
  return fields;
}

Fields cost_fields_with_designs(const strategies::Registry& registry) {
  Fields fields = cost_fields();
  for (const strategies::Design& design : registry.all()) {
    for (const postgres::Declarations::Cost& cost : design.declares.costs) {
      if (std::ranges::count(fields, cost.name, &Field::name) == 0) {
        fields.push_back({cost.name, FieldType::kNumber, cost.meaning, cost.default_ns, 0, machine::kMostNanoseconds});
      }
    }
  }
  return fields;
}

const Json& builtin_profiles() {
  static const Json profiles = [] {
    Json all = Json::object();
    for (const Resource& resource : resources_under("scenarios/machines/")) {
      all.set(std::filesystem::path{resource.path}.stem().string(),
              Json::parse(resource.text, std::string{resource.path}));
    }
    return all;
  }();
  return profiles;
}

LoadedMachine read_machine(const Json& input, Scenario& scenario) {
  const Json given = filled(input, machine_fields());
  const Json profile = find_profile(given["profile"], scenario);
  check_profile(profile);
  current_costs(profile["costs"], scenario);

  LoadedMachine loaded{.document = topology(given, profile)};
  loaded.config.cores = static_cast<int>(loaded.document["cores"].as_integer());
  loaded.config.threads_per_core = static_cast<int>(loaded.document["threads_per_core"].as_integer());
  loaded.config.sockets = static_cast<int>(loaded.document["sockets"].as_integer());
  if (const Json& sharing = loaded.document["cores_per_cache"]; !sharing.is_null()) {
    loaded.config.cores_per_cache = static_cast<int>(sharing.as_integer());
  }
  loaded.config.cas_retry =
      loaded.document["cas_retry"] == "requeue" ? machine::CasRetry::requeue : machine::CasRetry::keep_line;

  if (const Json& memory = given["memory"]; !memory.is_null()) {
    if (parse_number(trimmed(memory.text()))) {
      memory.fail("give a unit, as in \"16GB\"");
    }
    const postgres::SettingInfo size{.type = postgres::SettingType::megabytes, .min = 1, .max = 1 << 30};
    loaded.config.memory_bytes = 0x1p20 * static_cast<double>(setting_value(memory, size));
  }

  const Fields fields = cost_fields_with_designs(*scenario.registry);
  Json changed = current_costs(given["costs"], scenario);
  if (const Json& iops = given["iops"]; !iops.is_null()) {
    changed.set("disk_operation_ns", 1e9 / iops.as_number());
  }
  const Json checked = filled(changed, fields);
  const Json& stored = scenario.files->place().profile;
  Json values = Json::object();
  for (std::size_t number = 0; number < fields.size(); ++number) {
    const Field& field = fields[number];
    const Json& as_it_was = stored["name"] == given["profile"] ? stored["costs"][field.name] : Json{};
    const Json& entry = as_it_was.is_null() ? from_profile(profile, "costs." + field.name) : as_it_was;
    XACTSIM_ASSERT(!entry.is_null() || !field.fallback.is_null(), "the default profile has every cost of the model");
    CostInForce cost =
        entry.is_null() ? CostInForce{field.name, field.fallback.as_number(), "ns", "assumed", "its design's default"}
                        : profile_cost(entry, field);
    if (const Json& value = checked[field.name]; !changed[field.name].is_null() && value.as_number() != cost.value) {
      cost = {cost.name, value.as_number(), cost.unit, "assumed", kSetInScenario};
    }
    if (number < machine::cost_table().size()) {
      loaded.config.costs[machine::cost_table()[number].cost] = cost.value;
    } else {
      loaded.config.declared_costs[cost.name] = cost.value;
    }
    values.set(cost.name, cost.value);
    loaded.costs.push_back(std::move(cost));
  }
  loaded.document.set("costs", std::move(values));
  return loaded;
}

}  // namespace xactsim::app

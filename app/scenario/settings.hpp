// PostgreSQL's settings, with its units and spellings.
#pragma once

#include "xactsim/app/text/json.hpp"
#include "xactsim/postgres/config.hpp"

namespace xactsim::app {

/// Null if the model does not use it.
const postgres::SettingInfo* find_setting(std::string_view name);

/// In the base unit of `info`, whose member is not used. Throws sim::InputError.
std::int64_t setting_value(const Json& value, const postgres::SettingInfo& info);

/// Sets those of `given` that the model uses, and returns all of it in one spelling.
Json apply_settings(const Json& given, int version, postgres::Settings& settings);

/// Every setting that the model uses and `version` has, as SHOW would print it.
Json settings_json(const postgres::Settings& settings, int version);

}  // namespace xactsim::app

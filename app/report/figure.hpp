#pragma once

#include <string>

#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

/// What a stored result has at a dotted path, or null. An entry of the CPU profile also answers to the name that
/// version 0.1.0 gave it.
const Json& figure_at(const Json& result, const std::string& path);

}  // namespace xactsim::app

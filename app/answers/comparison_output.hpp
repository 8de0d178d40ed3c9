#pragma once

#include <string>

#include "xactsim/app/answers/compare.hpp"
#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

Json comparison_json(const Comparison& comparison);
std::string comparison_text(const Comparison& comparison);

}  // namespace xactsim::app

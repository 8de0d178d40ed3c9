#pragma once

#include <string>

#include "xactsim/app/live/verify_counts.hpp"
#include "xactsim/app/text/json.hpp"

namespace xactsim::app::live {

Json counts_json(const CountComparison& comparison);
std::string counts_text(const CountComparison& comparison);

}  // namespace xactsim::app::live

#pragma once

#include <string>

#include "xactsim/app/live/verify_throughput.hpp"
#include "xactsim/app/text/json.hpp"

namespace xactsim::app::live {

Json throughput_json(const ThroughputComparison& comparison);
std::string throughput_text(const ThroughputComparison& comparison);

}  // namespace xactsim::app::live

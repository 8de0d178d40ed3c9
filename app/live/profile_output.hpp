#pragma once

#include <string>

#include "xactsim/app/live/calibrate.hpp"
#include "xactsim/app/text/json.hpp"

namespace xactsim::app::live {

Json profile_json(const MeasuredMachine& machine);
std::string profile_text(const MeasuredMachine& machine);

}  // namespace xactsim::app::live

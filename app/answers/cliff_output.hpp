#pragma once

#include <string>

#include "xactsim/app/answers/cliff.hpp"
#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

Json cliff_json(const CliffReport& report);
std::string cliff_text(const CliffReport& report);

}  // namespace xactsim::app

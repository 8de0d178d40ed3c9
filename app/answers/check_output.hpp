#pragma once

#include <string>

#include "xactsim/app/answers/check.hpp"
#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

Json check_json(const CheckReport& report);
std::string check_text(const CheckReport& report);

}  // namespace xactsim::app

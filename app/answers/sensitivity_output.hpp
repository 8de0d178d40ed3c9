#pragma once

#include <string>

#include "xactsim/app/answers/sensitivity.hpp"
#include "xactsim/app/text/json.hpp"

namespace xactsim::app {

Json sensitivity_json(const Sensitivity& sensitivity);
std::string sensitivity_text(const Sensitivity& sensitivity);

}  // namespace xactsim::app

// Writes the rows that a draft's tables start with, as SQL that both the model and a real server run.
#pragma once

#include <string>

#include "xactsim/app/import/scripts/data_plan.hpp"

namespace xactsim::app::logs {

/// `ddl` with an INSERT for each of the plan's tables that it leaves empty.
std::string with_first_rows(const std::string& ddl, DataPlan& plan);

}  // namespace xactsim::app::logs

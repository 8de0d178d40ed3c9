#pragma once

#include <span>
#include <string>

#include "xactsim/postgres/heap/datum.hpp"

namespace xactsim::workload::isolation {

/// Rows as libpq's PQprint() lays them out with a header and alignment. `cells` holds one row after another.
std::string result_table(std::span<const std::string> columns, std::span<const postgres::Datum> cells);

}  // namespace xactsim::workload::isolation

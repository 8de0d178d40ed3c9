#pragma once

#include <vector>

#include "xactsim/sql/exec/executor.hpp"
#include "xactsim/sql/schema/partitions.hpp"

namespace xactsim::pgsql {

/// The values of those of a source's key filters that are known by `stage`. Any that waits must have been settled.
std::vector<KeyLimit> key_limits(Frame& frame, const Source& source, KeyFilter::Known stage);

}  // namespace xactsim::pgsql

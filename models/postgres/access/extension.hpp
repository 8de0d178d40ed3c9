#pragma once

#include "xactsim/postgres/heap/table.hpp"
#include "xactsim/sim/task.hpp"

namespace xactsim::postgres {

class Backend;

/// Gets the backend a page to try once no known one has room: it makes the table's file longer under the relation
/// extension lock, and further still for those who wait behind it. No LWLock may be held.
sim::Task<BlockNumber> extend_relation(Backend& backend, Table& table);

}  // namespace xactsim::postgres

#pragma once

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {

/// With what the server's `Past` has left in it.
TableStatus status_of_table(Server& server, TableId id);

}  // namespace xactsim::postgres

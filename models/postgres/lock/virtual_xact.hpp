// Waiting for transactions that may have no xid, as the CONCURRENTLY commands do.
#pragma once

#include "xactsim/postgres/lock/lock_tag.hpp"
#include "xactsim/sim/task.hpp"

namespace xactsim::postgres {

class Backend;

/// Models WaitForLockers(): returns once the transactions that now hold a lock against `mode` have ended.
sim::Task<> wait_for_lockers(Backend& backend, LockTag tag, LockMode mode);

/// Models WaitForOlderSnapshots(): the same for those whose xmin is at most `limit`.
sim::Task<> wait_for_older_snapshots(Backend& backend, Xid limit);

}  // namespace xactsim::postgres

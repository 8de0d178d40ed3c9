#pragma once

#include "xactsim/postgres/access/visibility.hpp"

namespace xactsim::postgres {

/// Models heapgetpage(): gives an empty `visible` the versions of a page that the snapshot sees, or with `only` just
/// that one. The caller holds the page's content lock.
sim::Task<> collect_visible(Backend& backend, Table& table, BlockNumber block, const Snapshot& snapshot,
                            std::optional<OffsetNumber> only, Tids& visible);

}  // namespace xactsim::postgres

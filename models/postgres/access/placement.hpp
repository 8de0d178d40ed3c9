#pragma once

#include "xactsim/postgres/heap/table.hpp"

namespace xactsim::postgres {

/// A pinned page whose content lock is held exclusively.
struct TargetPage {
  BlockNumber block;
  Pin pin;
};

/// Models RelationGetBufferForTuple(): a page with room within the fillfactor. It tries the backend's last one,
/// then the free space map, and then extends the table. With `other`, that page ends up locked as well.
sim::Task<TargetPage> find_page_with_room(Backend& backend, Table& table, const Pin* other = nullptr,
                                          BlockNumber other_block = 0);

}  // namespace xactsim::postgres

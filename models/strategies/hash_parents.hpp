#pragma once

#include <map>
#include <set>
#include <vector>

#include "xactsim/strategies/slru_parents.hpp"

namespace xactsim::strategies {

/// A dense table of just the subxids that need a parent, in partitions with a lock each.
/// A full partition first drops the entries before the horizon; what still does not fit spills to pg_subtrans.
class HashParents : public ParentMap {
 public:
  explicit HashParents(postgres::Server& server);

  sim::Task<> extend(Backend& /*backend*/, Xid /*xid*/) override { return sim::Task<>::ready(); }
  sim::Task<> set_parent(Backend& backend, Xid xid, Xid parent) override;
  sim::Task<Xid> parent_of(Backend& backend, Xid xid) override;
  sim::Task<> checkpoint(Backend& backend, Xid horizon) override;

 private:
  struct Partition {
    postgres::LwLock lock{postgres::WaitEvent::subtrans_hash};
    std::map<Xid, Xid> parents;
  };

  Partition& partition_of(Xid xid) { return partitions_[xid % partitions_.size()]; }
  static void drop_before(Backend& backend, Partition& partition, Xid horizon);
  sim::Task<> spill(Backend& backend, Xid xid, Xid parent);

  postgres::Server& server_;
  std::vector<Partition> partitions_;
  std::size_t partition_capacity_;
  SlruParents spill_;
  postgres::LwLock spill_lock_{postgres::WaitEvent::subtrans_hash};
  std::set<postgres::SlruPage> spilled_pages_;
};

}  // namespace xactsim::strategies

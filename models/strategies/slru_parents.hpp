#pragma once

#include "xactsim/postgres/transam/slru.hpp"
#include "xactsim/postgres/transam/xid_map.hpp"
#include "xactsim/strategies/parent_map.hpp"

namespace xactsim::strategies {

/// Models access/transam/subtrans.c: pg_subtrans, with a slot for every xid.
class SlruParents : public ParentMap {
 public:
  static constexpr Xid kXidsPerPage = 2048;

  explicit SlruParents(postgres::Server& server);

  sim::Task<> extend(Backend& backend, Xid xid) override;
  sim::Task<> set_parent(Backend& backend, Xid xid, Xid parent) override;
  sim::Task<Xid> parent_of(Backend& backend, Xid xid) override;
  sim::Task<> checkpoint(Backend& backend, Xid horizon) override;

 private:
  sim::Task<postgres::Xid> read_parent(postgres::Backend& backend, postgres::Xid xid);

  postgres::Slru slru_;
  postgres::XidMap<Xid> parents_;
};

}  // namespace xactsim::strategies

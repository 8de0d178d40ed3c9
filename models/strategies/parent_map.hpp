#pragma once

#include "xactsim/postgres/backend.hpp"

namespace xactsim::strategies {

using postgres::Backend;
using postgres::Xid;

/// Where a design with xid-list snapshots keeps subtransactions' parents.
class ParentMap {
 public:
  virtual ~ParentMap() = default;

  /// For every xid, in order.
  virtual sim::Task<> extend(Backend& backend, Xid xid) = 0;
  virtual sim::Task<> set_parent(Backend& backend, Xid xid, Xid parent) = 0;
  /// Invalid if none was set.
  virtual sim::Task<Xid> parent_of(Backend& backend, Xid xid) = 0;
  /// Nothing before `horizon` will be asked for again.
  virtual sim::Task<> checkpoint(Backend& backend, Xid horizon) = 0;
};

}  // namespace xactsim::strategies

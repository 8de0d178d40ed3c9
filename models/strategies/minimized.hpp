#pragma once

#include "xactsim/strategies/xid_list.hpp"

namespace xactsim::strategies {

/// Simon Riggs's proposal of 2022: a parent is recorded only where something will ask for it, and it is the top xid.
class Minimized : public XidListStrategy {
 public:
  Minimized(postgres::Server& server, std::unique_ptr<ParentMap> parents, bool searches_subxip_when_overflowed);
  /// With pg_subtrans.
  explicit Minimized(postgres::Server& server);

  sim::Task<> assign(Backend& backend, postgres::NewSubxid subxid) override;
  sim::Task<Xid> xid_to_wait_for(Backend& backend, Xid xid) override;

 private:
  sim::Task<> record_ancestors(Backend& backend, Xid subxid);

  bool on_overflow_;
  bool on_serializable_;
  bool on_clog_page_;
  bool whole_stack_;
};

}  // namespace xactsim::strategies

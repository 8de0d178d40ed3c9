#pragma once

#include "xactsim/postgres/lock/lwlock.hpp"
#include "xactsim/postgres/transam/transaction.hpp"

namespace xactsim::postgres {

/// Models the writes of access/transam/commit_ts.c, under track_commit_timestamp. They all go to the latest pages, so
/// the buffers are not kept.
class CommitTs {
 public:
  /// Under XidGenLock, before the xid is handed out.
  sim::Task<> extend(Backend& backend, Xid xid);
  /// Models TransactionTreeSetCommitTsData().
  sim::Task<> set(Backend& backend, const Outcome& outcome);

 private:
  sim::Task<> begin_page(Backend& backend);

  LwLock slru_lock_{WaitEvent::commit_ts_slru};
  LwLock lock_{WaitEvent::commit_ts};
  machine::CacheLine page_line_;
  machine::CacheLine last_commit_line_;
};

}  // namespace xactsim::postgres

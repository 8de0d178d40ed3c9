#pragma once

#include <optional>

#include "xactsim/postgres/access/visibility.hpp"

namespace xactsim::postgres {

/// What heap_update(), heap_delete() and heap_lock_tuple() have in common: one backend's way to one row version,
/// through its page's content lock, the tuple lock and the waits for whoever holds it.
/// Whatever throws has released the page; the tuple lock goes with the aborting (sub)transaction.
class RowClaim {
 public:
  struct Request {
    TupleLockMode mode;
    bool updates;
    CommandId command;
    WaitPolicy wait = WaitPolicy::block;
    bool queues = true;  ///< Whether it takes the tuple lock before it waits.
  };

  RowClaim(Backend& backend, Table& table, Tid tid, Request request);

  const Pin& pin() const { return pin_; }
  ItemView item() const { return table_.view(tid_); }

  /// Locks the page exclusively, and returns with it locked once nobody else is in the way.
  sim::Task<TmResult> acquire();
  /// Set by `acquire`: this transaction has a lock at least as strong; someone's lock may outlive the wait.
  bool is_already_held() const { return already_held_; }
  bool lockers_remain() const { return lockers_remain_; }

  /// Models compute_new_xmax_infomask(): the xmax that adds `claim` to the claims that still count.
  sim::Task<Xmax> xmax_with(Locker claim);
  /// Releases the page, then the tuple lock.
  sim::Task<> release();

 private:
  sim::Task<Lockers> blockers(Xmax xmax);
  sim::Task<bool> wait_for(const Lockers& blockers);
  sim::Task<TmResult> result_after_wait();
  sim::Task<Lockers> surviving_lockers();
  LockTag tuple_tag() const;
  LockMode tuple_lock_mode() const;

  Backend& backend_;
  Table& table_;
  Tid tid_;
  Request request_;
  Pin pin_;
  bool already_held_ = false;
  bool is_member_ = false;
  bool lockers_remain_ = false;
  bool has_tuple_lock_ = false;
};

}  // namespace xactsim::postgres

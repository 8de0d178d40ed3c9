#pragma once

#include "xactsim/postgres/strategy.hpp"
#include "xactsim/strategies/csn_log.hpp"

namespace xactsim::strategies {

using postgres::Backend;
using postgres::Xid;

/// Commit sequence numbers, after Alexander Kuzmenkov's revision of 2017. A snapshot is the next number and two xid
/// bounds, so taking one scans nothing and none overflows; in return each xid between the bounds is looked up.
class Csn : public postgres::Strategy {
 public:
  explicit Csn(postgres::Server& server);

  bool caches_subxids() const override { return false; }
  bool snapshots_overflowed() const override { return false; }
  sim::Task<> extend(Backend& backend, Xid xid) override { return log_.extend(backend, xid); }
  sim::Task<> assign(Backend& backend, postgres::NewSubxid subxid) override;
  sim::Task<> finish(Backend& backend, const postgres::Outcome& outcome) override;
  sim::Task<> take_snapshot(Backend& backend, postgres::SnapshotData& snapshot) override;
  sim::Task<bool> xid_in_snapshot(Backend& backend, postgres::SnapshotData& snapshot, Xid xid) override;
  sim::Task<bool> is_in_progress(Backend& backend, Xid xid) override;
  sim::Task<Xid> topmost(Backend& backend, Xid xid) override;
  Xid horizon() const override;
  sim::Task<Xid> compute_horizon(Backend& backend) override;
  sim::Task<> checkpoint(Backend& checkpointer) override { return log_.checkpoint(checkpointer, horizon()); }
  void skip_to(Xid next) override { log_.skip_to(next); }

  // The commit record names every subxid, so a standby needs no parents and no list of running xids.
  sim::Task<> redo_assignment(Backend& /*startup*/, Xid /*top*/, std::span<const Xid> /*subxids*/) override {
    return sim::Task<>::ready();
  }
  sim::Task<> redo_running_xacts(Backend& /*startup*/, Xid /*oldest_running*/) override { return sim::Task<>::ready(); }
  sim::Task<> redo_finish(Backend& startup, const postgres::Outcome& outcome) override {
    return finish(startup, outcome);
  }

 protected:
  postgres::Server& server_;
  CsnLog log_;

 private:
  using Entry = CsnLog::Entry;
  using State = Entry::State;

  sim::Task<bool> ask_log(Backend& backend, postgres::SnapshotData& snapshot, Xid xid);
  sim::Task<bool> ask_cache(Backend& backend, postgres::SnapshotData& snapshot, Xid xid);
  sim::Task<Entry> deciding_entry(Backend& backend, Xid xid);
  sim::Task<> mark_tree(Backend& backend, const postgres::Outcome& outcome, Entry entry);
  sim::Task<> raise_xmax(Backend& backend, const postgres::Outcome& outcome);
  sim::Task<> mark_aborted(Backend& backend, const postgres::Outcome& outcome);
  sim::Task<> mark_committed(Backend& backend, const postgres::Outcome& outcome);
  sim::Task<> mark_replayed(Backend& startup, const postgres::Outcome& outcome);

  bool clog_first_;
  std::size_t cache_size_;
  std::int64_t* cache_lookups_;  ///< Both are null without a cache.
  std::int64_t* cache_hits_;
  postgres::LwLock commit_lock_{postgres::WaitEvent::commit_seq_no};
  std::uint64_t next_csn_ = 1;
};

}  // namespace xactsim::strategies

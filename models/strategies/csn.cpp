#include "xactsim/strategies/csn.hpp"

#include <map>

#include "xactsim/postgres/server.hpp"
#include "xactsim/strategies/designs.hpp"

namespace xactsim::strategies {

using namespace postgres;

Csn::Csn(Server& server)
    : server_{server},
      log_{server},
      clog_first_{server.config.strategy.switch_or("clog_first", 1) != 0},
      cache_size_{static_cast<std::size_t>(server.config.strategy.switch_or("snapshot_cache", 0))},
      cache_lookups_{cache_size_ > 0 ? &server.declared_counter("cache_lookups") : nullptr},
      cache_hits_{cache_size_ > 0 ? &server.declared_counter("cache_hits") : nullptr} {}

sim::Task<> Csn::assign(Backend& backend, NewSubxid subxid) {
  ++server_.stats.parents_set;
  const Entry child{State::subtransaction, subxid.top};
  co_await log_.set(backend, std::span{&subxid.xid, 1}, child);
}

sim::Task<> Csn::finish(Backend& backend, const Outcome& outcome) {
  // In the other order, a reader finds the xid finished and not committed, and takes it as aborted.
  if (clog_first_) {
    co_await server_.clog.set_tree_status(backend, outcome);
  }
  sim::Task<> marking = !outcome.committed      ? mark_aborted(backend, outcome)
                        : backend.in_recovery() ? mark_replayed(backend, outcome)
                                                : mark_committed(backend, outcome);
  co_await marking;
  if (log_.oldest_active() == outcome.xid) {
    co_await log_.advance_oldest_active(backend);
  }
  if (!clog_first_) {
    co_await server_.clog.set_tree_status(backend, outcome);
  }
  if (outcome.is_top && !backend.in_recovery()) {
    server_.proc_array.clear_xid(backend, backend);
  }
}

sim::Task<> Csn::take_snapshot(Backend& backend, SnapshotData& snapshot) {
  co_await backend.process().load(server_.proc_array.variables_line, Symbol::snapshot);
  snapshot.xmin = log_.oldest_active();
  snapshot.xmax = server_.proc_array.xmax();
  snapshot.completions = next_csn_;
  server_.proc_array.install_snapshot(backend, snapshot);
}

sim::Task<bool> Csn::xid_in_snapshot(Backend& backend, SnapshotData& snapshot, Xid xid) {
  return cache_size_ > 0 ? ask_cache(backend, snapshot, xid) : ask_log(backend, snapshot, xid);
}

/// A snapshot's answer for an xid never changes. Each xid has one place in the cache.
sim::Task<bool> Csn::ask_cache(Backend& backend, SnapshotData& snapshot, Xid xid) {
  struct Answers {
    std::map<std::size_t, std::pair<Xid, bool>> by_place;
  };
  backend.charge(Cost::xip_hash_probe);
  std::pair<Xid, bool>& answer = snapshot.design_state.get<Answers>().by_place[xid % cache_size_];
  ++*cache_lookups_;
  if (answer.first == xid) {
    ++*cache_hits_;
  } else {
    const bool running = co_await ask_log(backend, snapshot, xid);
    backend.charge(Cost::xip_hash_insert);
    answer = {xid, running};
  }
  co_return answer.second;
}

sim::Task<bool> Csn::ask_log(Backend& backend, SnapshotData& snapshot, Xid xid) {
  const Entry entry = co_await deciding_entry(backend, xid);
  co_return entry.state == State::in_progress ||
      (entry.state == State::committed && entry.value >= snapshot.completions);
}

sim::Task<bool> Csn::is_in_progress(Backend& backend, Xid xid) {
  if (xid >= server_.proc_array.xmax()) {
    co_return true;
  }
  const Entry entry = co_await deciding_entry(backend, xid);
  co_return !entry.is_final();
}

sim::Task<Xid> Csn::topmost(Backend& backend, Xid xid) {
  const Entry entry = co_await log_.get(backend, xid);
  co_return entry.state == State::subtransaction ? entry.value : xid;
}

Xid Csn::horizon() const { return std::min(log_.oldest_active(), server_.proc_array.oldest_xmin()); }

sim::Task<Xid> Csn::compute_horizon(Backend& backend) {
  server_.proc_array.charge_scan(backend, Symbol::horizons);
  return sim::Task<Xid>::ready(horizon());
}

/// A running subtransaction's fate is its top transaction's. A transaction that is committing may already have a
/// number that some snapshot sees, so every caller waits for it.
sim::Task<Csn::Entry> Csn::deciding_entry(Backend& backend, Xid xid) {
  for (;;) {
    Entry entry = co_await log_.get(backend, xid);
    if (entry.state == State::subtransaction) {
      entry = co_await log_.get(backend, entry.value);
    }
    if (entry.state != State::committing) {
      co_return entry;
    }
    // Committers hold this lock shared until they have stored their number.
    co_await commit_lock_.acquire(backend, LwMode::exclusive);
    co_await commit_lock_.release(backend);
  }
}

/// Children first: the oldest active xid stops at a top xid, and must find its children final when it moves on.
sim::Task<> Csn::mark_tree(Backend& backend, const Outcome& outcome, Entry entry) {
  co_await log_.set(backend, outcome.children, entry);
  co_await log_.set(backend, std::span{&outcome.xid, 1}, entry);
}

sim::Task<> Csn::raise_xmax(Backend& backend, const Outcome& outcome) {
  co_await backend.process().atomic(server_.proc_array.variables_line, Symbol::end_transaction);
  server_.proc_array.note_completion(outcome.latest());
}

sim::Task<> Csn::mark_aborted(Backend& backend, const Outcome& outcome) {
  co_await raise_xmax(backend, outcome);
  const Entry aborted{State::aborted};
  co_await mark_tree(backend, outcome, aborted);
}

/// The top xid's "committing" state makes the commit of the whole tree atomic.
sim::Task<> Csn::mark_committed(Backend& backend, const Outcome& outcome) {
  co_await commit_lock_.acquire(backend, LwMode::shared);
  const Entry committing{State::committing};
  co_await log_.set(backend, std::span{&outcome.xid, 1}, committing);
  co_await raise_xmax(backend, outcome);
  const Entry committed{State::committed, next_csn_++};
  co_await mark_tree(backend, outcome, committed);
  co_await commit_lock_.release(backend);
}

/// Replay is the only committer, so it can store a number first and hand it out afterwards.
sim::Task<> Csn::mark_replayed(Backend& startup, const Outcome& outcome) {
  const Entry committed{State::committed, next_csn_};
  co_await mark_tree(startup, outcome, committed);
  co_await raise_xmax(startup, outcome);
  ++next_csn_;
}

Design csn_design() {
  return {
      .name = "csn",
      .summary = "commit sequence numbers: a snapshot is one number, and visibility is looked up in a CSN log",
      .factory = [](Server& server) -> std::unique_ptr<Strategy> {
        // An xid that was never handed out would push a real one out of the cache.
        const bool has_cache = server.config.strategy.switch_or("snapshot_cache", 0) > 0;
        return has_cache ? std::make_unique<Csn>(server) : std::make_unique<TakingAnyXid<Csn>>(server);
      },
      .switches = {needed_switch("clog_first", "write clog before the CSN log"),
                   {"shared_lock", "set entries under the shared lock, not the exclusive one"},
                   {"batch_extend", "zero 16 new pages at once"},
                   {"batch_advance", "advance oldestActiveXid over a page under one lock acquisition"},
                   {"hash_lookup", "find buffers through a hash table, not by linear search"},
                   {"buffers", "buffers of the CSN log, 1,024 xids each", false, CsnLog::kUsualBuffers, 16, 131072},
                   {"snapshot_cache", "how many of the log's answers each snapshot remembers", false, 0, 0, 1 << 20}},
      .declares = {.counters = {"cache_lookups", "cache_hits"},
                   .ratios = {{"cache_hit_rate", "cache_hits", "cache_lookups"}}}};
}

}  // namespace xactsim::strategies

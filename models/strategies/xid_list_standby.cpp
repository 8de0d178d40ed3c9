#include "xactsim/postgres/server.hpp"
#include "xactsim/strategies/xid_list.hpp"

namespace xactsim::strategies {

using namespace postgres;

namespace {

bool compresses_often(const Server& server) {
  return server.config.is_at_least_minor(server.version.first_minor_to_compress_often);
}

/// Models the test in KnownAssignedXidsCompress(). Older releases let the array grow to four entries for each possible
/// backend first.
bool is_due_for_compression(const Server& server, const KnownAssignedXids& xids, std::uint64_t removals) {
  constexpr std::uint64_t kRemovalsBetweenCompressions = 128;
  const bool is_time = compresses_often(server) ? removals % kRemovalsBetweenCompressions == 0
                                                : xids.span() >= 4 * server.max_backends();
  return is_time && 2 * xids.holes() >= xids.span();
}

}  // namespace

/// Models KnownAssignedXidsGetAndSetXmin(). The primary's overflow flags play no part here.
void XidListStrategy::list_known_assigned(Backend& backend, SnapshotData& snapshot) const {
  backend.charge(Cost::procarray_entry, known_assigned_.span());
  known_assigned_.copy_before(snapshot.xmax, snapshot.subxip.xids);
  snapshot.xmin = known_assigned_.oldest(snapshot.xmax);
  snapshot.suboverflowed = snapshot.xmin <= last_overflowed_xid_;
}

void XidListStrategy::compress_known_assigned(Backend& startup) {
  startup.process().charge_to(Symbol::redo, Cost::procarray_entry, known_assigned_.span());
  known_assigned_.compress();
  compressed_at_ = startup.now();
}

/// Models ProcArrayApplyXidAssignment(): the subxids leave the array, and from now on are found through their parent.
sim::Task<> XidListStrategy::redo_assignment(Backend& startup, Xid top, std::span<const Xid> subxids) {
  for (const Xid subxid : subxids) {
    co_await set_parent(startup, subxid, top);
  }
  co_await server_.proc_array.lock.acquire(startup, LwMode::exclusive);
  for (const Xid subxid : subxids) {
    known_assigned_.remove(subxid);
  }
  last_overflowed_xid_ = std::max(last_overflowed_xid_, subxids.back());
  co_await server_.proc_array.lock.release(startup);
}

sim::Task<> XidListStrategy::redo_finish(Backend& startup, const Outcome& outcome) {
  co_await server_.clog.set_tree_status(startup, outcome);
  co_await server_.proc_array.lock.acquire(startup, LwMode::exclusive);
  known_assigned_.remove(outcome.xid);
  for (const Xid child : outcome.children) {
    known_assigned_.remove(child);
  }
  server_.proc_array.note_completion(outcome.latest());
  if (is_due_for_compression(server_, known_assigned_, ++removals_)) {
    compress_known_assigned(startup);
  }
  co_await server_.proc_array.lock.release(startup);
}

/// Models ExpireOldKnownAssignedTransactionIds().
sim::Task<> XidListStrategy::redo_running_xacts(Backend& startup, Xid oldest_running) {
  co_await server_.proc_array.lock.acquire(startup, LwMode::exclusive);
  known_assigned_.remove_before(oldest_running);
  if (last_overflowed_xid_ < oldest_running &&
      server_.config.is_at_least_minor(server_.version.first_minor_to_reset_overflow)) {
    last_overflowed_xid_ = kInvalidXid;
  }
  if (compresses_often(server_) || is_due_for_compression(server_, known_assigned_, removals_)) {
    compress_known_assigned(startup);
  }
  co_await server_.proc_array.lock.release(startup);
}

sim::Task<> XidListStrategy::redo_idle(Backend& startup) {
  if (compresses_often(server_) && known_assigned_.holes() > 0 &&
      startup.now() - compressed_at_ >= std::chrono::seconds{1}) {
    co_await server_.proc_array.lock.acquire(startup, LwMode::exclusive);
    compress_known_assigned(startup);
    co_await server_.proc_array.lock.release(startup);
  }
}

}  // namespace xactsim::strategies

#include "xactsim/postgres/standby/recovery.hpp"

#include "xactsim/postgres/access/logging.hpp"
#include "xactsim/postgres/background.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/postgres/vacuum/truncate.hpp"

namespace xactsim::postgres {

Recovery::Recovery(Server& primary, Server& standby)
    : primary_{primary},
      standby_{standby},
      startup_{standby.add_background_process()},
      checkpointer_{standby.add_background_process()},
      locks_{standby.config.strategy},
      progress_{standby.machine.simulator()} {
  primary.wal.ship_to(*this);
  sim::Simulator& simulator = standby.machine.simulator();
  simulator.spawn(run_startup());
  simulator.spawn(run_restartpoints());
  if (standby.config.settings.hot_standby_feedback != 0) {
    simulator.spawn(run_feedback());
  }
  if (primary.config.settings.synchronous_standby_names != 0) {
    stream_.emplace(primary, standby, [this, &simulator](Lsn lsn) { deliver(lsn, simulator.now()); });
  }
}

std::int64_t Recovery::lag_bytes() const { return static_cast<std::int64_t>(primary_.wal.flushed() - replayed_); }

void Recovery::flushed(Lsn lsn) {
  max_lag_bytes_ = std::max(max_lag_bytes_, lag_bytes());
  if (stream_) {
    stream_->offer(lsn);
  } else {
    deliver(lsn, standby_.machine.simulator().now() + standby_.machine.time_of(Cost::network));
  }
}

void Recovery::deliver(Lsn lsn, sim::Instant arrival) {
  deliveries_.push_back({lsn, arrival});
  if (std::exchange(awaits_wal_, false)) {
    startup_.process().post(arrival);
  }
}

sim::Task<> Recovery::catch_up() {
  const Lsn target = primary_.wal.inserted();
  primary_.wal.wake_writer();
  while (replayed_ < target) {
    co_await progress_.wait();
  }
}

sim::Task<> Recovery::run_startup() {
  machine::Process& process = startup_.process();
  co_await process.start();
  for (;;) {
    if (deliveries_.empty()) {
      co_await standby_.strategy(Hook::redo_idle).redo_idle(startup_);
    }
    while (deliveries_.empty()) {
      awaits_wal_ = true;
      co_await process.block();
    }
    const Delivery delivery = deliveries_.front();
    if (delivery.at > process.now()) {
      co_await process.sleep_until(delivery.at);
    }
    while (!unreplayed_.empty() && unreplayed_.front().end <= delivery.up_to) {
      const WalRecord& record = unreplayed_.front();
      startup_.charge(Cost::redo_record);
      co_await standby_.xids.observe(startup_, record.xid);
      sim::Task<> replay = std::visit([this](const auto& payload) { return redo(payload); }, record.payload);
      co_await replay;
      co_await process.catch_up();
      replayed_ = record.end;
      unreplayed_.pop_front();
    }
    deliveries_.pop_front();
    progress_.notify_all();
  }
}

sim::Task<> Recovery::run_restartpoints() {
  for (;;) {
    co_await checkpointer_.process().block();
    standby_.wal.advance_recovery_point(replayed_);  // As writing the first dirty page does.
    co_await checkpoint_slrus(checkpointer_);
  }
}

sim::Task<> Recovery::run_feedback() {
  for (;;) {
    primary_.proc_array.set_standby_xmin(standby_.strategy().horizon());
    co_await standby_.machine.simulator().delay(std::chrono::seconds{10});  // wal_receiver_status_interval's default.
  }
}

bool Recovery::is_held_up() const {
  const WaitEvent event = startup_.wait_event();
  return event == WaitEvent::recovery_conflict_snapshot || event == WaitEvent::lock_relation;
}

/// max_standby_streaming_delay counts from when the record arrived.
sim::Instant Recovery::end_of_patience() const {
  const std::chrono::milliseconds patience{standby_.config.settings.max_standby_streaming_delay_ms};
  return patience.count() < 0 ? sim::Instant::never() : deliveries_.front().at + patience;
}

/// Models ResolveRecoveryConflictWithLock(), as the timer that goes off while replay waits for the lock.
sim::Task<> Recovery::cancel_lockers(LockTag relation, sim::Instant give_up) {
  sim::Simulator& simulator = standby_.machine.simulator();
  const Lsn waiting_after = replayed_;
  co_await simulator.until(give_up);
  while (replayed_ == waiting_after) {
    for (Backend* holder : standby_.locks.conflicting_holders(relation, LockMode::access_exclusive)) {
      holder->proc.holds_up_replay = true;
      holder->cancel_for_recovery(&ServerStats::confl_lock);
    }
    co_await simulator.delay(std::chrono::milliseconds{1});
  }
}

/// Models LockBufferForCleanup() with ResolveRecoveryConflictWithBufferPin(). It polls where PostgreSQL is signalled.
sim::Task<> Recovery::lock_for_cleanup(const Pin& pin) {
  using std::chrono::microseconds;
  const auto is_the_page = [&pin](const BufferDesc* buffer) { return &buffer->content_lock == &pin.content_lock(); };
  for (microseconds pause{10};; pause = std::min(2 * pause, microseconds{1000})) {
    co_await pin.content_lock().acquire(startup_, LwMode::exclusive);
    if (pin.is_sole()) {
      co_return;
    }
    co_await pin.content_lock().release(startup_);
    for (Backend& backend : standby_.backends()) {
      if (startup_.now() >= end_of_patience() && std::ranges::any_of(backend.caches.pins, is_the_page)) {
        backend.cancel_for_recovery(&ServerStats::confl_bufferpin);
      }
    }
    co_await startup_.process().sleep(pause);
  }
}

/// Models ResolveRecoveryConflictWithSnapshot(): waits for the queries that may need a pruned version, then cancels
/// them.
sim::Task<> Recovery::resolve_conflicts(Xid latest_removed) {
  using std::chrono::milliseconds;
  const sim::Instant give_up = end_of_patience();
  const auto conflicts = [&](const Backend& backend) {
    return backend.proc.xmin != kInvalidXid && backend.proc.xmin <= latest_removed && !backend.proc.recovery_conflict;
  };
  for (milliseconds pause{1}; std::ranges::any_of(standby_.backends(), conflicts);
       pause = std::min(2 * pause, milliseconds{1000})) {
    if (startup_.now() < give_up) {
      co_await startup_.sleep(pause, WaitEvent::recovery_conflict_snapshot);
      continue;
    }
    for (Backend& backend : standby_.backends()) {
      if (conflicts(backend)) {
        backend.cancel_for_recovery(&ServerStats::confl_snapshot);
      }
    }
  }
}

sim::Task<> Recovery::redo(const std::monostate& /*record*/) { return sim::Task<>::ready(); }

sim::Task<> Recovery::redo(const HeapRecord& record) {
  Table& table = standby_.table(record.table);
  const auto* pruning = std::get_if<Pruning>(&record.change);
  if (pruning != nullptr && standby_.proc_array.oldest_xmin() <= pruning->latest_removed) {
    co_await resolve_conflicts(pruning->latest_removed);
  }
  startup_.charge(Cost::redo_record, record_count(table, record.change) - 1);
  const std::optional<BlockNumber> block = block_of(record.change);
  if (!block) {
    table.apply(record.change);
    co_return;
  }
  const Pin pin{startup_, table.id(), *block};
  sim::Task<> locking =
      pruning != nullptr ? lock_for_cleanup(pin) : pin.content_lock().acquire(startup_, LwMode::exclusive);
  co_await locking;
  table.apply(record.change);
  table.page(*block).lsn = record_end();
  co_await pin.content_lock().release(startup_);
}

sim::Task<> Recovery::redo(const XactRecord& record) {
  // Replay commits as an asynchronous commit does, so hints wait for the minimum recovery point to pass it.
  const Outcome outcome{record.xid, record.children, record.committed, record.is_top,
                        record.committed ? record_end() : 0};
  co_await standby_.xids.observe(startup_, outcome.latest());
  if (standby_.observer != nullptr) {
    standby_.observer->finishing(startup_, outcome);
  }
  co_await standby_.strategy(Hook::redo_finish).redo_finish(startup_, outcome);
  if (standby_.observer != nullptr) {
    standby_.observer->finished(startup_, outcome);
  }
  if (record.has_access_exclusive_locks || !standby_.config.strategy.lock_replay_flag) {
    co_await locks_.release(startup_, record.xid);
    for (const Xid child : record.children) {
      co_await locks_.release(startup_, child);
    }
  }
  if (record.wants_reply) {
    co_await startup_.process().catch_up();
    stream_->report_replay(startup_, record_end());
  }
}

sim::Task<> Recovery::redo(const AssignmentRecord& record) {
  ++standby_.stats.assignment_records;
  co_await standby_.xids.observe(startup_, record.subxids.back());
  co_await standby_.strategy(Hook::redo_assignment).redo_assignment(startup_, record.top, record.subxids);
}

sim::Task<> Recovery::redo(const RunningXactsRecord& record) {
  locks_.charge_release_old(startup_);
  return standby_.strategy(Hook::redo_running_xacts).redo_running_xacts(startup_, record.oldest_running);
}

sim::Task<> Recovery::redo(const StandbyLockRecord& record) {
  const LockTag relation = LockTag::of_relation(record.relation);
  if (standby_.has_table(record.relation) && end_of_patience() != sim::Instant::never()) {
    standby_.machine.simulator().spawn(cancel_lockers(relation, end_of_patience()));
  }
  return locks_.acquire(startup_, record.xid, record.relation);
}

sim::Task<> Recovery::redo(const MultiXactRecord& record) {
  co_await standby_.xids.observe(startup_, std::ranges::max(record.members, {}, &Locker::xid).xid);
  co_await standby_.multixacts.redo(startup_, record);
}

sim::Task<> Recovery::redo(const CheckpointRecord& /*record*/) {
  startup_.process().wake(checkpointer_.process());
  return sim::Task<>::ready();
}

sim::Task<> Recovery::redo(const CatalogRecords& record) {
  startup_.charge(Cost::redo_record, record.count - 1);
  return sim::Task<>::ready();
}

/// An index-only scan would trust the page's bit, and return rows that its snapshot must not see.
sim::Task<> Recovery::redo(const AllVisibleRecord& record) {
  return standby_.proc_array.oldest_xmin() <= record.newest_xmin ? resolve_conflicts(record.newest_xmin)
                                                                 : sim::Task<>::ready();
}

sim::Task<> Recovery::redo(const TruncateRecord& record) {
  Table& table = standby_.table(record.table);
  charge_dropping_buffers(startup_, table.block_count() - std::min(record.pages, table.block_count()));
  table.truncate(record.pages);
  return sim::Task<>::ready();
}

}  // namespace xactsim::postgres

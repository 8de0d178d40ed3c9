#include "xactsim/postgres/transam/wal.hpp"

#include <algorithm>
#include <cmath>

#include "xactsim/postgres/server.hpp"
#include "xactsim/sim/error.hpp"

namespace xactsim::postgres {
namespace {

constexpr Lsn kWalPageBytes = 8192;
constexpr Lsn kWriterFlushAfterBytes = 1 << 20;

/// Models XLOGChooseNumBuffers().
Lsn wal_buffer_bytes(const Settings& settings) {
  const std::int64_t chosen =
      std::clamp<std::int64_t>(settings.shared_buffers / 32, 8, Wal::kSegmentBytes / kWalPageBytes);
  return kWalPageBytes * (settings.wal_buffers < 0 ? chosen : std::max<std::int64_t>(settings.wal_buffers, 4));
}

}  // namespace

Wal::Wal(Server& server)
    : server_{server},
      buffer_bytes_{wal_buffer_bytes(server.config.settings)},
      insert_locks_{LwLock::array_of(WaitEvent::wal_insert, server.config.strategy.wal_insert_locks)} {}

sim::Task<Lsn> Wal::insert(Backend& backend, std::uint64_t bytes, WalPayload payload) {
  bytes = (bytes + 7) / 8 * 8;
  const Lsn end = inserted_ += bytes;
  server_.stats.wal_bytes += static_cast<std::int64_t>(bytes);
  backend.transaction().note_wal_record();
  if (receiver_ != nullptr) {
    receiver_->inserted({end, backend.transaction().current_xid_if_any(), std::move(payload)});
  }
  if (writer_hibernates_) {
    wake_writer();
  }
  server_.checkpointer.note_wal(end);

  // A backend stays with its lock until it finds that busy, and then moves on to the next.
  machine::Process& process = backend.process();
  backend.charge(Cost::wal_record);
  LwLock& lock = insert_locks_[backend.caches.wal_insert_lock % insert_locks_.size()];
  backend.caches.wal_insert_lock += lock.is_held() ? 1 : 0;
  co_await lock.acquire(backend, LwMode::exclusive);
  co_await process.atomic(position_line_, Symbol::wal_insert);
  // Anything longer than a few pages stands for many records, between which the lock would be free.
  const std::uint64_t unlocked_bytes = bytes - std::min(bytes, 3 * kWalPageBytes);
  if (end - unlocked_bytes > written_ + buffer_bytes_) {
    co_await make_room(backend, end - unlocked_bytes);
  }
  backend.charge(std::exchange(backend.caches.statement_has_logged, true) ? Cost::wal_copy_again : Cost::wal_copy);
  process.store(end_line_, Symbol::wal_insert);
  const sim::Duration per_byte = server_.machine.time_of(Cost::wal_kilobyte) / 1024;
  process.charge_time(Symbol::wal_insert, per_byte * (bytes - unlocked_bytes));
  // LWLockReleaseClearVar() first clears the position, before 17 under the wait list's lock.
  if (!server_.version.has_atomic_wal_positions && (lock.word() & (LwLock::kListLocked | LwLock::kHasWaiters)) != 0) {
    co_await lock.lock_wait_list(backend);
    co_await lock.unlock_wait_list(backend);
  } else {
    process.update(lock.line(), Symbol::lwlock_release);
  }
  co_await lock.release(backend);
  if (unlocked_bytes > 0) {
    process.charge_time(Symbol::wal_insert, per_byte * unlocked_bytes);
    co_await make_room(backend, end);
  }
  co_return end;
}

/// Models AdvanceXLInsertBuffer(): the inserter writes the oldest pages itself.
sim::Task<> Wal::make_room(Backend& backend, Lsn end) {
  co_await backend.process().catch_up();
  if (end <= written_ + buffer_bytes_) {
    co_return;
  }
  co_await write_lock_.acquire(backend, LwMode::exclusive);
  if (end > written_ + buffer_bytes_) {
    const Lsn pages = (end - buffer_bytes_ + kWalPageBytes - 1) / kWalPageBytes;
    server_.stats.wal_buffers_full += static_cast<std::int64_t>(pages - written_ / kWalPageBytes);
    co_await write(backend, pages * kWalPageBytes);
  }
  co_await write_lock_.release(backend);
}

/// commit_delay lets more commits join the flush, if MinimumActiveBackends() finds enough that may be about to.
bool Wal::delays_commit(const Backend& flusher) const {
  const Settings& settings = server_.config.settings;
  const auto is_sibling = [&](const Backend* other) {
    return other != &flusher && other->proc.awaited_lock == nullptr;
  };
  return settings.commit_delay_us > 0 && settings.fsync != 0 && &flusher != writer_ &&
         std::ranges::count_if(server_.proc_array.running(), is_sibling) >= settings.commit_siblings;
}

void Wal::note_async_commit(Backend& backend) {
  machine::Process& process = backend.process();
  process.store(info_line_, Symbol::wal_insert);
  if (inserted_ - flushed_ >= kWriterFlushAfterBytes) {
    wake_writer();
  } else if (server_.version.nudges_wal_writer && writer_naps_ && !process.fast_forward() &&
             inserted_ / kWalPageBytes > flushed_ / kWalPageBytes) {
    writer_naps_ = false;
    process.set_latch(writer_->process());
  }
}

/// Models WaitXLogInsertionsToFinish().
sim::Task<Lsn> Wal::wait_for_inserters(Backend& backend, Lsn lsn) {
  machine::Process& process = backend.process();
  if (server_.version.has_atomic_wal_positions && lsn <= copied_) {
    process.read(info_line_, Symbol::wal_insert);
    co_return copied_;
  }
  process.store(info_line_, Symbol::wal_insert);
  co_await process.atomic(position_line_, Symbol::wal_insert);
  const Lsn reserved = inserted_;
  for (LwLock& lock : insert_locks_) {
    if (lock.is_held() && !process.fast_forward()) {
      co_await lock.wait_for_var(backend);
    } else {
      process.read(lock.line(), Symbol::wal_insert);
    }
  }
  copied_ = std::max(copied_, reserved);
  co_return reserved;
}

/// Models XLogWrite(), which also syncs each segment that it finishes.
sim::Task<> Wal::write(Backend& backend, Lsn lsn) {
  if (lsn <= written_) {
    co_return;
  }
  backend.begin_wait(WaitEvent::wal_write);
  backend.charge(Cost::page_write, static_cast<std::int64_t>((lsn - 1) / kWalPageBytes - written_ / kWalPageBytes + 1));
  co_await backend.process().catch_up();
  backend.end_wait();
  const Lsn segments = lsn / kSegmentBytes - std::exchange(written_, lsn) / kSegmentBytes;
  if (segments > 0) {
    co_await sync(backend, lsn / kSegmentBytes * kSegmentBytes, segments);
  }
}

sim::Task<> Wal::sync(Backend& backend, Lsn lsn, std::uint64_t files) {
  if (server_.config.settings.fsync != 0) {
    const double operations =
        std::ceil(static_cast<double>(lsn - flushed_) / (kWalPageBytes * machine::Disk::kPagesPerOperation));
    const sim::Duration queued = server_.machine.disk().submit(backend.now(), operations) - backend.now();
    co_await backend.sleep(queued + server_.machine.time_of(Cost::fsync) * files, WaitEvent::wal_sync);
  }
  flushed_ = lsn;
  ++server_.stats.wal_flushes;
  if (receiver_ != nullptr) {
    receiver_->flushed(lsn);
  }
}

sim::Task<> Wal::flush(Backend& backend, Lsn lsn) {
  XACTSIM_ASSERT(lsn <= inserted_, "only WAL that has been inserted is flushed");
  // In fast-forward its clock may be far ahead, and it would hold the lock for all that time.
  if (backend.process().fast_forward()) {
    co_await backend.process().catch_up();
  }
  while (flushed_ < lsn) {
    Lsn target = co_await wait_for_inserters(backend, lsn);
    // Whoever gets the lock flushes for all; the others only look again when it is free.
    const bool acquired = co_await write_lock_.acquire_or_wait(backend);
    if (!acquired) {
      continue;
    }
    if (flushed_ < lsn && delays_commit(backend)) {
      co_await backend.process().sleep(std::chrono::microseconds{server_.config.settings.commit_delay_us} +
                                       server_.machine.oversleep());
      target = inserted_;
    }
    if (flushed_ < lsn) {
      co_await write(backend, target);
    }
    if (flushed_ < lsn) {
      co_await sync(backend, written_, 1);
    }
    co_await write_lock_.release(backend);
  }
}

void Wal::wake_writer() {
  if (writer_ != nullptr && !std::exchange(writer_woken_, true)) {
    writer_naps_ = false;
    writer_->process().post(server_.machine.simulator().now());
  }
}

sim::Task<> Wal::write_whole_pages(Backend& writer) {
  const Lsn end = inserted_ / kWalPageBytes * kWalPageBytes;
  co_await wait_for_inserters(writer, end);
  co_await write_lock_.acquire(writer, LwMode::exclusive);
  co_await write(writer, end);
  co_await write_lock_.release(writer);
}

sim::Task<> Wal::run_writer(Backend& writer) {
  writer_ = &writer;
  const std::chrono::milliseconds delay{server_.config.settings.wal_writer_delay_ms};
  for (bool idle = true;;) {
    writer_hibernates_ = idle;
    const sim::Instant due = idle ? sim::Instant::never() : writer.now() + delay;
    // After a nudge it writes, but finds that no flush is due yet.
    for (bool nudged = true; nudged;) {
      writer_naps_ = true;
      nudged = co_await writer.process().block_on_latch(due);
      writer_naps_ = false;
      nudged = nudged && !writer_woken_ && writer.now() < due;
      if (nudged) {
        co_await write_whole_pages(writer);
      }
    }
    writer_hibernates_ = writer_woken_ = false;
    idle = inserted_ == flushed_;
    co_await flush(writer, inserted_);
  }
}

}  // namespace xactsim::postgres

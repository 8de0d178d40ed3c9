#include "xactsim/postgres/heap/shared_buffers.hpp"

#include <algorithm>
#include <cmath>

#include "xactsim/postgres/heap/table.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

constexpr std::uint8_t kMostUsageCount = 5;

/// The kernel's cache has the pages that were read last, which are mostly those in the buffers too.
double kernel_pages_of(const ServerConfig& config) {
  const auto buffers = static_cast<double>(config.settings.shared_buffers);
  const std::optional<double> memory = config.machine.memory_bytes;
  return memory ? std::max(*memory / PageLayout::kPageBytes - buffers, buffers) : HUGE_VAL;
}

}  // namespace

SharedBuffers::SharedBuffers(Server& server, std::uint64_t seed)
    : server_{server},
      random_{seed, 0xb0ff},
      capacity_{static_cast<std::size_t>(server.config.settings.shared_buffers)},
      kernel_pages_{kernel_pages_of(server.config)},
      spare_buffers_{static_cast<double>(capacity_)} {}

bool SharedBuffers::is_tracked(Backend& backend, const DataPage& page) const {
  return all_pages_ > static_cast<double>(capacity_) && !backend.process().fast_forward() &&
         server_.has_table(page.table);
}

void SharedBuffers::count_pages() {
  reads_until_count_ = 4096;
  all_pages_ = 0;
  for (TableId id = 0; server_.has_table(id); ++id) {
    all_pages_ += server_.table(id).block_count();
    for (Index& index : server_.table(id).indexes()) {
      all_pages_ += static_cast<double>(index.shape().leaves());
      ++reads_until_count_;
    }
  }
}

void SharedBuffers::estimate() {
  // Linux keeps a dirty page for so long, and writes it once however often it was written meanwhile.
  constexpr double kDirtyExpireS = 30;
  const auto capacity = static_cast<double>(capacity_);
  length_in_buffers_ = spread_.length_for(capacity);
  length_in_kernel_ = all_pages_ > kernel_pages_ ? spread_.length_for(kernel_pages_) : PageSpread::kForEver;
  spare_buffers_ = std::max(capacity - spread_.pages(length_in_buffers_), 0.0);
  if (changes_ > 0) {
    const Checkpointer& checkpointer = server_.checkpointer;
    cycles_in_buffers_ = length_in_buffers_ * changes_ / checkpointer.changes_in_cycle();
    operations_per_write_ =
        std::min(checkpointer.operations_per_change(kDirtyExpireS) * changes_ / std::max(victims_written_, 1.0), 1.0);
  }
}

double SharedBuffers::most_dirty_pages() const {
  const double share =
      -dirty_slots_ / std::max(static_cast<double>(slots_.size()), 1.0) * std::expm1(-cycles_in_buffers_ / 2);
  return static_cast<double>(capacity_) * (length_in_buffers_ < PageSpread::kForEver ? share : 1);
}

void SharedBuffers::mark_dirty(Backend& backend, const DataPage& page, Lsn lsn) {
  if (!is_tracked(backend, page)) {
    return;
  }
  ++changes_;
  if (const auto found = slot_of_.find(page.tag()); found != slot_of_.end()) {
    Slot& slot = slots_[found->second];
    slot.lsn = lsn;
    if (!std::exchange(slot.is_dirty, true)) {
      ++dirty_slots_;
      dirtied_misses_ += slot.was_missed ? 1 : 0;
    }
  }
}

SharedBuffers::Slot SharedBuffers::evict_for(Slot page) {
  misses_ += page.was_missed ? 1 : 0;
  if (slots_.size() < capacity_) {
    slot_of_[page.tag] = static_cast<std::uint32_t>(slots_.size());
    slots_.push_back(page);
    // Pages leave as dirty as those that come in will become.
    return {.tag = random_(), .is_dirty = random_.uniform() * misses_ < dirtied_misses_};
  }
  for (hand_ = (hand_ + 1) % capacity_; slots_[hand_].usage_count > 0; hand_ = (hand_ + 1) % capacity_) {
    --slots_[hand_].usage_count;
  }
  const Slot victim = std::exchange(slots_[hand_], page);
  slot_of_.erase(victim.tag);
  slot_of_[page.tag] = static_cast<std::uint32_t>(hand_);
  dirty_slots_ -= victim.is_dirty ? 1 : 0;
  return victim;
}

sim::Task<> SharedBuffers::read(Backend& backend, const DataPage& page, BufferDesc& buffer, bool is_bulk_read) {
  if (--reads_until_count_ < 0) {
    count_pages();
  }
  if (!is_tracked(backend, page)) {
    return sim::Task<>::ready();
  }
  if (is_bulk_read) {
    return read_in_bulk(backend, page, buffer);
  }
  const bool is_added = spread_.note(page, backend);
  if (spread_.has_grown()) {
    estimate();
  }
  if (const auto found = slot_of_.find(page.tag()); found != slot_of_.end()) {
    // A backend's further pins on a page do not count.
    std::uint8_t& usage = slots_[found->second].usage_count;
    usage += usage < kMostUsageCount && std::ranges::count(backend.caches.pins, &buffer) == 1 ? 1 : 0;
    const bool waits = buffer.valid_at > backend.now() || server_.buffers.mapping_lock(buffer.tag).is_held();
    return waits ? wait_for_page(backend, buffer) : sim::Task<>::ready();
  }
  const double misses = spread_.first_visits(page, length_in_buffers_);
  const bool was_there =
      !is_added && slots_.size() < capacity_ && random_.uniform() * spread_.first_visits(page, 1) >= misses;
  const Slot victim = evict_for({.tag = page.tag(), .was_missed = !was_there});
  if (was_there) {
    return sim::Task<>::ready();
  }
  const bool is_on_disk = !is_added && all_pages_ > kernel_pages_ &&
                          random_.uniform() * misses < spread_.first_visits(page, length_in_kernel_);
  return miss(backend, buffer, victim, !is_added, is_on_disk ? 1 : 0);
}

sim::Task<> SharedBuffers::read_in_bulk(Backend& backend, const DataPage& page, BufferDesc& buffer) {
  const double place = random_.uniform() * page.file_pages;
  if (place < spread_.pages_of_file(page, length_in_buffers_) + spare_buffers_) {
    return sim::Task<>::ready();
  }
  // The kernel reads ahead.
  const bool is_on_disk = place >= kernel_pages_;
  return miss(backend, buffer, {.tag = random_()}, true, is_on_disk ? 1 / machine::Disk::kPagesPerOperation : 0);
}

sim::Task<> SharedBuffers::miss_unkept_page(Backend& backend) {
  BufferDesc buffer{.tag = random_()};
  const ServerStats& stats = server_.stats;
  const bool is_on_disk =
      random_.uniform() * static_cast<double>(stats.blks_read) < static_cast<double>(stats.blks_from_disk);
  co_await miss(backend, buffer, evict_for({.tag = buffer.tag}), true, is_on_disk ? 1 : 0);
}

sim::Task<> SharedBuffers::wait_for_page(Backend& backend, const BufferDesc& buffer) {
  if (LwLock& lock = server_.buffers.mapping_lock(buffer.tag); lock.is_held()) {
    --lock.stats(backend).shared;  // The pin has counted it.
    co_await lock.acquire(backend, LwMode::shared);
    co_await lock.release(backend);
  }
  if (buffer.valid_at > backend.now()) {
    co_await backend.sleep(buffer.valid_at - backend.now(), WaitEvent::buffer_io);
  }
}

sim::Task<> SharedBuffers::miss(Backend& backend, BufferDesc& buffer, Slot victim, bool reads, double disk_operations) {
  machine::Process& process = backend.process();
  co_await process.atomic(hand_line_, Symbol::buffer_pin);
  // To have cleaned it, a checkpoint must have begun during its stay, and have come to it in what was left of that.
  if (victim.is_dirty && random_.uniform() < std::exp(-cycles_in_buffers_ * cycles_in_buffers_ / 2)) {
    co_await write_victim(backend, victim.lsn);
  }
  for (const std::uint64_t tag : {victim.tag, buffer.tag}) {
    LwLock& lock = server_.buffers.mapping_lock(tag);
    co_await lock.acquire(backend, LwMode::exclusive);
    backend.charge(Cost::buffer_lookup);
    co_await lock.release(backend);
  }
  if (!reads) {
    co_return;
  }
  ++server_.stats.blks_read;
  ++backend.blks_read;
  --server_.stats.blks_hit;  // As which the pin has counted it.
  backend.begin_wait(WaitEvent::data_file_read);
  backend.charge(Cost::buffer_miss);
  co_await process.sync();
  if (disk_operations > 0) {
    ++server_.stats.blks_from_disk;
    const double latency_s = disk_operations * sim::to_seconds(server_.machine.time_of(Cost::disk_read));
    buffer.valid_at = server_.machine.disk().submit(backend.now(), disk_operations) + sim::from_seconds(latency_s);
    co_await process.sleep_until(buffer.valid_at);
  }
  backend.end_wait();
}

sim::Task<> SharedBuffers::write_victim(Backend& backend, Lsn lsn) {
  co_await server_.wal.flush(backend, lsn);
  ++server_.stats.victim_writes;
  ++victims_written_;
  backend.begin_wait(WaitEvent::data_file_write);
  backend.process().charge_to(Symbol::data_file_io, Cost::page_write);
  co_await backend.process().sync();
  if (const sim::Instant until = server_.machine.disk().write_back(backend.now(), operations_per_write_);
      until > backend.now()) {
    co_await backend.process().sleep_until(until);
  }
  backend.end_wait();
}

}  // namespace xactsim::postgres

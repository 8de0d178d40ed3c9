#include "xactsim/postgres/heap/buffer.hpp"

#include <algorithm>
#include <cmath>

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

/// A page that is left alone for so long has under one chance in a hundred of two backends meeting on it.
constexpr sim::Duration kQuietAfter = std::chrono::microseconds{500};

void note_use(BufferDesc& buffer, const Backend& backend) {
  const sim::Instant now = backend.now();
  if (const bool is_rested = now >= std::exchange(buffer.quiet_from, now + kQuietAfter);
      std::exchange(buffer.last_user, backend.id()) != backend.id() || is_rested) {
    buffer.content_lock.is_quiet = is_rested && buffer.pins == 0;
  }
}

}  // namespace

BufferDesc& BufferTable::find(Backend& backend, TableId table, BlockNumber block) {
  const std::uint64_t tag = page_tag(table, block);
  BufferDesc& head = buckets_[(tag * 0x9e3779b97f4a7c15) >> (64 - kBucketBits)];
  BufferDesc* spare = nullptr;
  for (BufferDesc* buffer = &head; buffer != nullptr; buffer = buffer->next) {
    if (buffer->tag == tag) {
      return *buffer;
    }
    spare = spare == nullptr && buffer->pins == 0 ? buffer : spare;
  }
  if (spare == nullptr) {
    spare = &overflow_.emplace_back();
    spare->next = std::exchange(head.next, spare);
  }
  spare->tag = tag;
  spare->quiet_from = {};
  spare->searched_at = 0;
  spare->content_lock.renumber(backend, tag);
  // Fetching a descriptor that no core has used lately is part of the cost of a lookup.
  spare->content_lock.line() = {.owner = backend.process().core()};
  return *spare;
}

// The count changes by a compare-and-swap loop on the content lock's line.
Pin::Pin(Backend& backend, TableId table, BlockNumber block)
    : backend_{&backend}, buffer_{&backend.server().buffers.find(backend, table, block)} {
  std::vector<BufferDesc*>& pins = backend.caches.pins;
  backend.charge(Cost::buffer_lookup);
  // The shared mapping lock is held so briefly that it costs only the moves of its line.
  Server& server = backend.server();
  ++server.stats.blks_hit;
  ++server.stats.lwlocks[static_cast<std::size_t>(WaitEvent::buffer_mapping)].shared;
  backend.process().update(server.buffers.mapping_lock(buffer_->tag).line(), Symbol::buffer_pin);
  if (std::ranges::find(pins, buffer_) == pins.end()) {
    note_use(*buffer_, backend);
    ++buffer_->pins;
    backend.process().update(buffer_->content_lock.line(), Symbol::buffer_pin);
  }
  pins.push_back(buffer_);
}

void Pin::unpin() {
  std::vector<BufferDesc*>& pins = backend_->caches.pins;
  pins.erase(std::ranges::find(pins, buffer_));
  if (std::ranges::find(pins, buffer_) == pins.end()) {
    --buffer_->pins;
    backend_->process().update(buffer_->content_lock.line(), Symbol::buffer_pin);
  }
}

sim::Task<> Pin::read_in(const DataPage& page, bool is_bulk_read) const {
  return backend_->server().shared_buffers.read(*backend_, page, *buffer_, is_bulk_read);
}

// Backends that run the same load search a page after as many others, whether counted for each or for all.
void Pin::search(const DataPage& page, Cost per_doubling) const {
  constexpr float kPagesInCache = 128;
  const std::int64_t of_all = ++backend_->server().buffers.searches;
  const std::int64_t of_own = ++backend_->caches.page_searches;
  const std::int64_t since = buffer_->searched_at == 0                  ? page.file_pages
                             : buffer_->last_searcher == backend_->id() ? of_own - buffer_->searched_at_by_own
                                                                        : of_all - buffer_->searched_at;
  buffer_->searched_at = of_all;
  buffer_->searched_at_by_own = of_own;
  buffer_->last_searcher = backend_->id();
  if (const std::int64_t pages = std::min<std::int64_t>(since, page.file_pages); pages > 4) {
    backend_->process().charge_part(per_doubling, std::log2(1 + static_cast<float>(pages) / kPagesInCache));
  }
}

void Pin::read_header() const {
  backend_->server().page_lines.read(*backend_, PageLines::Address{buffer_->tag}, Symbol::buffer_pin);
}

void Pin::write_header() const {
  backend_->server().page_lines.write(*backend_, PageLines::Address{buffer_->tag}, Symbol::index);
}

bool Pin::is_sole() const { return buffer_->pins == 1 && std::ranges::count(backend_->caches.pins, buffer_) == 1; }

void count_page_visits(Backend& backend, int visits) {
  backend.charge(Cost::buffer_lookup, visits);
  backend.server().stats.blks_hit += visits;
}

}  // namespace xactsim::postgres

#pragma once

#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "xactsim/postgres/heap/catalog.hpp"
#include "xactsim/postgres/heap/data_page.hpp"
#include "xactsim/postgres/heap/page_lines.hpp"
#include "xactsim/postgres/heap/tuple.hpp"
#include "xactsim/postgres/lock/lwlock.hpp"

namespace xactsim::postgres {

/// A data page's descriptor. The pin count shares a cache line with the content lock.
struct BufferDesc {
  LwLock content_lock{WaitEvent::buffer_content};
  std::uint64_t tag = ~std::uint64_t{0};
  int pins = 0;  ///< Backends, each counted once.
  int last_user = -1;
  sim::Instant quiet_from;  ///< For another backend than that.
  /// Its last search, among those of the server and those of that backend. The first is 0 if it is forgotten.
  std::int64_t searched_at = 0;
  std::int64_t searched_at_by_own = 0;
  int last_searcher = -1;
  BufferDesc* next = nullptr;
  sim::Instant valid_at;  ///< When the read from disk ends.
};

/// Descriptors exist only to be contended for, and `SharedBuffers` knows which pages are cached. Unpinned ones are
/// recycled, which keeps memory flat however many pages are read.
class BufferTable {
 public:
  BufferDesc& find(Backend& backend, TableId table, BlockNumber block);
  /// Of the page's partition of the buffer mapping table.
  LwLock& mapping_lock(std::uint64_t tag) { return mapping_locks_[(tag * 0x9e3779b97f4a7c15 >> 32) % kPartitions]; }
  std::int64_t searches = 0;

 private:
  static constexpr int kBucketBits = 11;
  static constexpr int kPartitions = 128;
  std::vector<BufferDesc> buckets_ = std::vector<BufferDesc>(std::size_t{1} << kBucketBits);
  std::deque<BufferDesc> overflow_;
  std::vector<LwLock> mapping_locks_ = LwLock::array_of(WaitEvent::buffer_mapping, kPartitions);
};

/// One backend's pin on a page. While another backend has one, the page cannot be pruned.
class Pin {
 public:
  Pin() = default;
  Pin(Backend& backend, TableId table, BlockNumber block);
  Pin(Pin&& other) noexcept { swap(other); }
  Pin& operator=(Pin&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Pin() {
    if (buffer_ != nullptr) {
      unpin();
    }
  }

  bool holds(BlockNumber block) const { return buffer_ != nullptr && static_cast<BlockNumber>(buffer_->tag) == block; }
  /// Reads the page, unless it is cached. One who returns to a page that it has just used may leave this out.
  sim::Task<> read_in(const DataPage& page, bool is_bulk_read = false) const;
  /// Pays for the CPU's cache misses in a search of the page, which grow with the pages searched since it last was.
  void search(const DataPage& page, machine::Cost per_doubling) const;
  /// Pays for the line with the page's header and line pointers.
  void read_header() const;
  void write_header() const;
  LwLock& content_lock() const { return buffer_->content_lock; }
  /// Whether nothing else, in this backend or another, is looking at the page.
  bool is_sole() const;

 private:
  void unpin();
  void swap(Pin& other) noexcept {
    std::swap(backend_, other.backend_);
    std::swap(buffer_, other.buffer_);
  }

  Backend* backend_ = nullptr;
  BufferDesc* buffer_ = nullptr;
};

/// For pins of a page that is cached, and whose descriptor no other core has touched meanwhile.
void count_page_visits(Backend& backend, int visits = 1);

}  // namespace xactsim::postgres

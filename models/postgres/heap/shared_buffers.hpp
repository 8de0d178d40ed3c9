#pragma once

#include <cstdint>
#include <vector>

#include "xactsim/postgres/heap/buffer.hpp"
#include "xactsim/postgres/heap/page_spread.hpp"
#include "xactsim/postgres/integer_map.hpp"

namespace xactsim::postgres {

/// Models storage/buffer/freelist.c and BufferAlloc(): which data pages are cached, and what a miss costs.
/// The buffers start full of what the same load would have left there. Which pages those are is drawn as they are first
/// asked for, and they are the victims until the run's own pages fill the buffers. The clock sweep then takes over.
/// Nothing is kept while all the tables fit, nor of what happens in fast-forward, which has not the load's true mix.
class SharedBuffers {
 public:
  SharedBuffers(Server& server, std::uint64_t seed);

  /// A bulk read goes through a ring of its own, and so evicts nothing.
  sim::Task<> read(Backend& backend, const DataPage& page, BufferDesc& buffer, bool is_bulk_read);
  /// A miss of a page that the model does not keep. It goes to disk as often as the others have.
  sim::Task<> miss_unkept_page(Backend& backend);
  void mark_dirty(Backend& backend, const DataPage& page, Lsn lsn);
  /// A checkpoint writes at most so many pages, as the rest are evicted before it comes to them.
  double most_dirty_pages() const;
  /// The pages that the load would visit in that many times its length so far. None are counted while all fit.
  double pages_visited(double length) const { return spread_.visits() > 0 ? spread_.pages(length) : 0; }

 private:
  struct Slot {
    std::uint64_t tag = 0;
    Lsn lsn = 0;
    std::uint8_t usage_count = 1;
    bool is_dirty = false;
    bool was_missed = true;
  };

  bool is_tracked(Backend& backend, const DataPage& page) const;
  void count_pages();
  void estimate();
  /// Gives the page a buffer, and returns what was there.
  Slot evict_for(Slot page);
  sim::Task<> read_in_bulk(Backend& backend, const DataPage& page, BufferDesc& buffer);
  sim::Task<> wait_for_page(Backend& backend, const BufferDesc& buffer);
  sim::Task<> miss(Backend& backend, BufferDesc& buffer, Slot victim, bool reads, double disk_operations);
  sim::Task<> write_victim(Backend& backend, Lsn lsn);

  Server& server_;
  sim::Random random_;
  std::size_t capacity_;
  double kernel_pages_;  ///< What the kernel's cache and the buffers hold between them.
  double all_pages_ = 0;
  int reads_until_count_ = 0;

  std::vector<Slot> slots_;
  IntegerMap<std::uint64_t, std::uint32_t> slot_of_;
  std::size_t hand_ = 0;
  machine::CacheLine hand_line_;
  double dirty_slots_ = 0;
  double misses_ = 0;
  double dirtied_misses_ = 0;
  double changes_ = 0;
  double victims_written_ = 0;

  PageSpread spread_;
  double length_in_buffers_ = PageSpread::kForEver;  ///< For how much of the load an unvisited page stays.
  double length_in_kernel_ = PageSpread::kForEver;
  double spare_buffers_ = 0;
  double cycles_in_buffers_ = 0;  ///< The same stay, in checkpoints.
  double operations_per_write_ = 1;
};

}  // namespace xactsim::postgres

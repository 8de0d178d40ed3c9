#pragma once

#include <cstdint>
#include <vector>

#include "xactsim/postgres/backend.hpp"
#include "xactsim/postgres/heap/catalog.hpp"

namespace xactsim::postgres {

inline std::uint64_t page_tag(TableId table, BlockNumber block) { return std::uint64_t{table} << 32 | block; }

/// The cache lines of data pages: one for a page's header, and one for each row version. Only those written lately
/// are kept. The others are in no core's cache, or in many, and reading them is part of the costs of private work.
class PageLines {
 public:
  struct Address {
    explicit Address(std::uint64_t page) : hash{page * kMultiplier} {}
    Address(TableId table, Tid tid) : hash{(page_tag(table, tid.block) * kMultiplier + tid.offset + 1) * kMultiplier} {}
    std::uint64_t hash;
  };

  /// False if the line is not kept.
  bool read(Backend& backend, Address address, Symbol symbol) {
    const std::size_t slot = slot_of(address);
    const bool is_kept = hashes_[slot] == address.hash;
    if (is_kept) {
      backend.process().read(lines_[slot], symbol);
    }
    return is_kept;
  }
  /// Only speeds up the simulator.
  void prefetch(Address address) const {
    __builtin_prefetch(&hashes_[slot_of(address)]);
    __builtin_prefetch(&lines_[slot_of(address)].owner);
  }
  void write(Backend& backend, Address address, Symbol symbol) {
    const std::size_t slot = slot_of(address);
    if (std::exchange(hashes_[slot], address.hash) == address.hash) {
      backend.process().store(lines_[slot], symbol);
    } else {
      lines_[slot] = {.owner = backend.process().core()};
    }
  }

 private:
  static constexpr std::uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  static constexpr int kSlotBits = 13;
  static std::size_t slot_of(Address address) { return address.hash >> (64 - kSlotBits); }

  std::vector<std::uint64_t> hashes_ = std::vector<std::uint64_t>(std::size_t{1} << kSlotBits, 1);
  std::vector<machine::CacheLine> lines_ = std::vector<machine::CacheLine>(std::size_t{1} << kSlotBits);
};

}  // namespace xactsim::postgres

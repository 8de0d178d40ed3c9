#include "xactsim/postgres/transam/snapshot.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cwchar>

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {

// The C library searches with the widest vectors that the host has, but only for half of an xid.
std::size_t place_of(Xid xid, std::span<const Xid> xids) {
  constexpr std::size_t kHalves = sizeof(Xid) / sizeof(wchar_t);
  const auto* halves = reinterpret_cast<const wchar_t*>(xids.data());
  for (std::size_t place = 0; place < xids.size(); ++place) {
    const wchar_t* found =
        std::wmemchr(halves + kHalves * place, static_cast<wchar_t>(xid), kHalves * (xids.size() - place));
    if (found == nullptr) {
      break;
    }
    place = static_cast<std::size_t>(found - halves) / kHalves;
    if (xids[place] == xid) {
      return place;
    }
  }
  return xids.size();
}

// Every method finds the same answer, so one search gives it, and the method decides what it cost.
bool XidArray::contains(Backend& backend, Xid xid) {
  const std::int64_t size = std::ssize(xids);
  if (size == 0) {
    return false;
  }
  const auto position = static_cast<std::int64_t>(place_of(xid, xids));
  const std::int64_t compared = std::min(position + 1, size);

  const Server& server = backend.server();
  const bool is_short = size < std::max(server.config.strategy.xip_hash_threshold, 1);
  if (server.xip_search == XipSearch::simd) {
    // Whole blocks of four vectors, then the tail one by one.
    constexpr std::int64_t kBlock = 16;
    const std::int64_t in_blocks = std::min((compared + kBlock - 1) / kBlock, size / kBlock) * kBlock;
    backend.charge(Cost::xip_simd, in_blocks);
    backend.charge(Cost::xip_linear, std::max<std::int64_t>(compared - in_blocks, 0));
  } else if (server.xip_search == XipSearch::linear || is_short) {
    backend.charge(Cost::xip_linear, compared);
  } else if (server.xip_search != XipSearch::sort) {
    backend.charge(Cost::xip_hash_insert, std::exchange(prepared, true) ? 0 : size);
    backend.charge(Cost::xip_hash_probe);
  } else {
    if (!std::exchange(prepared, true)) {
      backend.charge(Cost::xip_sort, std::llround(static_cast<double>(size) * std::log2(static_cast<double>(size))));
    }
    backend.charge(Cost::xip_bisect, std::bit_width(xids.size()));
  }
  return position < size;
}

void XidArray::copy_out(Backend& backend, bool is_reused) {
  const Server& server = backend.server();
  prepared = server.xip_search == XipSearch::eager_hash &&
             std::ssize(xids) >= std::max(server.config.strategy.xip_hash_threshold, 1);
  if (prepared) {
    backend.process().charge_to(Symbol::snapshot, Cost::xip_hash_insert, is_reused ? 0 : std::ssize(xids));
    // The table goes with the copy. It has over two slots for each xid.
    backend.charge(Cost::xid_copy, static_cast<std::int64_t>(std::bit_ceil(2 * xids.size() + 1)));
  }
}

void Snapshot::released() { owner_->reset_xmin_if_unused(); }

}  // namespace xactsim::postgres

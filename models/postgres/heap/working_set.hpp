#pragma once

#include <cstdint>
#include <map>

#include "xactsim/postgres/heap/catalog.hpp"
#include "xactsim/postgres/heap/tuple.hpp"

namespace xactsim::postgres {

/// Estimates how many pages the load keeps coming back to, from when each page of a bounded sample was first pinned.
/// A run is often too short to touch them all, so the estimate goes by how fast the first touches thin out.
class WorkingSet {
 public:
  /// Call it for every pin. With `only_count`, as for a page that was pinned lately, the page is not looked at.
  void note_pin(std::uint64_t tag, bool only_count) {
    ++pins_;
    if (!only_count && is_sampled(tag)) {
      remember(tag);
    }
  }
  /// Among the first `size` pages of a table, or leaves of an index.
  double pages_of(TableId file, std::int64_t size) const;

 private:
  bool is_sampled(std::uint64_t tag) const;
  void remember(std::uint64_t tag);

  std::int64_t pins_ = 0;
  int halvings_ = 0;                                  ///< One page in 2 to this power is sampled.
  std::map<std::uint64_t, std::int64_t> first_pins_;  ///< By page: `pins_` at its first pin.
};

}  // namespace xactsim::postgres

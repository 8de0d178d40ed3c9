#pragma once

#include <cstdint>
#include <vector>

#include "xactsim/postgres/xid.hpp"

namespace xactsim::postgres {

/// The ids that work which was not simulated would have used. Real ids go on without a gap, and this gives their
/// places.
class Leaps {
 public:
  /// So many have been left out since the last call, and `next` is the real id that follows them.
  void add(std::uint64_t next, double count);
  double total() const { return total_; }
  /// How many were left out before a real id.
  std::int64_t before(std::uint64_t id) const;

  XidPosition position_of(std::uint64_t id) const { return {static_cast<std::int64_t>(id) + before(id)}; }
  /// The first real id that is not before it.
  std::uint64_t id_at(XidPosition position) const;

 private:
  struct Leap {
    std::uint64_t next;
    std::int64_t so_far;
  };

  std::vector<Leap> leaps_;
  double total_ = 0;
};

}  // namespace xactsim::postgres

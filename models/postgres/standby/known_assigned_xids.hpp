#pragma once

#include <cstdint>
#include <vector>

#include "xactsim/postgres/xid.hpp"

namespace xactsim::postgres {

/// The xids that a standby takes as running: a sorted array in which removal leaves holes until it is compressed.
/// Data only; its users hold ProcArrayLock.
class KnownAssignedXids {
 public:
  /// Entries from tail to head, holes included: what a snapshot has to scan.
  std::int64_t span() const { return static_cast<std::int64_t>(entries_.size() - tail_); }
  std::int64_t holes() const { return span() - valid_; }
  /// The oldest of them and `limit`.
  Xid oldest(Xid limit) const;
  bool contains(Xid xid) const;
  /// Appends those before `xmax`.
  void copy_before(Xid xmax, std::vector<Xid>& xids) const;

  void add(Xid xid);
  void remove(Xid xid);
  void remove_before(Xid xid);
  void compress();

 private:
  struct Entry {
    Xid xid;
    bool valid;
  };
  std::size_t position_of(Xid xid) const;

  std::vector<Entry> entries_;
  std::size_t tail_ = 0;
  std::int64_t valid_ = 0;
};

}  // namespace xactsim::postgres

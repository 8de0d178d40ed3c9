#include "xactsim/postgres/standby/known_assigned_xids.hpp"

#include <algorithm>

namespace xactsim::postgres {

Xid KnownAssignedXids::oldest(Xid limit) const { return span() > 0 ? std::min(limit, entries_[tail_].xid) : limit; }

std::size_t KnownAssignedXids::position_of(Xid xid) const {
  const auto found = std::ranges::lower_bound(entries_, xid, {}, &Entry::xid);
  return found != entries_.end() && found->xid == xid && found->valid ? found - entries_.begin() : entries_.size();
}

bool KnownAssignedXids::contains(Xid xid) const { return position_of(xid) < entries_.size(); }

void KnownAssignedXids::copy_before(Xid xmax, std::vector<Xid>& xids) const {
  for (std::size_t i = tail_; i < entries_.size() && entries_[i].xid < xmax; ++i) {
    if (entries_[i].valid) {
      xids.push_back(entries_[i].xid);
    }
  }
}

void KnownAssignedXids::add(Xid xid) {
  entries_.push_back({xid, true});
  ++valid_;
}

void KnownAssignedXids::remove(Xid xid) {
  const std::size_t position = position_of(xid);
  if (position == entries_.size()) {
    return;
  }
  entries_[position].valid = false;
  --valid_;
  while (tail_ < entries_.size() && !entries_[tail_].valid) {
    ++tail_;
  }
  if (tail_ > entries_.size() / 2) {
    entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(tail_));
    tail_ = 0;
  }
}

void KnownAssignedXids::remove_before(Xid xid) {
  while (oldest(xid) < xid) {
    remove(oldest(xid));
  }
}

void KnownAssignedXids::compress() {
  std::erase_if(entries_, [](const Entry& entry) { return !entry.valid; });
  tail_ = 0;
}

}  // namespace xactsim::postgres

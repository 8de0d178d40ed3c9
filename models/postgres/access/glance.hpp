#pragma once

#include <algorithm>
#include <optional>

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {

/// Whether hints can settle a test, with nobody to tell of it and no conflict to look for.
inline bool may_go_by_hints(Backend& backend) {
  return backend.server().observer == nullptr && backend.transaction().sxact == nullptr;
}

/// The cases of satisfies_mvcc() that take no lookup, as no design is asked about an xid outside a snapshot's bounds.
/// It needs `may_go_by_hints`, and does not count or charge for the test itself.
class Glance {
 public:
  Glance(Backend& backend, const SnapshotData& snapshot)
      : backend_{backend}, xmin_{snapshot.xmin}, xmax_{snapshot.xmax} {}

  /// Whether the version is visible. Empty if that takes more.
  [[gnu::always_inline]] std::optional<bool> at(const TupleHeader& header) {
    if (!is_past(header.xmin, header.xmin_hint)) {
      const bool is_too_new = header.xmin_hint != Hint::invalid && is_to_come(header.xmin, header.xmin_hint);
      too_new_ += is_too_new ? 1 : 0;
      return is_too_new || header.xmin_hint == Hint::invalid ? std::optional{false} : std::nullopt;
    }
    if (!header.may_be_superseded()) {
      return true;
    }
    if (header.xmax.is_multi) {
      return std::nullopt;
    }
    if (is_past(header.xmax.xid, header.xmax_hint)) {
      return false;
    }
    return is_to_come(header.xmax.xid, header.xmax_hint) ? std::optional{true} : std::nullopt;
  }

  /// Every snapshot whose xmin is after this gives the same answers as so far.
  Xid holds_after() const { return newest_; }

  /// Books what the answers so far took.
  void book() {
    backend_.new_versions_passed += std::exchange(too_new_, 0);
    if (const std::int64_t others = std::exchange(others_, 0);
        others > 0 && backend_.transaction().nesting_level() > 1) {
      const sim::Duration before = backend_.process().cpu_time();
      backend_.transaction().pay_for_other_xids(others);
      backend_.xid_lookup_time += backend_.process().cpu_time() - before;
    }
  }

  static constexpr Xid kNever = ~Xid{0};

 private:
  bool is_past(Xid xid, Hint hint) {
    const bool is = hint == Hint::committed && xid < xmin_;
    newest_ = std::max(newest_, is ? xid : kInvalidXid);
    return is;
  }
  bool is_to_come(Xid xid, Hint hint) {
    newest_ = kNever;
    if (xid < xmax_ || (hint == Hint::none && backend_.transaction().has_xid(xid))) {
      return false;
    }
    others_ += hint == Hint::none ? 1 : 0;
    return true;
  }

  Backend& backend_;
  Xid xmin_;
  Xid xmax_;
  Xid newest_ = kInvalidXid;
  std::int64_t too_new_ = 0;
  std::int64_t others_ = 0;  ///< Xids that were found not to be the transaction's own.
};

}  // namespace xactsim::postgres

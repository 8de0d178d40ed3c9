#pragma once

#include <compare>
#include <cstdint>

namespace xactsim::postgres {

/// A transaction id with its epoch (PostgreSQL's FullTransactionId), so plain comparison is right across wraparound.
using Xid = std::uint64_t;
using MultiXactId = std::uint64_t;
using CommandId = std::uint32_t;
/// A position in the WAL, in bytes.
using Lsn = std::uint64_t;

constexpr Xid kInvalidXid = 0;
constexpr Xid kFrozenXid = 2;
constexpr Xid kFirstNormalXid = 3;

/// `xid`, or the next normal one if its low 32 bits are among the three reserved values.
constexpr Xid normal_from(Xid xid) {
  const auto low = static_cast<std::uint32_t>(xid);
  return low < kFirstNormalXid ? xid + (kFirstNormalXid - low) : xid;
}
constexpr Xid next_after(Xid xid) { return normal_from(xid + 1); }

/// Whether `xid` is the first to be handed out on a page of `per_page` entries.
constexpr bool starts_page(Xid xid, Xid per_page) { return xid == normal_from(xid - xid % per_page); }

/// The place of an xid, or of a MultiXact, among all that have been used, with those that `Past` stands in for. It is
/// negative before the first.
struct XidPosition {
  std::int64_t value = 0;

  auto operator<=>(const XidPosition&) const = default;
  std::int64_t operator-(XidPosition earlier) const { return value - earlier.value; }
  XidPosition operator-(std::int64_t age) const { return {value - age}; }
};

}  // namespace xactsim::postgres

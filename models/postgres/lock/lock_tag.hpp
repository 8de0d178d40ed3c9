#pragma once

#include <cstdint>

#include "xactsim/postgres/xid.hpp"

namespace xactsim::postgres {

/// The heavyweight lock modes, in PostgreSQL's order.
enum class LockMode : std::uint8_t {
  access_share,
  row_share,
  row_exclusive,
  share_update_exclusive,
  share,
  share_row_exclusive,
  exclusive,
  access_exclusive
};

/// Wait; SKIP LOCKED or a "try" function; NOWAIT.
enum class WaitPolicy : std::uint8_t { block, skip, error };

struct LockTag {
  enum class Kind : std::uint8_t { transaction_id, tuple, relation, advisory };
  Kind kind;
  std::uint32_t relation;
  std::uint64_t id;

  static LockTag of_xid(Xid xid) { return {Kind::transaction_id, 0, xid}; }
  static LockTag of_relation(std::uint32_t relation) { return {Kind::relation, relation, 0}; }
  static LockTag of_advisory(std::int64_t key) { return {Kind::advisory, 0, static_cast<std::uint64_t>(key)}; }
  friend bool operator==(const LockTag&, const LockTag&) = default;
};

/// An entry of a backend's own list of locks.
struct HeldLock {
  static constexpr int kSession = 0;
  LockTag tag;
  LockMode mode;
  bool fast_path;
  int nesting_level;  ///< The transaction level that owns it, from 1, or `kSession`.
};

}  // namespace xactsim::postgres

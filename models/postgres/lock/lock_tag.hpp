#pragma once

#include <array>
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

constexpr bool conflicts(LockMode a, LockMode b) {
  // For each mode, those that it conflicts with, AccessShare in the lowest bit.
  constexpr std::array<unsigned, 8> kConflicts{0b1000'0000, 0b1100'0000, 0b1111'0000, 0b1111'1000,
                                               0b1110'1100, 0b1111'1100, 0b1111'1110, 0b1111'1111};
  return (kConflicts[static_cast<std::size_t>(a)] >> static_cast<unsigned>(b) & 1U) != 0;
}

/// Wait; SKIP LOCKED or a "try" function; NOWAIT.
enum class WaitPolicy : std::uint8_t { block, skip, error };

struct LockTag {
  enum class Kind : std::uint8_t { transaction_id, tuple, relation, advisory, relation_extension, virtual_xid, object };
  Kind kind;
  std::uint32_t relation;
  std::uint64_t id;

  static LockTag of_xid(Xid xid) { return {Kind::transaction_id, 0, xid}; }
  static LockTag of_relation(std::uint32_t relation) { return {Kind::relation, relation, 0}; }
  /// Indexes, views and sequences are relations too, and compete with tables for the fast path.
  static LockTag of_index(std::uint32_t table, std::size_t number) { return {Kind::relation, table, number + 1}; }
  static LockTag of_view(std::size_t number) { return {Kind::relation, ~1U, number + 1}; }
  static LockTag of_sequence(std::size_t number) { return {Kind::relation, ~0U, number + 1}; }
  static LockTag of_extension(std::uint32_t relation) { return {Kind::relation_extension, relation, 0}; }
  static LockTag of_virtual_xid(int backend, std::uint64_t local_id) {
    return {Kind::virtual_xid, static_cast<std::uint32_t>(backend), local_id};
  }
  /// "Database 0", which stands for the queue of notifications.
  static LockTag of_notifications() { return {Kind::object, 0, 0}; }
  static LockTag of_advisory(std::int64_t key) { return {Kind::advisory, 0, static_cast<std::uint64_t>(key)}; }
  friend bool operator==(const LockTag&, const LockTag&) = default;
};

/// An entry of a backend's own list of locks.
struct HeldLock {
  static constexpr int kSession = 0;
  LockTag tag;
  LockMode mode;
  bool fast_path;
  int nesting_level;         ///< The transaction level that owns it, from 1, or `kSession`.
  bool shares_slot = false;  ///< An earlier lock on the relation has its slot in the fast path.
};

}  // namespace xactsim::postgres

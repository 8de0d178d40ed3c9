// What chance may do to a command, as far as can be told without running it. Each part errs towards more.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace xactsim::pgsql {

/// Rows or advisory locks that a statement holds until its transaction ends.
struct Claim {
  enum class Kind : std::uint8_t { waiting, skipping };

  std::string object;  ///< A table's name, or that of the advisory locks. If it is empty, it may be anything.
  Kind kind = Kind::waiting;
  bool is_single = false;
  std::string key{};  ///< The same for two single claims of one row, if the client's variables stay. Empty if unknown.
};

struct Exposure {
  std::vector<Claim> claims{};   ///< In the order in which they are made.
  bool locks_tables = false;     ///< Against readers or writers.
  bool branches = false;         ///< In a routine, so that one call may do far more than another.
  bool keeps_snapshot = false;   ///< It may choose REPEATABLE READ or SERIALIZABLE.
  bool is_serializable = false;  ///< It may choose SERIALIZABLE.
  bool gives_up = false;         ///< It has a NOWAIT, or sets a timeout.

  /// Of text that is only known at run time.
  static Exposure unknown() { return {.claims = {Claim{}}, .branches = true}; }
  void add(const Exposure& later);
};

}  // namespace xactsim::pgsql

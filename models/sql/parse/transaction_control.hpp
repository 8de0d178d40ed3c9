// Tells the statements that control a transaction by their first words. A log has too many to parse each.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::pgsql {

struct TransactionControl {
  /// PREPARE TRANSACTION ends a block as a commit does. COMMIT PREPARED runs outside one, and is `none`.
  enum class Kind : std::uint8_t { none, begin, commit, rollback, savepoint, release, rollback_to, set_transaction };

  Kind kind = Kind::none;
  bool chains = false;    ///< AND CHAIN
  std::string savepoint;  ///< As the server folds it, with any pgbench variable left in. Empty for the other kinds.

  [[nodiscard]] bool ends_block() const { return kind == Kind::commit || kind == Kind::rollback; }
};

/// Of the first statement.
TransactionControl control_of(std::span<const Token> tokens);
TransactionControl control_of(std::string_view sql);

/// Whether a transaction block is open once all the statements of `sql` have run.
bool in_block_after(std::string_view sql, bool in_block);

}  // namespace xactsim::pgsql

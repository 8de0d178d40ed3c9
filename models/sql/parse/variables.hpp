// pgbench pastes `:name` into SQL as text. To parse a command only once, each becomes a parameter,
// or, inside a name or a string, a mark that the compiler later turns into a concatenation.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/sql/sql.hpp"

namespace xactsim::pgsql {

/// The variable in slot n is parameter $(kFirstVariableParameter + n), clear of PREPARE's own.
inline constexpr int kFirstVariableParameter = 100'000;

struct VariableUse {
  std::string name;
  std::size_t slot = 0;
  std::size_t offset = 0;  ///< Of its colon.
  bool in_name = false;    ///< Part of an identifier, as in `SAVEPOINT s:i`.
  bool in_string = false;
};

/// Every use of a defined variable outside comments, in order.
std::vector<VariableUse> find_variables(std::string_view text, const VariableLookup& lookup);

/// The first `:name` outside quotes that is not defined, to explain a syntax error.
std::optional<std::string> undefined_variable(std::string_view text, const VariableLookup& lookup);

/// Replaces each use by what `spelling` gives for it.
std::string replace_variables(std::string_view text, const std::vector<VariableUse>& uses,
                              const std::function<std::string(const VariableUse&)>& spelling);

/// The parameter or mark that stands for a use.
std::string placeholder_for(const VariableUse& use);

/// A message with the variables as the user wrote them, in place of their parameters and marks.
std::string restore_variables(std::string message, const std::vector<VariableUse>& uses);

/// Literal text, followed by a variable unless it is the last piece.
struct MarkedPiece {
  std::string text;
  std::optional<std::size_t> slot;
};

bool has_marks(std::string_view text);
/// Throws sim::InputError if the user's own text holds the character that marks are made of.
void refuse_marks(const SourceText& source);
std::vector<MarkedPiece> split_at_marks(std::string_view text);

}  // namespace xactsim::pgsql

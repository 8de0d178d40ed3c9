// SQL's tokens, for the jobs that come before or around PostgreSQL's parser.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/sim/strings.hpp"

namespace xactsim::pgsql {

using sim::lower_case;

enum class TokenKind : std::uint8_t { kEnd, kWord, kQuotedName, kString, kNumber, kParameter, kSymbol, kComment };

struct Token {
  TokenKind kind = TokenKind::kEnd;
  std::string_view text;  ///< As written, quotes included.
  std::size_t offset = 0;
  int line = 1;

  /// Whether this is the symbol, or the keyword in any letter case. Give keywords in lower case.
  [[nodiscard]] bool is(std::string_view spelling) const;
  /// Whether it is one of the spellings in a list separated by spaces.
  [[nodiscard]] bool is_any(std::string_view spellings) const;
  [[nodiscard]] bool is_name() const { return kind == TokenKind::kWord || kind == TokenKind::kQuotedName; }
  /// A name as the server folds it, or the contents of a quoted string.
  [[nodiscard]] std::string value() const;
  [[nodiscard]] std::size_t end() const { return offset + text.size(); }
};

/// Never fails: an unterminated quote or comment runs to the end, and the parser then names it.
class Lexer {
 public:
  explicit Lexer(std::string_view text, int first_line = 1) : text_{text}, line_{first_line} {}

  Token next();
  /// Takes what is left of the current line, without its line break.
  std::string_view rest_of_line();
  [[nodiscard]] bool at_end() const { return position_ >= text_.size(); }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const;
  TokenKind scan();
  TokenKind scan_dollar();
  void scan_quoted(bool backslash_escapes);
  void scan_block_comment();
  void scan_number();

  std::string_view text_;
  std::size_t position_ = 0;
  int line_;
};

/// All tokens but the comments, closed by one of kind kEnd.
std::vector<Token> tokenize(std::string_view text, int first_line = 1);

/// The lexer cuts 0xFF and 1e-7 in pieces. Joins them, and leaves `at` on the last.
std::string take_number(std::span<const Token> tokens, std::size_t& at);

bool is_name_start(char c);
bool is_name_part(char c);
/// Whether `word` is in a list of words separated by single spaces.
bool is_listed(std::string_view word, std::string_view list);

}  // namespace xactsim::pgsql

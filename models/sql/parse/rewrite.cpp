#include "xactsim/sql/parse/rewrite.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <vector>

#include "xactsim/sql/parse/parser.hpp"

namespace xactsim::pgsql {
namespace {

/// Each level is a routine that creates or runs another.
constexpr int kMostNestedBodies = 8;

std::string without_own_comments(std::string_view sql) {
  std::string text;
  std::size_t copied = 0;
  Lexer lexer{sql};
  for (Token token = lexer.next(); token.kind != TokenKind::kEnd; token = lexer.next()) {
    if (token.kind == TokenKind::kComment && !is_hint(token)) {
      text += sql.substr(copied, token.offset - copied);
      text.erase(text.find_last_not_of(" \t") + 1);
      const auto lines = static_cast<std::size_t>(std::ranges::count(token.text, '\n'));
      text += lines > 0 ? std::string(lines, '\n') : token.text.starts_with("--") ? "" : " ";
      copied = token.end();
    }
  }
  return text.append(sql.substr(copied));
}

/// With its escapes worked out.
std::string contents_of(const Token& string) {
  if (string.text.starts_with('$') || string.text.starts_with('\'')) {
    return string.value();
  }
  return first_statement("SELECT " + std::string{string.text})["targetList"].at(0)["val"].literal();
}

std::string without_comments(std::string_view sql, int depth) {
  return rewritten(without_own_comments(sql), [depth](auto tokens, std::size_t at) -> std::optional<std::string> {
    if (depth == kMostNestedBodies || !is_routine_body(tokens, at)) {
      return std::nullopt;
    }
    const std::string_view quoted = tokens[at].text;
    const std::string body = contents_of(tokens[at]);
    const std::string bare = without_comments(body, depth + 1);
    if (bare == body) {
      return std::nullopt;
    }
    if (quoted.starts_with('$')) {
      const std::string tag{quoted.substr(0, quoted.find('$', 1) + 1)};
      return tag + bare + tag;
    }
    return '\'' + boost::replace_all_copy(bare, "'", "''") + '\'';
  });
}

}  // namespace

std::string rewritten(std::string_view sql, const Replacer& replace) {
  const std::vector<Token> tokens = tokenize(sql);
  std::string text;
  std::size_t copied = 0;
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (const std::optional<std::string> other = replace(tokens, at)) {
      text.append(sql.substr(copied, tokens[at].offset - copied)).append(*other);
      copied = tokens[at].end();
    }
  }
  return text.append(sql.substr(copied));
}

bool is_routine_body(std::span<const Token> tokens, std::size_t at) {
  // No other string follows AS.
  return tokens[at].kind == TokenKind::kString &&
         ((at >= 1 && tokens[at - 1].is_any("as do")) ||
          (at >= 3 && tokens[at - 3].is("do") && tokens[at - 2].is("language")));
}

std::string without_comments(std::string_view sql) { return without_comments(sql, 0); }

}  // namespace xactsim::pgsql

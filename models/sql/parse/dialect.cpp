#include "xactsim/sql/parse/dialect.hpp"

#include <vector>

#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::pgsql {
namespace {

/// The index of the token that closes the parenthesis at `open`, or of the last real token.
std::size_t closing_token(const std::vector<Token>& tokens, std::size_t open) {
  std::size_t i = open;
  for (int depth = 1; depth > 0 && i + 2 < tokens.size();) {
    ++i;
    depth += static_cast<int>(tokens[i].is("(")) - static_cast<int>(tokens[i].is(")"));
  }
  return i;
}

void rewrite_definitions(const std::vector<Token>& tokens, std::vector<std::string>& spelled) {
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    const Token& before = tokens[i - 1];
    if (before.is("always") && tokens[i].is("as") && tokens[i + 1].is("(")) {
      const std::size_t close = closing_token(tokens, i + 1);
      if (tokens[close + 1].is("virtual")) {
        spelled[close + 1] = "STORED";
      } else if (!tokens[close + 1].is("stored")) {
        spelled[close] += " STORED";
      }
    } else if (before.is("without") && tokens[i].is("overlaps")) {
      spelled[i - 1] = spelled[i] = "";
    }
  }
}

}  // namespace

std::string in_parser_dialect(const std::string& text) {
  const std::vector<Token> tokens = tokenize(text);
  std::vector<std::string> spelled;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    spelled.emplace_back(tokens[i].text);
    if (tokens[i].kind == TokenKind::kNumber) {
      std::erase(spelled[i], '_');
    } else if (i > 1 && tokens[i].is("json") &&
               (tokens[i - 1].is("is") || (tokens[i - 1].is("not") && tokens[i - 2].is("is")))) {
      spelled[i] = "DOCUMENT";  // XML's test of the same shape; neither is evaluated.
    } else if (i > 0 && spelled[i - 1] == "DOCUMENT" && tokens[i].is_any("object array scalar value")) {
      spelled[i].clear();
    }
  }
  if (tokens[0].is_any("create alter")) {
    rewrite_definitions(tokens, spelled);
  }
  std::string result;
  std::size_t copied = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    result.append(text, copied, tokens[i].offset - copied).append(spelled[i]);
    copied = tokens[i].end();
  }
  return result;
}

void add_alias_after_group(std::string& text, std::size_t offset, const std::string& alias) {
  const std::vector<Token> tokens = tokenize(std::string_view{text}.substr(offset));
  text.insert(offset + tokens[closing_token(tokens, 0)].end(), " AS " + alias + " ");
}

}  // namespace xactsim::pgsql

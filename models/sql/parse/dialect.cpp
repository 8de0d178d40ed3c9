#include "xactsim/sql/parse/dialect.hpp"

#include <algorithm>
#include <vector>

#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/parse/parser.hpp"

namespace xactsim::pgsql {
namespace {

/// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
std::size_t utf8_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U; };
  const unsigned lead = byte(0);
  if (lead < 0x80) {
    return 1;
  }
  const std::size_t length = lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  const unsigned second_min = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const unsigned second_max = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (std::size_t i = 1; i < length; ++i) {
    if (byte(i) < (i == 1 ? second_min : 0x80) || byte(i) > (i == 1 ? second_max : 0xBF)) {
      return 0;
    }
  }
  return length;
}

/// A byte that is not UTF-8 is taken as Latin-1, as a dump of such a database has it.
std::string as_utf8(const SourceText& source) {
  const std::string_view text = source.text;
  std::string result;
  for (std::size_t i = 0; i < text.size();) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte == 0) {
      refuse(source.file, source.line + static_cast<int>(std::ranges::count(result, '\n')),
             "SQL cannot hold a NUL byte; save the file as UTF-8 text");
    }
    const std::size_t length = utf8_length(text.substr(i));
    if (length == 0) {
      result += {static_cast<char>(0xC0 | (byte >> 6)), static_cast<char>(0x80 | (byte & 0x3F))};
    }
    result += text.substr(i, length);
    i += std::max<std::size_t>(length, 1);
  }
  return result;
}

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

std::string in_parser_dialect(const SourceText& source) {
  const std::string text = as_utf8(source);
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

#include "xactsim/sql/parse/variables.hpp"

#include <fmt/core.h>

#include <charconv>

#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/parse/parser.hpp"

namespace xactsim::pgsql {
namespace {

// U+E000, of the private use area, is legal both in a name and in a string.
constexpr std::string_view kMark = "\xEE\x80\x80";

/// The name after the colon at `colon`; empty if that is a cast or no name follows.
std::string_view name_after(std::string_view text, std::size_t colon) {
  if ((colon > 0 && text[colon - 1] == ':') || colon + 1 >= text.size() || !is_name_start(text[colon + 1])) {
    return {};
  }
  std::size_t end = colon + 1;
  while (end < text.size() && is_name_part(text[end])) {
    ++end;
  }
  return text.substr(colon + 1, end - colon - 1);
}

class VariableFinder {
 public:
  VariableFinder(std::string_view text, const VariableLookup& lookup) : text_{text}, lookup_{lookup} {}

  /// Searches the code in [begin, end), and the body of a DO block in it as code too.
  void search(std::size_t begin, std::size_t end, bool is_body) {
    Lexer lexer{text_.substr(begin, end - begin)};
    bool in_do = false;
    for (Token token = lexer.next(); token.kind != TokenKind::kEnd; token = lexer.next()) {
      const std::size_t start = begin + token.offset;
      in_do = !is_body && !token.is(";") && (in_do || token.is("do"));
      if (in_do && token.kind == TokenKind::kString && token.text.front() == '$') {
        search(start + token.text.find('$', 1) + 1, begin + token.end(), true);
      } else if (token.kind != TokenKind::kComment) {
        for (std::size_t i = token.text.find(':'); i != std::string_view::npos; i = token.text.find(':', i + 1)) {
          note(start + i, token.kind);
        }
      }
    }
  }

  std::vector<VariableUse> uses;
  std::optional<std::string> undefined;

 private:
  void note(std::size_t colon, TokenKind within) {
    const std::string_view name = name_after(text_, colon);
    const std::optional<std::size_t> slot = name.empty() ? std::nullopt : lookup_(name);
    if (slot) {
      const bool joined = within == TokenKind::kSymbol && colon > 0 && is_name_part(text_[colon - 1]);
      uses.push_back(
          {std::string{name}, *slot, colon, joined || within == TokenKind::kQuotedName, within == TokenKind::kString});
    } else if (!name.empty() && !undefined && within == TokenKind::kSymbol) {
      undefined = name;
    }
  }

  std::string_view text_;
  const VariableLookup& lookup_;
};

}  // namespace

std::vector<VariableUse> find_variables(std::string_view text, const VariableLookup& lookup) {
  VariableFinder finder{text, lookup};
  finder.search(0, text.size(), false);
  return std::move(finder.uses);
}

std::optional<std::string> undefined_variable(std::string_view text, const VariableLookup& lookup) {
  VariableFinder finder{text, lookup};
  finder.search(0, text.size(), false);
  return std::move(finder.undefined);
}

std::string replace_variables(std::string_view text, const std::vector<VariableUse>& uses,
                              const std::function<std::string(const VariableUse&)>& spelling) {
  std::string result;
  std::size_t copied = 0;
  for (const VariableUse& use : uses) {
    result.append(text.substr(copied, use.offset - copied)).append(spelling(use));
    copied = use.offset + 1 + use.name.size();
  }
  return result.append(text.substr(copied));
}

std::string placeholder_for(const VariableUse& use) {
  return use.in_name || use.in_string ? fmt::format("{0}{1}{0}", kMark, use.slot)
                                      : fmt::format("${}", kFirstVariableParameter + use.slot);
}

std::string restore_variables(std::string message, const std::vector<VariableUse>& uses) {
  for (const VariableUse& use : uses) {
    const std::string placeholder = placeholder_for(use);
    if (const std::size_t at = message.find(placeholder); at != std::string::npos) {
      message.replace(at, placeholder.size(), ":" + use.name);
    }
  }
  return message;
}

bool has_marks(std::string_view text) { return text.find(kMark) != std::string_view::npos; }

void refuse_marks(const SourceText& source) {
  if (has_marks(source.text)) {
    refuse(source.file, source.line, "this statement holds the private-use character U+E000; remove it");
  }
}

std::vector<MarkedPiece> split_at_marks(std::string_view text) {
  std::vector<MarkedPiece> pieces;
  for (std::size_t open = text.find(kMark); open != std::string_view::npos; open = text.find(kMark)) {
    const std::size_t close = text.find(kMark, open + 1);
    if (close == std::string_view::npos) {
      break;
    }
    std::size_t slot = 0;
    std::from_chars(text.data() + open + kMark.size(), text.data() + close, slot);
    pieces.push_back({std::string{text.substr(0, open)}, slot});
    text.remove_prefix(close + kMark.size());
  }
  pieces.push_back({std::string{text}, std::nullopt});
  return pieces;
}

}  // namespace xactsim::pgsql

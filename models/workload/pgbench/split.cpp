#include "xactsim/workload/pgbench/split.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/sim/error.hpp"
#include "xactsim/sql/parse/rewrite.hpp"
#include "xactsim/workload/pgbench/characters.hpp"

namespace xactsim::workload::pgbench {
namespace {

/// A comment that tells the simulator about a statement, and so must stay with it.
bool is_hint(std::string_view comment) { return lower_case(comment).find("xactsim:") != std::string::npos; }

/// Knows whether a semicolon ends the command: not within parentheses, nor in a function's BEGIN ATOMIC body.
class Nesting {
 public:
  void see(std::string_view token) {
    if (is_space(token.front())) {
      return;
    }
    std::string word = starts_name(token.front()) ? lower_case(token) : std::string{};
    if (token == "(") {
      ++parentheses_;
    } else if (token == ")" && parentheses_ > 0) {
      --parentheses_;
    } else if ((word == "atomic" && previous_ == "begin") || (word == "case" && blocks_ > 0)) {
      ++blocks_;
    } else if (word == "end" && blocks_ > 0) {
      --blocks_;
    }
    previous_ = std::move(word);
  }

  [[nodiscard]] bool at_top() const { return parentheses_ == 0 && blocks_ == 0; }

 private:
  int parentheses_ = 0;
  int blocks_ = 0;
  std::string previous_;
};

class Splitter {
 public:
  Splitter(const std::string& file, std::string_view text) : file_{file}, rest_{text} {}

  std::vector<Piece> split() {
    std::vector<Piece> pieces;
    while (!rest_.empty()) {
      if (is_space(rest_.front()) || rest_.front() == ';') {
        take(1);
      } else if (at_comment() && !is_hint(rest_.substr(0, token_length()))) {
        take(token_length());
      } else if (at_meta_command()) {
        pieces.push_back(read_meta_command());
      } else if (Piece sql = read_sql(); !sql.text.empty()) {
        pieces.push_back(std::move(sql));
      }
    }
    return pieces;
  }

 private:
  [[nodiscard]] bool at_comment() const { return rest_.starts_with("--") || rest_.starts_with("/*"); }
  [[nodiscard]] bool at_escape() const { return rest_.starts_with("\\;") || rest_.starts_with("\\:"); }
  [[nodiscard]] bool at_meta_command() const { return rest_.starts_with('\\') && !at_escape(); }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    line_ += static_cast<int>(std::count(taken.begin(), taken.end(), '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  Piece read_meta_command() {
    Piece piece{.line = line_, .is_meta = true};
    const char* const start = take(1).data();
    while (true) {
      piece.text += trimmed(take(rest_.find('\n')));
      if (!piece.text.ends_with('\\') || rest_.empty()) {
        break;
      }
      piece.text.back() = ' ';
      take(1);
    }
    piece.source = {start, rest_.data()};
    return piece;
  }

  /// The text is empty if there was nothing but comments.
  Piece read_sql() {
    Piece piece{.line = line_};
    const char* const start = rest_.data();
    Nesting nesting;
    bool has_sql = false;
    while (!rest_.empty() && !at_meta_command()) {
      if (rest_.front() == ';' && nesting.at_top()) {
        take(1);
        piece.text += read_trailing_hint();
        break;
      }
      if (at_comment()) {
        piece.text += take(token_length());
        continue;
      }
      const std::string_view token = at_escape() ? take(2).substr(1) : take(token_length());
      nesting.see(token);
      has_sql = has_sql || !is_space(token.front());
      piece.text += token;
    }
    piece.text = has_sql ? std::string{trimmed(piece.text)} : std::string{};
    piece.source = trimmed({start, rest_.data()});
    return piece;
  }

  /// A hint that ends the line on which a command ended belongs to that command.
  std::string_view read_trailing_hint() {
    take(leading(rest_, [](char c) { return c == ' ' || c == '\t'; }).size());
    if (!at_comment()) {
      return {};
    }
    const std::size_t length = token_length();
    const std::string_view after = rest_.substr(length);
    const std::string_view gap = leading(after, is_space);
    const bool ends_line = gap.size() == after.size() || gap.find('\n') != std::string_view::npos;
    return ends_line && is_hint(rest_.substr(0, length)) ? take(length) : std::string_view{};
  }

  /// The length of the comment, quoted text, word or single character that comes next.
  [[nodiscard]] std::size_t token_length() const {
    const char first = rest_.front();
    if (rest_.starts_with("--")) {
      return std::min(rest_.find('\n'), rest_.size());
    }
    if (rest_.starts_with("/*")) {
      return block_comment_length();
    }
    if (first == '\'' || first == '"') {
      return quoted_length(0, false);
    }
    if (rest_.starts_with("E'") || rest_.starts_with("e'")) {
      return quoted_length(1, true);
    }
    if (first == '$') {
      return dollar_quoted_length();
    }
    return starts_name(first) ? leading(rest_, [](char c) { return continues_name(c) || c == '$'; }).size() : 1;
  }

  [[nodiscard]] std::size_t block_comment_length() const {
    int depth = 0;
    for (std::size_t at = 0; at + 1 < rest_.size(); ++at) {
      const std::string_view pair = rest_.substr(at, 2);
      if (pair == "/*" || pair == "*/") {
        depth += pair == "/*" ? 1 : -1;
        ++at;
      }
      if (depth == 0) {
        return at + 1;
      }
    }
    never_ends("comment");
  }

  [[nodiscard]] std::size_t quoted_length(std::size_t opening, bool backslash_escapes) const {
    const char quote = rest_[opening];
    for (std::size_t at = opening + 1; at < rest_.size(); ++at) {
      const bool doubled = rest_[at] == quote && at + 1 < rest_.size() && rest_[at + 1] == quote;
      if (doubled || (backslash_escapes && rest_[at] == '\\')) {
        ++at;
      } else if (rest_[at] == quote) {
        return at + 1;
      }
    }
    never_ends("quoted text");
  }

  [[nodiscard]] std::size_t dollar_quoted_length() const {
    const std::string_view tag = leading(rest_.substr(1), continues_name);
    const std::string_view delimiter = rest_.substr(0, tag.size() + 2);
    if (delimiter.size() < 2 || !delimiter.ends_with('$') || (!tag.empty() && !is_name(tag))) {
      return 1;
    }
    const std::size_t closing = rest_.find(delimiter, delimiter.size());
    if (closing == std::string_view::npos) {
      never_ends("dollar-quoted text");
    }
    return closing + delimiter.size();
  }

  [[noreturn]] void never_ends(std::string_view what) const {
    throw sim::InputError{sim::SourceLocation{file_, line_},
                          fmt::format("syntax error: the {} that starts here never ends", what)};
  }

  const std::string& file_;
  std::string_view rest_;
  int line_ = 1;
};

}  // namespace

std::vector<Piece> split_script(const std::string& file, std::string_view text) { return Splitter{file, text}.split(); }

std::string without_comments(const std::string& file, std::string_view text) {
  std::string bare;
  const char* copied = text.data();
  const auto copy_line_breaks = [&](const char* to) {
    const auto breaks = static_cast<std::size_t>(std::count(copied, to, '\n'));
    bare += breaks == 0 && to > copied && !bare.empty() ? " " : std::string(breaks, '\n');
  };
  for (const Piece& piece : split_script(file, text)) {
    copy_line_breaks(piece.source.data());
    bare += pgsql::without_comments(piece.source);
    copied = piece.source.data() + piece.source.size();
  }
  copy_line_breaks(text.data() + text.size());
  return bare;
}

}  // namespace xactsim::workload::pgbench

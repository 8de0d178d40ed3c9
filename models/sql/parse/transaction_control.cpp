#include "xactsim/sql/parse/transaction_control.hpp"

#include <algorithm>

namespace xactsim::pgsql {
namespace {

TransactionControl::Kind control_kind(std::span<const Token> tokens) {
  using enum TransactionControl::Kind;
  const auto is = [&](std::size_t at, std::string_view word) { return at < tokens.size() && tokens[at].is(word); };
  if (is(0, "begin") || is(0, "start")) {
    return begin;
  }
  if (is(0, "commit") || is(0, "end")) {
    return is(1, "prepared") ? none : commit;
  }
  if (is(0, "rollback") || is(0, "abort")) {
    return is(1, "prepared") ? none : is(1, "to") || is(2, "to") ? rollback_to : rollback;
  }
  if (is(1, "transaction") && (is(0, "prepare") || is(0, "set"))) {
    return is(0, "set") ? set_transaction : commit;
  }
  return is(0, "savepoint") ? savepoint : is(0, "release") ? release : none;
}

/// To the lexer, a name with a variable in it, such as s:i, is several tokens.
std::string last_name(std::span<const Token> tokens) {
  std::string name = tokens.back().value();
  for (std::size_t at = tokens.size() - 1;
       at > 1 && tokens[at - 1].end() == tokens[at].offset && (tokens[at - 1].is(":") || tokens[at].is(":")); --at) {
    name.insert(0, tokens[at - 1].value());
  }
  return name;
}

}  // namespace

TransactionControl control_of(std::span<const Token> tokens) {
  using enum TransactionControl::Kind;
  TransactionControl control{control_kind(tokens)};
  if (control.kind == none) {
    return control;
  }
  const auto is_past = [](const Token& token) { return token.kind == TokenKind::kEnd || token.is(";"); };
  tokens = {tokens.begin(), std::ranges::find_if(tokens, is_past)};
  control.chains = tokens.size() > 2 && tokens.back().is("chain") && tokens[tokens.size() - 2].is("and");
  if (control.kind == savepoint || control.kind == release || control.kind == rollback_to) {
    control.savepoint = last_name(tokens);
  }
  return control;
}

TransactionControl control_of(std::string_view sql) { return control_of(tokenize(sql)); }

bool in_block_after(std::string_view sql, bool in_block) {
  const std::vector<Token> tokens = tokenize(sql);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (at == 0 || tokens[at - 1].is(";")) {
      const TransactionControl control = control_of(std::span{tokens}.subspan(at));
      in_block = control.ends_block() ? control.chains : in_block || control.kind == TransactionControl::Kind::begin;
    }
  }
  return in_block;
}

}  // namespace xactsim::pgsql

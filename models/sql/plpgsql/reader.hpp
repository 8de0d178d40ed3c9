// The tokens of a PL/pgSQL body, and the SQL, expressions and variables that stand between its keywords.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/plan/context.hpp"

namespace xactsim::pgsql {

class BodyReader {
 public:
  BodyReader(Context& context, const SourceText& body);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] sim::SourceLocation where() const { return {body_->file, peek().line}; }
  const Token& take();
  /// Takes the next token if it is one of `spellings`.
  bool accept(std::string_view spellings);
  void expect(std::string_view spelling);
  std::string name();
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void syntax_error() const;

  /// How many tokens come before the first of `ends` outside parentheses and CASE.
  [[nodiscard]] std::size_t distance_to(std::string_view ends) const;
  /// Takes the text up to there, with the comments before and in it.
  SourceText text_until(std::string_view ends);
  Expr expression_until(std::string_view ends);
  /// A step that runs `text` into a cursor.
  Step sql_step(const SourceText& text, std::uint32_t cursor);
  /// A whole SQL statement, with its INTO clause if it has one.
  Step sql_with_into();

  /// Variables, separated by commas. A record is left to `bind`.
  std::vector<Target> targets(Variable*& record);
  /// The fields of a record that take the rows of `step`.
  std::vector<Target> bind(Variable& record, Step& step);

 private:
  Target field_of(Variable& record, const std::string& field);

  Context& context_;
  std::shared_ptr<const SourceText> body_;  ///< The tokens point into it.
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

/// The SQLSTATE of a condition that the model can raise; for any other, the name itself.
std::string sqlstate_of(const std::string& condition);

}  // namespace xactsim::pgsql

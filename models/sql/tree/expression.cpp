#include "xactsim/sql/tree/expression.hpp"

#include <array>

namespace xactsim::pgsql {
namespace {

Datum call_with(const Expr& expr, std::span<Datum> arguments, const Registers& registers) {
  bool any_vague = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = evaluate(expr.arguments[i], registers);
    if (expr.op == Op::kStrict && arguments[i].is_null()) {
      return {};
    }
    any_vague = any_vague || is_vague(arguments[i]);
  }
  return expr.op == Op::kStrict && any_vague ? call_on_vague(expr.function, arguments) : expr.function(arguments);
}

Datum call_pure(const Expr& expr, const Registers& registers) {
  std::array<Datum, 2> few;
  if (expr.arguments.size() <= few.size()) {
    return call_with(expr, std::span{few}.first(expr.arguments.size()), registers);
  }
  std::vector<Datum> many(expr.arguments.size());
  return call_with(expr, many, registers);
}

/// Folds SQL's three-valued AND or OR, in which one `decisive` operand settles the result.
class Verdict {
 public:
  explicit Verdict(bool decisive) : decisive_{decisive}, result_{Datum::boolean(!decisive)} {}

  /// Whether the result is now settled.
  bool add(const Datum& operand) {
    if (operand.is_null() || is_vague(operand)) {
      result_ = result_.is_unknown() || !operand.is_null() ? Datum::unknown() : operand;
      return false;
    }
    const bool settled = to_bool(operand) == decisive_;
    result_ = settled ? Datum::boolean(decisive_) : result_;
    return settled;
  }
  [[nodiscard]] const Datum& result() const { return result_; }

 private:
  bool decisive_;
  Datum result_;
};

Datum connective(const Expr& expr, const Registers& registers) {
  Verdict verdict{expr.op == Op::kOr};
  for (const Expr& operand : expr.arguments) {
    if (verdict.add(evaluate(operand, registers))) {
      break;
    }
  }
  return verdict.result();
}

Datum quantified(const Expr& expr, const Registers& registers) {
  std::vector<Datum> listed;
  const bool from_query = expr.arguments.back().op == Op::kQueryRows;
  if (!from_query) {
    list_members(expr, registers, listed);
  }
  Verdict verdict{expr.op == Op::kAny};
  std::array<Datum, 2> pair{evaluate(expr.arguments[0], registers), Datum{}};
  for (const Datum& member : from_query ? registers.rows[expr.arguments.back().cursor].cells : listed) {
    pair[1] = member;
    const bool any_null = pair[0].is_null() || member.is_null();
    const bool any_vague = is_vague(pair[0]) || is_vague(member);
    if (verdict.add(any_null ? Datum{} : any_vague ? call_on_vague(expr.function, pair) : expr.function(pair))) {
      break;
    }
  }
  return verdict.result();
}

Datum choose_case(const Expr& expr, const Registers& registers) {
  for (std::size_t i = 0; i + 1 < expr.arguments.size(); i += 2) {
    Datum condition = evaluate(expr.arguments[i], registers);
    if (condition.is_unknown()) {
      return condition;
    }
    if (is_true(condition)) {
      return evaluate(expr.arguments[i + 1], registers);
    }
  }
  return evaluate(expr.arguments.back(), registers);
}

Datum first_not_null(const Expr& expr, const Registers& registers) {
  for (const Expr& argument : expr.arguments) {
    if (Datum value = evaluate(argument, registers); !value.is_null()) {
      return value;
    }
  }
  return {};
}

}  // namespace

Expr constant(Datum value) { return {.value = std::move(value)}; }
Expr unknown_expr() { return {.opaque = true, .value = Datum::unknown()}; }
Expr slot_expr(Slot slot) { return {.op = Op::kSlot, .slot = slot}; }

Expr compound(Op op, std::vector<Expr> arguments, PureFunction function) {
  Expr expr{.op = op, .waits = op >= Op::kQueryRows, .function = function, .arguments = std::move(arguments)};
  for (const Expr& argument : expr.arguments) {
    expr.nodes += argument.nodes;
    expr.waits = expr.waits || argument.waits;
    expr.opaque = expr.opaque || argument.opaque;
    expr.is_volatile = expr.is_volatile || argument.is_volatile;
  }
  return expr;
}

Expr conjunction(std::vector<Expr> conditions) {
  return conditions.size() == 1 ? std::move(conditions[0]) : compound(Op::kAnd, std::move(conditions));
}

Expr cast_expr(Expr value, ValueType type) {
  const PureFunction cast = cast_function(type);
  return cast == nullptr ? value : compound(Op::kStrict, expr_list(std::move(value)), cast);
}

Datum evaluate(const Expr& expr, const Registers& registers) {
  switch (expr.op) {
    case Op::kConstant:
      return expr.value;
    case Op::kVariable:
      return expr.slot < registers.variables.size() ? registers.variables[expr.slot] : Datum::unknown();
    case Op::kStrict:
    case Op::kLenient:
      return call_pure(expr, registers);
    case Op::kAnd:
    case Op::kOr:
      return connective(expr, registers);
    case Op::kCase:
      return choose_case(expr, registers);
    case Op::kCoalesce:
      return first_not_null(expr, registers);
    case Op::kAny:
    case Op::kAll:
      return quantified(expr, registers);
    default:
      return registers.slots[expr.slot];
  }
}

void list_members(const Expr& any, const Registers& registers, std::vector<Datum>& members) {
  for (const Expr& member : std::span{any.arguments}.subspan(1)) {
    if (member.op == Op::kQueryRows) {
      const std::vector<Datum>& cells = registers.rows[member.cursor].cells;
      members.insert(members.end(), cells.begin(), cells.end());
    } else if (member.op == Op::kElements) {
      append_elements(evaluate(member.arguments[0], registers), members);
    } else {
      members.push_back(evaluate(member, registers));
    }
  }
}

}  // namespace xactsim::pgsql

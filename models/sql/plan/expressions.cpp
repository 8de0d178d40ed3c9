#include <fmt/core.h>

#include <algorithm>

#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/parse/variables.hpp"
#include "xactsim/sql/plan/planner.hpp"
#include "xactsim/sql/value/functions.hpp"

namespace xactsim::pgsql {
namespace {

/// BETWEEN, CASE and a subquery's columns copy expressions, so nesting them would double the tree at each level.
void count_nodes(Context& context, const Node& node, std::size_t total) {
  constexpr std::size_t kMaxExpressionNodes = 2'000'000;
  context.expression_nodes = std::max(context.expression_nodes, total);
  if (total > kMaxExpressionNodes) {
    context.refuse(node, fmt::format("its expressions have over {} parts once written out; simplify or split it",
                                     kMaxExpressionNodes));
  }
}

Expr negation(Expr operand) { return compound(Op::kStrict, expr_list(std::move(operand)), logical_not); }

Expr apply_operator(std::string_view name, std::vector<Expr> operands) {
  const PureFunction function = find_operator(name, operands.size());
  Expr expr = compound(Op::kStrict, std::move(operands), function != nullptr ? function : unknown_result);
  expr.opaque = expr.opaque || function == nullptr;
  return expr;
}

/// (a, b) < (x, y) is a <= x AND (a < x OR b < y), whose first part an index can serve.
Expr compare_rows(const std::string& name, std::span<const Expr> left, std::span<const Expr> right) {
  if (left.size() == 1) {
    return apply_operator(name, {left[0], right[0]});
  }
  Expr rest = compare_rows(name, left.subspan(1), right.subspan(1));
  if (name == "=" || name == "<>") {
    return compound(name == "=" ? Op::kAnd : Op::kOr,
                    expr_list(apply_operator(name, {left[0], right[0]}), std::move(rest)));
  }
  const std::string strict = name.substr(0, 1);
  Expr either = compound(Op::kOr, expr_list(apply_operator(strict, {left[0], right[0]}), std::move(rest)));
  return compound(Op::kAnd, expr_list(apply_operator(strict + "=", {left[0], right[0]}), std::move(either)));
}

bool is_row(const Expr& expr) { return expr.function == make_row; }

Expr binary(const std::string& name, Expr left, Expr right) {
  constexpr std::size_t kMaxRowFields = 32;
  const std::size_t fields = left.arguments.size();
  if (is_row(left) && is_row(right) && fields > 0 && fields <= kMaxRowFields && fields == right.arguments.size() &&
      is_listed(name, "= <> < <= > >=")) {
    return compare_rows(name, left.arguments, right.arguments);
  }
  return apply_operator(name, expr_list(std::move(left), std::move(right)));
}

Expr quantifier(Op op, const std::string& name, Expr left, std::vector<Expr> members) {
  const PureFunction function = find_operator(name, 2);
  members.insert(members.begin(), std::move(left));
  Expr expr = compound(op, std::move(members), function != nullptr ? function : unknown_result);
  expr.opaque = expr.opaque || function == nullptr;
  return expr;
}

/// A list of rows becomes comparisons of their fields, which an index can serve.
Expr plan_in_list(const std::string& name, Expr left, std::vector<Expr> members) {
  if (!is_row(left)) {
    return quantifier(name == "=" ? Op::kAny : Op::kAll, name, std::move(left), std::move(members));
  }
  for (Expr& member : members) {
    std::vector<Expr> parts;
    add_conditions(binary(name, left, std::move(member)), parts);
    member = conjunction(std::move(parts));
  }
  return members.size() == 1 ? std::move(members[0]) : compound(name == "=" ? Op::kOr : Op::kAnd, std::move(members));
}

Expr plan_between(Context& context, const Node& node) {
  const Expr value = plan_expression(context, node["lexpr"]);
  std::vector<Expr> ends = plan_expressions(context, node["rexpr"]);
  const std::string& kind = node["kind"].text;
  if (kind.ends_with("_SYM")) {
    ends = {compound(Op::kLenient, ends, find_function("least")->function),
            compound(Op::kLenient, ends, find_function("greatest")->function)};
  }
  Expr within = conjunction(expr_list(binary(">=", value, ends[0]), binary("<=", value, ends[1])));
  return kind.starts_with("AEXPR_NOT") ? negation(std::move(within)) : within;
}

Expr plan_operator(Context& context, const Node& node) {
  const std::string& kind = node["kind"].text;
  const std::string& name = node["name"].last().text;
  ++context.size.operators;
  if (kind.find("BETWEEN") != std::string::npos) {
    ++context.size.operators;
    return plan_between(context, node);
  }
  if (!node["lexpr"]) {
    return apply_operator(name, expr_list(plan_expression(context, node["rexpr"])));
  }
  Expr left = plan_expression(context, node["lexpr"]);
  if (kind == "AEXPR_IN") {
    return plan_in_list(name, std::move(left), plan_expressions(context, node["rexpr"]));
  }
  Expr right = plan_expression(context, node["rexpr"]);
  if (kind == "AEXPR_OP_ANY" || kind == "AEXPR_OP_ALL") {
    std::vector<Expr> members = right.function == make_array
                                    ? std::move(right.arguments)
                                    : expr_list(compound(Op::kElements, expr_list(std::move(right))));
    return quantifier(kind == "AEXPR_OP_ANY" ? Op::kAny : Op::kAll, name, std::move(left), std::move(members));
  }
  if (kind == "AEXPR_NULLIF") {
    return compound(Op::kLenient, expr_list(std::move(left), std::move(right)), find_function("nullif")->function);
  }
  if (kind.ends_with("DISTINCT")) {
    Expr differs = compound(Op::kLenient, expr_list(std::move(left), std::move(right)), is_distinct);
    return kind == "AEXPR_DISTINCT" ? differs : negation(std::move(differs));
  }
  return binary(name, std::move(left), std::move(right));
}

Expr plan_constant(const Node& node) {
  if (node["isnull"]) {
    return {};
  }
  const std::string text = node.literal();
  if (node["boolval"]) {
    return constant(Datum::boolean(text == "true"));
  }
  if (node["ival"] || node["fval"]) {
    return constant(parse_number(text).value_or(Datum::unknown()));
  }
  return node["bsval"] ? unknown_expr() : plan_text(text);
}

Expr plan_parameter(Context& context, const Node& node) {
  const std::int64_t number = node["number"].number;
  context.has_parameters = true;
  if (number >= kFirstVariableParameter && context.program.is_variable(number - kFirstVariableParameter)) {
    return {.op = Op::kVariable, .slot = static_cast<Slot>(number - kFirstVariableParameter)};
  }
  if (number < 1 || static_cast<std::size_t>(number) > context.parameters.size()) {
    context.refuse(node, fmt::format("there is no parameter ${}; in a script, use \\set and :name", number));
  }
  return slot_expr(context.parameters[static_cast<std::size_t>(number) - 1]);
}

/// `a = 1 OR a = 2` is `a IN (1, 2)`, which an index can serve.
Expr plan_or(std::vector<Expr> operands) {
  const bool one_column = std::ranges::all_of(operands, [&](const Expr& operand) {
    return operand.op == Op::kStrict && operand.function == is_equal && operand.arguments[0].op == Op::kSlot &&
           operand.arguments[0].slot == operands[0].arguments[0].slot && !operand.waits;
  });
  if (!one_column) {
    return compound(Op::kOr, std::move(operands));
  }
  std::vector<Expr> members;
  members.reserve(operands.size());
  for (Expr& operand : operands) {
    members.push_back(std::move(operand.arguments[1]));
  }
  return quantifier(Op::kAny, "=", operands[0].arguments[0], std::move(members));
}

Expr plan_boolean(Context& context, const Node& node) {
  std::vector<Expr> operands = plan_expressions(context, node["args"]);
  const std::string& kind = node["boolop"].text;
  return kind == "NOT_EXPR"  ? negation(std::move(operands[0]))
         : kind == "OR_EXPR" ? plan_or(std::move(operands))
                             : conjunction(std::move(operands));
}

Expr plan_test(Context& context, const Node& node) {
  const std::string& kind = node[node.is("NullTest") ? "nulltesttype" : "booltesttype"].text;
  Expr value = plan_expression(context, node["arg"]);
  if (is_row(value) && !value.arguments.empty()) {
    value = compound(Op::kCoalesce, std::move(value.arguments));
  }
  const bool tests_null = kind.ends_with("NULL") || kind.ends_with("UNKNOWN");
  Expr sought = constant(tests_null ? Datum{} : Datum::boolean(kind.ends_with("TRUE")));
  Expr differs = compound(Op::kLenient, expr_list(std::move(value), std::move(sought)), is_distinct);
  return kind.starts_with("IS_NOT") ? differs : negation(std::move(differs));
}

Expr plan_case(Context& context, const Node& node) {
  const std::optional<Expr> subject = node["arg"] ? std::optional{plan_expression(context, node["arg"])} : std::nullopt;
  std::vector<Expr> parts;
  for (const Node& when : node["args"]) {
    Expr test = plan_expression(context, when["expr"]);
    count_nodes(context, node, context.expression_nodes + (subject ? subject->nodes : 0));
    parts.push_back(subject ? binary("=", *subject, std::move(test)) : std::move(test));
    parts.push_back(plan_expression(context, when["result"]));
  }
  parts.push_back(node["defresult"] ? plan_expression(context, node["defresult"]) : Expr{});
  return compound(Op::kCase, std::move(parts));
}

bool is_within_query(const Scope* scope) {
  return scope != nullptr && (scope->level != nullptr || is_within_query(scope->parent));
}

Expr plan_sublink(Context& context, const Node& node) {
  if (!is_within_query(context.scope)) {
    context.refuse(node, "cannot use a subquery in a default, a constraint, or an argument of EXECUTE or CALL");
  }
  const Slot first_slot = context.layout.slots;
  const std::size_t first_read = context.reads.size();
  Query& query = plan_query(context, node["subselect"]);
  // Listing the outer columns as arguments lets the join see what the subquery depends on.
  std::vector<Expr> dependencies;
  for (const Slot slot : outer_reads(context, first_slot, first_read)) {
    dependencies.push_back(slot_expr(slot));
  }
  const std::string& kind = node["subLinkType"].text;
  const bool quantified = kind == "ANY_SUBLINK" || kind == "ALL_SUBLINK";
  const Op op = quantified                 ? Op::kQueryRows
                : kind == "EXISTS_SUBLINK" ? Op::kExists
                : kind == "ARRAY_SUBLINK"  ? Op::kArrayQuery
                                           : Op::kScalarQuery;
  Expr expr = compound(op, std::move(dependencies));
  expr.query = &query;
  expr.slot = context.add_slots();
  expr.cursor = context.add_cursor();
  if (!quantified) {
    return expr;
  }
  const std::string name = node["operName"] ? node["operName"].last().text : "=";
  return quantifier(kind == "ANY_SUBLINK" ? Op::kAny : Op::kAll, name, plan_expression(context, node["testexpr"]),
                    expr_list(std::move(expr)));
}

Expr plan_cast(Context& context, const Node& node) {
  const TypeInfo type = context.program.schema.type_of(node["typeName"]);
  Expr value = plan_expression(context, node["arg"]);
  return cast_expr(std::move(value), type.value);
}

Expr plan_indirection(Context& context, const Node& node) {
  Expr value = plan_expression(context, node["arg"]);
  const Node& step = node["indirection"].at(0);
  if (node["indirection"].size() != 1 || !step.is("A_Indices") || step["is_slice"]) {
    value = compound(Op::kLenient, expr_list(std::move(value), unknown_expr()), unknown_result);
    return value;
  }
  return compound(Op::kStrict, expr_list(std::move(value), plan_expression(context, step["uidx"])), array_element);
}

Expr plan_by_type(Context& context, const Node& node) {
  using Planner = Expr (*)(Context&, const Node&);
  static constexpr std::array<std::pair<std::string_view, Planner>, 11> kPlanners{{
      {"ColumnRef", resolve_column},
      {"ParamRef", plan_parameter},
      {"A_Expr", plan_operator},
      {"BoolExpr", plan_boolean},
      {"NullTest", plan_test},
      {"BooleanTest", plan_test},
      {"CaseExpr", plan_case},
      {"SubLink", plan_sublink},
      {"TypeCast", plan_cast},
      {"FuncCall", plan_call},
      {"A_Indirection", plan_indirection},
  }};
  for (const auto& [type, planner] : kPlanners) {
    if (node.is(type)) {
      return planner(context, node);
    }
  }
  if (node.is("A_Const")) {
    return plan_constant(node);
  }
  if (node.is("CollateClause") || node.is("NamedArgExpr")) {
    return plan_expression(context, node["arg"]);
  }
  if (node.is("CoalesceExpr")) {
    return compound(Op::kCoalesce, plan_expressions(context, node["args"]));
  }
  if (node.is("MinMaxExpr")) {
    return compound(Op::kLenient, plan_expressions(context, node["args"]),
                    find_function(node["op"].text == "IS_LEAST" ? "least" : "greatest")->function);
  }
  if (node.is("RowExpr") || node.is("A_ArrayExpr")) {
    return compound(Op::kLenient, plan_expressions(context, node[node.is("RowExpr") ? "args" : "elements"]),
                    node.is("RowExpr") ? make_row : make_array);
  }
  if (node.is("GroupingSet")) {
    context.warn(node, "grouping sets are not modelled; assumed to make one group");
  }
  if (is_listed(node.type, "SQLValueFunction XmlExpr XmlSerialize GroupingFunc GroupingSet")) {
    return unknown_expr();
  }
  context.refuse(node, node.is("CurrentOfExpr")  ? "WHERE CURRENT OF is not modelled; name the row by its key"
                       : node.is("SetToDefault") ? "DEFAULT is not allowed in this context"
                                                 : fmt::format("this expression ({}) is not modelled", node.type));
}

}  // namespace

Expr plan_text(const std::string& text) {
  if (!has_marks(text)) {
    return constant(Datum::text(text));
  }
  std::vector<Expr> parts;
  for (const MarkedPiece& piece : split_at_marks(text)) {
    parts.push_back(constant(Datum::text(piece.text)));
    if (piece.slot) {
      parts.push_back({.op = Op::kVariable, .slot = static_cast<Slot>(*piece.slot)});
    }
  }
  return compound(Op::kLenient, std::move(parts), find_function("concat")->function);
}

Expr plan_in_scope(Context& context, Scope scope, const Node& node) {
  const ScopeGuard guard{context, scope, node};
  return plan_expression(context, node);
}

std::vector<Expr> plan_expressions(Context& context, const Node& list) {
  std::vector<Expr> exprs;
  exprs.reserve(list.size());
  for (const Node& item : list) {
    exprs.push_back(plan_expression(context, item));
  }
  return exprs;
}

Expr plan_expression(Context& context, const Node& node) {
  const std::size_t before = context.expression_nodes;
  Expr expr = plan_by_type(context, node);
  count_nodes(context, node, before + expr.nodes);
  return expr;
}

std::string column_name(const Node& target) {
  if (target["name"] && target.is("ResTarget")) {
    return target["name"].text;
  }
  const Node& value = target.is("ResTarget") ? target["val"] : target;
  if (value.is("ColumnRef") || value.is("FuncCall")) {
    return value[value.is("FuncCall") ? "funcname" : "fields"].last().text;
  }
  if (value.is("TypeCast")) {
    const std::string inner = column_name(value["arg"]);
    return inner == "?column?" ? value["typeName"]["names"].last().text : inner;
  }
  if (value.is("SubLink")) {
    return value["subLinkType"].text == "EXISTS_SUBLINK" ? "exists"
                                                         : column_name(value["subselect"]["targetList"].at(0));
  }
  if (value.is("MinMaxExpr")) {
    return value["op"].text == "IS_LEAST" ? "least" : "greatest";
  }
  return value.is("CoalesceExpr") ? "coalesce" : value.is("CaseExpr") ? "case" : "?column?";
}

}  // namespace xactsim::pgsql

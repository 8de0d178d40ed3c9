#include <fmt/core.h>

#include <algorithm>

#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/parse/variables.hpp"
#include "xactsim/sql/plan/planner.hpp"
#include "xactsim/sql/plan/typing.hpp"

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

Expr negation(Expr operand) {
  return apply_function(Op::kStrict, logical_not, ValueType::kBoolean, expr_list(std::move(operand)));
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

bool is_row(const Expr& expr) { return expr.op == Op::kRow; }

Expr binary(const std::string& name, Expr left, Expr right) {
  constexpr std::size_t kMaxRowFields = 32;
  const std::size_t fields = left.arguments.size();
  if (is_row(left) && is_row(right) && fields > 0 && fields <= kMaxRowFields && fields == right.arguments.size() &&
      is_listed(name, "= <> < <= > >=")) {
    return compare_rows(name, left.arguments, right.arguments);
  }
  return apply_operator(name, expr_list(std::move(left), std::move(right)));
}

/// The operator for ANY or ALL, whose members are cast as they would be beside its first operand.
Expr quantifier(Op op, const std::string& name, Expr left, std::vector<Expr> members) {
  const PureFunction function = find_operator(name, 2);
  if (is_listed(name, "= <> < <= > >=")) {
    for (Expr& member : members) {
      member = member.op == Op::kElements || member.op == Op::kQueryRows ? std::move(member)
                                                                         : typed_like(std::move(member), left.type);
    }
  }
  members.insert(members.begin(), std::move(left));
  Expr expr = compound(op, std::move(members), function != nullptr ? function : unknown_result);
  expr.opaque = expr.opaque || function == nullptr;
  return expr;
}

/// Listed one by one if they can be, as IN's are.
std::vector<Expr> members_of_array(Expr array, ValueType compared) {
  if (array.function == make_array &&
      std::ranges::none_of(array.arguments, [](const Expr& e) { return e.type.is_array; })) {
    return std::move(array.arguments);
  }
  if (array.type.is_text()) {
    return expr_list(unknown_expr());
  }
  array = compared.is(ValueType::kOther) ? std::move(array) : typed_like(std::move(array), compared.as_array());
  if (array.op != Op::kConstant || array.value.type() != Datum::Type::array) {
    return expr_list(compound(Op::kElements, expr_list(std::move(array))));
  }
  std::vector<Expr> members;
  for (const Datum& element : elements_of(array.value)) {
    members.push_back({.opaque = element.is_unknown(), .value = element, .type = array.type.element()});
  }
  return members;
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
    ends = {typed_like(ends[0], value.type), typed_like(ends[1], value.type)};
    ends = {apply_builtin(*find_function("least"), ends), apply_builtin(*find_function("greatest"), ends)};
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
    std::vector<Expr> items = plan_expressions(context, node["rexpr"]);
    context.size.further_list_items += static_cast<int>(items.size()) - 1;
    return plan_in_list(name, std::move(left), std::move(items));
  }
  Expr right = plan_expression(context, node["rexpr"]);
  if (kind == "AEXPR_OP_ANY" || kind == "AEXPR_OP_ALL") {
    std::vector<Expr> members = members_of_array(std::move(right), left.type);
    return quantifier(kind == "AEXPR_OP_ANY" ? Op::kAny : Op::kAll, name, std::move(left), std::move(members));
  }
  if (kind == "AEXPR_NULLIF" || kind.ends_with("DISTINCT")) {
    left = typed_like(std::move(left), right.type);
    right = typed_like(std::move(right), left.type);
    if (kind == "AEXPR_NULLIF") {
      return apply_builtin(*find_function("nullif"), expr_list(std::move(left), std::move(right)));
    }
    Expr differs = compound(Op::kLenient, expr_list(std::move(left), std::move(right)), is_distinct);
    return kind == "AEXPR_DISTINCT" ? differs : negation(std::move(differs));
  }
  return binary(name, std::move(left), std::move(right));
}

Expr plan_constant(const Context& context, const Node& node) {
  if (node["isnull"]) {
    return {};
  }
  const std::string text = node.literal();
  if (node["boolval"]) {
    return {.value = Datum::boolean(text == "true"), .type = ValueType::kBoolean};
  }
  if (node["ival"] || node["fval"]) {
    Datum number = parse_number(text).value_or(Datum::unknown());
    // The formulas of initial rows may be made to give more rows than an int can count.
    const bool is_int = number.as_integer() == static_cast<std::int32_t>(number.as_integer()) && !context.row_number;
    const ValueType type = !number.is_integer() ? ValueType::kNumeric
                           : is_int             ? ValueType::kInteger
                                                : ValueType::kBigint;
    return {.value = std::move(number), .type = type};
  }
  return node["bsval"] ? unknown_expr() : plan_text(text);
}

Expr plan_parameter(Context& context, const Node& node) {
  const std::int64_t number = node["number"].number;
  context.has_parameters = true;
  if (number >= kFirstVariableParameter && context.program.is_variable(number - kFirstVariableParameter)) {
    ++context.size.parameters;
    return {.op = Op::kVariable, .slot = static_cast<Slot>(number - kFirstVariableParameter)};
  }
  if (number < 1 || static_cast<std::size_t>(number) > context.parameters.size()) {
    context.refuse(node, fmt::format("there is no parameter ${}; in a script, use \\set and :name", number));
  }
  const Slot slot = context.parameters[static_cast<std::size_t>(number) - 1];
  const auto named = std::ranges::find(context.variables, slot, [](const Variable& v) { return v.target.slot; });
  return typed_slot(slot, named != context.variables.end() && !named->is_record ? named->target.type : ValueType{});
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
  if (kind.ends_with("NULL") || kind.ends_with("UNKNOWN")) {
    return compound(Op::kLenient, expr_list(std::move(value)),
                    kind.starts_with("IS_NOT") ? is_not_null_value : is_null_value);
  }
  Expr sought = constant(Datum::boolean(kind.ends_with("TRUE")));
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
  std::vector<Expr*> results{&parts.back()};
  for (std::size_t i = 1; i < parts.size(); i += 2) {
    results.push_back(&parts[i]);
  }
  const ValueType type = common_type({results.data(), results.size()});
  for (Expr* result : results) {
    *result = cast_expr(std::move(*result), type);
  }
  return apply_function(Op::kCase, nullptr, type, std::move(parts));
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
  query.is_in_exists = op == Op::kExists;
  // A real planner makes a semi-join of these.
  context.size.joins += kind == "ANY_SUBLINK" || (query.is_in_exists && query.correlated) ? 1 : 0;
  Expr expr = compound(op, std::move(dependencies));
  expr.query = &query;
  expr.slot = context.add_slots();
  expr.cursor = context.add_cursor();
  if (!quantified) {
    const ValueType column = query.types.size() == 1 ? query.types[0] : ValueType{};
    expr.type = op == Op::kExists ? ValueType::kBoolean : op == Op::kArrayQuery ? column.as_array() : column;
    return expr;
  }
  const std::string name = node["operName"] ? node["operName"].last().text : "=";
  return quantifier(kind == "ANY_SUBLINK" ? Op::kAny : Op::kAll, name, plan_expression(context, node["testexpr"]),
                    expr_list(std::move(expr)));
}

Datum domain_violation(Arguments /*none*/) { raise_error("23514", "value violates a check constraint of its domain"); }

Expr within_domain(Context& context, const NamedType& domain, Expr value) {
  std::vector<Expr> parts;
  for (const Node& constraint : domain.constraints) {
    if (constraint["contype"].text == "CONSTR_CHECK" && !value.waits && !value.opaque) {
      const Scope scope{.entries = {{.columns = {{"value", value}}}}};
      parts.push_back(negation(plan_in_scope(context, scope, constraint["raw_expr"])));
      parts.push_back(compound(Op::kLenient, {}, domain_violation));
    }
  }
  if (parts.empty()) {
    return value;
  }
  const ValueType type = value.type;
  parts.push_back(std::move(value));
  return apply_function(Op::kCase, nullptr, type, std::move(parts));
}

Expr plan_cast(Context& context, const Node& node) {
  const ValueType type = context.program.schema.type_of(node["typeName"]).value;
  const bool is_now = type.is_between(ValueType::kDate, ValueType::kTime) && lower_case(node["arg"].literal()) == "now";
  Expr value = cast_expr(is_now ? plan_clock(context) : plan_expression(context, node["arg"]), type, true);
  const NamedType* domain = context.program.schema.find_type(name_of(node["typeName"]["names"]));
  return domain != nullptr && !node["typeName"]["arrayBounds"] ? within_domain(context, *domain, std::move(value))
                                                               : value;
}

/// CURRENT_DATE and its like.
Expr plan_value_function(Context& context, const Node& node) {
  const std::string& name = node["op"].text;
  ValueType type = name == "SVFOP_CURRENT_DATE"                  ? ValueType::kDate
                   : name.starts_with("SVFOP_CURRENT_TIMESTAMP") ? ValueType::kTimestamptz
                   : name.starts_with("SVFOP_LOCALTIMESTAMP")    ? ValueType::kTimestamp
                   : name.starts_with("SVFOP_LOCALTIME")         ? ValueType::kTime
                                                                 : ValueType::kOther;
  type.scale = name.ends_with("_N") ? static_cast<std::int16_t>(node["typmod"].number) : type.scale;
  return type.is(ValueType::kOther) ? context.missing_value() : cast_expr(plan_clock(context), type);
}

Expr plan_row(Context& context, const Node& node) {
  std::vector<NamedValue> fields;
  for (const Node& argument : node["args"]) {
    if (argument["fields"].last().is("A_Star") && context.scope != nullptr) {
      std::ranges::move(expand_star(context, argument), std::back_inserter(fields));
    } else {
      fields.push_back({"", plan_expression(context, argument)});
    }
  }
  for (std::size_t i = 0; i < fields.size(); ++i) {
    fields[i].name = fmt::format("f{}", i + 1);
  }
  return row_expr(context, std::move(fields));
}

Expr plan_coalesce(Context& context, const Node& node) {
  std::vector<Expr> arguments = plan_expressions(context, node["args"]);
  const ValueType type = unify(arguments);
  return apply_function(Op::kCoalesce, nullptr, type, std::move(arguments));
}

Expr plan_by_type(Context& context, const Node& node) {
  using Planner = Expr (*)(Context&, const Node&);
  static constexpr std::array<std::pair<std::string_view, Planner>, 14> kPlanners{{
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
      {"SQLValueFunction", plan_value_function},
      {"RowExpr", plan_row},
      {"CoalesceExpr", plan_coalesce},
  }};
  for (const auto& [type, planner] : kPlanners) {
    if (node.is(type)) {
      return planner(context, node);
    }
  }
  if (node.is("A_Const")) {
    return plan_constant(context, node);
  }
  if (node.is("CollateClause") && !is_listed(node["collname"].last().text, "C POSIX default ucs_basic")) {
    context.approximate(node, "collations are not modelled; text sorts by its bytes");
  }
  if (node.is("CollateClause") || node.is("NamedArgExpr")) {
    return plan_expression(context, node["arg"]);
  }
  if (node.is("MinMaxExpr")) {
    return apply_builtin(*find_function(node["op"].text == "IS_LEAST" ? "least" : "greatest"),
                         plan_expressions(context, node["args"]));
  }
  if (node.is("A_ArrayExpr")) {
    return array_expr(plan_expressions(context, node["elements"]));
  }
  if (node.is("GroupingSet")) {
    context.approximate(node, "grouping sets are not modelled; assumed to make one group");
  }
  if (is_listed(node.type, "XmlExpr XmlSerialize GroupingFunc GroupingSet")) {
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
  return compound(Op::kLenient, std::move(parts), concat_texts);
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
  if (value.is("A_Indirection")) {
    return value["indirection"].last().is("String") ? value["indirection"].last().text : column_name(value["arg"]);
  }
  if (value.is("SQLValueFunction")) {
    const std::string name = lower_case(value["op"].text.substr(std::string_view{"SVFOP_"}.size()));
    return name.ends_with("_n") ? name.substr(0, name.size() - 2) : name;
  }
  if (value.is("A_ArrayExpr") || value.is("RowExpr")) {
    return value.is("RowExpr") ? "row" : "array";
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

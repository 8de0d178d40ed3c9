#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/plan/generic_plan.hpp"
#include "xactsim/sql/plan/planner.hpp"
#include "xactsim/sql/routine/exposures.hpp"
#include "xactsim/sql/routine/routines.hpp"
#include "xactsim/sql/value/datetime.hpp"

namespace xactsim::pgsql {
namespace {

using Body = decltype(Statement::body);

/// The options of BEGIN and SET TRANSACTION are settings by another name.
void add_transaction_modes(const Node& options, const std::string& prefix, SetStatement& set) {
  for (const Node& option : options) {
    set.settings.emplace_back(prefix + option["defname"].text, constant(Datum::text(option["arg"].literal())));
  }
}

TransactionStatement plan_transaction(Context& context, const Node& node) {
  using enum TransactionStatement::Kind;
  const std::string kind = node["kind"].text.substr(std::string_view{"TRANS_STMT_"}.size());
  if (kind.find("PREPARE") != std::string::npos) {
    context.refuse(node, "two-phase commit is not modelled; use COMMIT");
  }
  context.effects.holds_state = true;
  TransactionStatement statement{.kind = kind == "COMMIT"        ? kCommit
                                         : kind == "ROLLBACK"    ? kRollback
                                         : kind == "SAVEPOINT"   ? kSavepoint
                                         : kind == "RELEASE"     ? kRelease
                                         : kind == "ROLLBACK_TO" ? kRollbackTo
                                                                 : kBegin,
                                 .chain = node["chain"].present,
                                 .savepoint = plan_text(node["savepoint_name"].text)};
  add_transaction_modes(node["options"], "", statement.modes);
  context.effects.exposure.add(exposure_of(statement.modes));
  return statement;
}

SetStatement plan_set(Context& context, const Node& node) {
  static constexpr std::string_view kModelled =
      "all transaction_isolation transaction_read_only default_transaction_isolation default_transaction_read_only "
      "synchronous_commit statement_timeout lock_timeout idle_in_transaction_session_timeout "
      "transaction_timeout deadlock_timeout plan_cache_mode transaction_deferrable default_transaction_deferrable";
  static constexpr std::string_view kIrrelevant =
      "application_name bytea_output client_encoding client_min_messages datestyle extra_float_digits intervalstyle "
      "enable_seqscan role search_path session_authorization standard_conforming_strings timezone";
  const std::string name = node["kind"].text == "VAR_RESET_ALL" ? "all" : lower_case(node["name"].text);
  SetStatement set{.local = node["is_local"].present, .is_transaction = name == "transaction"};
  context.effects.holds_state = true;
  note_setting(context, node, name, node["args"].at(0).literal());
  if (name == "transaction" || name == "session characteristics") {
    add_transaction_modes(node["args"], name == "transaction" ? "" : "default_", set);
  } else if (is_listed(name, kModelled) || name.find('.') != std::string::npos) {
    set.settings.emplace_back(name, node["args"] ? plan_expression(context, node["args"].at(0)) : Expr{});
  } else if (!is_listed(name, kIrrelevant)) {
    context.warn(node, fmt::format("SET {} has no effect in the model", name));
  }
  context.effects.exposure.add(exposure_of(set));
  return set;
}

QueryStatement plan_execute(Context& context, const Node& node) {
  const std::string& name = node["name"].text;
  const auto found = context.program.prepared.find(name);
  if (found == context.program.prepared.end()) {
    context.refuse(node,
                   fmt::format("prepared statement \"{}\" does not exist; PREPARE it earlier in the script", name));
  }
  const Definition& prepared = found->second;
  std::vector<Assignment> parameters;
  std::vector<Slot> slots;
  for (const Node& argument : node["params"]) {
    const ValueType type = context.program.schema.type_of(prepared.node["argtypes"].at(slots.size())).value;
    slots.push_back(context.add_slots());
    parameters.push_back({slots.back(), cast_expr(plan_expression(context, argument), type)});
  }
  std::swap(slots, context.parameters);
  const std::string file = std::exchange(context.file, prepared.file);
  context.hint.rows = context.hint.rows ? context.hint.rows : found->second.hint.rows;
  context.hint.cpu_us = context.hint.cpu_us ? context.hint.cpu_us : found->second.hint.cpu_us;
  context.program.may_approximate |= found->second.hint.approximates;
  QueryStatement statement = plan_query_statement(context, prepared.node["query"]);
  context.file = file;
  std::swap(slots, context.parameters);
  statement.prepared_name = name;
  statement.parameters = std::move(parameters);
  return statement;
}

CallStatement call_of(Context& context, const Routine& routine, std::vector<Expr> arguments) {
  Expr call = compound(Op::kCall, std::move(arguments));
  call.routine = &routine;
  context.effects.add(routine.effects);
  return {std::move(call)};
}

CallStatement plan_procedure_call(Context& context, const Node& call) {
  const Function* procedure = context.program.schema.find_function(call);
  const Routine* routine =
      procedure != nullptr && procedure->node["is_procedure"] ? routine_for(context.program, *procedure) : nullptr;
  if (routine == nullptr) {
    context.refuse(call, fmt::format("the schema has no SQL or PL/pgSQL procedure {}()", call["funcname"].last().text));
  }
  return call_of(context, *routine, plan_arguments(context, *procedure, call));
}

std::optional<SessionStatement> plan_session_statement(Context& context, const Node& node) {
  using enum SessionStatement::Kind;
  if (node.is("PrepareStmt")) {
    context.program.prepared[node["name"].text] = {{.file = context.file, .node = node}, context.hint};
    context.hint = {};
    context.effects.holds_state = true;
    return SessionStatement{kPrepare, node["name"].text};
  }
  if (node.is("DeallocateStmt") || node.is("DiscardStmt")) {
    const std::string& target = node["target"].text;
    return SessionStatement{target.empty()            ? kDeallocate
                            : target == "DISCARD_ALL" ? kDiscard
                                                      : kNothing,
                            node["name"].text};
  }
  if (node.is("ConstraintsSetStmt")) {
    SessionStatement statement{node["deferred"] ? kDeferred : kImmediate};
    for (const Node& constraint : node["constraints"]) {
      statement.constraints.push_back(constraint["relname"].text);
    }
    return statement;
  }
  if (node.is("NotifyStmt")) {
    context.effects.writes = true;
    return SessionStatement{kNotify};
  }
  if (is_listed(node.type, "ListenStmt UnlistenStmt CheckPointStmt ExplainStmt")) {
    context.warn(node, "this statement has no effect in the model");
    return SessionStatement{};
  }
  if (node.is("VariableShowStmt")) {
    return SessionStatement{kShow};
  }
  return std::nullopt;
}

Body plan_cursor_statement(Context& context, const Node& node) {
  using enum CursorStatement::Kind;
  constexpr int kWithHold = 0x20;
  const std::string& name = node["portalname"].text;
  CursorStatement statement{.name = plan_text(name)};
  auto& declared = context.program.cursor_columns;
  if (node.is("DeclareCursorStmt")) {
    QueryStatement query = plan_query_statement(context, node["query"]);
    declared[name] = query.query->names;
    statement.query = &context.parts.statements.emplace_back(Statement{context.at(node), {}, std::move(query)});
    statement.is_held = (node["options"].number & kWithHold) != 0;
    context.effects.holds_state = true;
    return statement;
  }
  statement.kind = node.is("ClosePortalStmt") ? kClose : node["ismove"] ? kMove : kFetch;
  statement.count = node["howMany"].number;
  const bool goes_forward =
      statement.kind == kClose || (node["direction"].text == "FETCH_FORWARD" && statement.count > 0);
  if (!goes_forward || (!name.empty() && !declared.contains(name))) {
    context.approximate(node,
                        "a cursor is modelled only going forward, and after a DECLARE of its name; this does nothing");
    return SessionStatement{};
  }
  if (statement.kind == kFetch) {
    statement.columns = declared[name];
  }
  return statement;
}

/// "AlterTableSpaceOptionsStmt" as "ALTER TABLE SPACE OPTIONS".
std::string spelled_out(const std::string& type) {
  std::string words;
  for (const char c : type.substr(0, type.rfind("Stmt"))) {
    words.append(c <= 'Z' && !words.empty() ? " " : "").push_back(c <= 'Z' ? c : static_cast<char>(c - 'a' + 'A'));
  }
  return words;
}

std::string tag_of(const Node& query) {
  const std::string& strength = query["lockingClause"].at(0)["strength"].text;
  return spelled_out(query.type) + (strength.empty()                ? ""
                                    : strength == "LCS_FORKEYSHARE" ? " FOR KEY SHARE"
                                    : strength == "LCS_FORSHARE"    ? " FOR SHARE"
                                    : strength == "LCS_FORUPDATE"   ? " FOR UPDATE"
                                                                    : " FOR NO KEY UPDATE");
}

Body plan_body(Context& context, const Node& node) {
  if (std::optional<TableStatement> statement = plan_table_statement(context, node)) {
    context.effects.exposure.add(exposure_of(*statement));
    return std::move(*statement);
  }
  if (is_listed(node.type, "SelectStmt InsertStmt UpdateStmt DeleteStmt MergeStmt")) {
    return plan_query_statement(context, node);
  }
  if (node.is("ExplainStmt") && node["options"].has_option("analyze")) {
    return plan_body(context, node["query"]);
  }
  if (is_listed(node.type, "DeclareCursorStmt FetchStmt ClosePortalStmt")) {
    return plan_cursor_statement(context, node);
  }
  if (node.is("ExecuteStmt")) {
    return plan_execute(context, node);
  }
  if (node.is("TransactionStmt")) {
    return plan_transaction(context, node);
  }
  if (node.is("VariableSetStmt")) {
    return plan_set(context, node);
  }
  if (node.is("DoStmt")) {
    return call_of(context, plan_do_block(context, node), {});
  }
  if (node.is("CallStmt")) {
    return plan_procedure_call(context, node["funccall"]);
  }
  if (std::optional<SessionStatement> statement = plan_session_statement(context, node)) {
    return std::move(*statement);
  }
  context.refuse(node,
                 fmt::format("{} is not modelled in a script; docs/coverage.md lists what is", spelled_out(node.type)));
}

}  // namespace

QueryStatement plan_query_statement(Context& context, const Node& node) {
  context.tables.clear();
  context.views.clear();
  context.size = {};
  context.has_parameters = false;
  context.first_statement_slot = context.layout.slots;
  const std::size_t earlier_queries = context.parts.queries.size();
  Exposure exposure = std::exchange(context.effects.exposure, {});
  const auto earlier_claims = std::ssize(exposure.claims);
  QueryStatement statement{.query = &plan_query(context, node),
                           .size = context.size,
                           .tag = tag_of(node),
                           .views = context.views,
                           .has_parameters = context.has_parameters,
                           .is_one_shot = context.is_one_shot,
                           .sees_new_rows = context.sees_new_rows};
  const std::list<Query>& queries = context.parts.queries;
  for (auto query = std::prev(queries.end(), static_cast<std::ptrdiff_t>(queries.size() - earlier_queries));
       query != queries.end(); ++query) {
    exposure.add(exposure_of(*query));
    for (const Source& source : query->from) {
      if (source.table != nullptr && !source.table->private_name) {
        statement.scans.push_back(&source);
      }
      statement.prefers_custom_plan |= prefers_custom_plan(context, *query, source);
    }
  }
  // A subquery that skips locked rows picks those that the statement then writes. Its triggers come last.
  std::stable_partition(exposure.claims.begin() + std::min(earlier_claims, std::ssize(exposure.claims)),
                        exposure.claims.end(), [](const Claim& claim) { return claim.kind == Claim::Kind::skipping; });
  exposure.add(context.effects.exposure);
  context.effects.exposure = std::move(exposure);
  // One lock a table, in the strongest mode asked for.
  for (const TableUse& use : context.tables) {
    const auto known = std::ranges::find(statement.tables, use.table, &TableUse::table);
    if (known == statement.tables.end()) {
      statement.tables.push_back(use);
    } else {
      known->mode = std::max(known->mode, use.mode);
    }
  }
  return statement;
}

const Statement& plan_statement(Context& context, const ParsedStatement& parsed) {
  context.hint = parsed.hint;
  Program& program = context.program;
  const Override<bool> hinted{program.may_approximate, program.may_approximate || parsed.hint.approximates};
  Body body = plan_body(context, parsed.node);
  if (program.may_approximate) {
    program.approximated.emplace(context.file, parsed.node.line);
  }
  if (context.hint.rows) {
    context.warn(parsed.node, "the hint's rows= is not used, as this statement scans no table");
  }
  const sim::Duration extra_cpu = sim::from_seconds(std::exchange(context.hint, {}).cpu_us.value_or(0) * 1e-6);
  return context.parts.statements.emplace_back(Statement{context.at(parsed.node), extra_cpu, std::move(body)});
}

std::vector<std::string> result_columns(const Statement& statement) {
  if (const auto* query = std::get_if<QueryStatement>(&statement.body)) {
    return query->query->names;
  }
  if (const auto* cursor = std::get_if<CursorStatement>(&statement.body)) {
    return cursor->columns;
  }
  const auto* call = std::get_if<CallStatement>(&statement.body);
  return call != nullptr ? call->call.routine->columns : std::vector<std::string>{};
}

}  // namespace xactsim::pgsql

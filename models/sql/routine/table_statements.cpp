#include <fmt/core.h>

#include <algorithm>

#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/plan/planner.hpp"
#include "xactsim/sql/routine/routines.hpp"
#include "xactsim/sql/schema/definitions.hpp"

namespace xactsim::pgsql {
namespace {

using postgres::LockMode;
using TableVerb = TableStatement::Kind;

Node as_field(Node node, std::string field) {
  node.field = std::move(field);
  return node;
}

/// Makes the table known to later statements. One of the same name and columns is the same table.
const Table& table_created_by(Context& context, const Node& create) {
  Program& program = context.program;
  const QualifiedName name = name_of(create["relation"]);
  const bool is_temporary = create["relation"]["relpersistence"].text == "t" || name.schema == "pg_temp";
  const bool is_private = is_temporary || has_marks(name.name) || program.sessions > 0;
  if (!is_temporary) {
    context.warn(create, is_private ? "this table is treated as a temporary one"
                                    : "this table is taken to exist from the start, empty");
  }
  const Table* known = program.schema.find_table(name);
  const auto same_columns = [&] {
    return std::ranges::all_of(create["tableElts"], [&](const Node& element) {
      return !element.is("ColumnDef") || known->find_column(element["colname"].text);
    });
  };
  if (known != nullptr && (is_private ? known->private_name && same_columns() : !known->private_name)) {
    return *known;
  }
  Table& table = define_table(program, context.file, create, is_private ? "pg_temp" : name.schema);
  if (is_private) {
    table.private_name = plan_text(name.name);
  }
  program.publish(table);
  return table;
}

TableStatement plan_create(Context& context, const Node& create) {
  return {.kind = TableVerb::kCreate,
          .tolerant = create["if_not_exists"].present,
          .on_commit_drop = create["oncommit"].text == "ONCOMMIT_DROP",
          .on_commit_delete = create["oncommit"].text == "ONCOMMIT_DELETE_ROWS",
          .tables = {{&table_created_by(context, create), LockMode::access_exclusive}}};
}

/// CREATE TABLE AS and SELECT INTO are a CREATE TABLE and an INSERT.
TableStatement plan_create_as(Context& context, const Node& node, const Node& into, Node select) {
  std::erase_if(select.children, [](const Node& clause) { return clause.field == "intoClause"; });
  if (!select.is("SelectStmt")) {
    context.refuse(node, "CREATE TABLE AS is modelled only with a SELECT");
  }
  const Node create = table_from_query(into, plan_query_statement(context, select).query->names);
  TableStatement statement = plan_create(context, create);
  statement.tolerant = node["if_not_exists"].present;
  if (!into["skipData"]) {
    const Node insert{.type = "InsertStmt",
                      .children = {create["relation"], as_field(std::move(select), "selectStmt")},
                      .line = node.line};
    statement.fill = plan_query_statement(context, insert);
  }
  return statement;
}

TableStatement plan_drop(Context& context, const Node& node) {
  TableStatement statement{.kind = TableVerb::kDrop, .tolerant = node["missing_ok"].present};
  for (const Node& names : node["objects"]) {
    const QualifiedName name = name_of(names);
    const Table* table = context.program.schema.find_table(name);
    if (table == nullptr && !statement.tolerant && !has_marks(name.name)) {
      context.refuse(node, fmt::format("table \"{}\" does not exist", name.name));
    }
    if (table == nullptr || table->private_name) {
      // It may well be created further on, so only the running session can tell.
      statement.private_names.push_back(plan_text(name.name));
    } else {
      context.warn(node, fmt::format("dropping {} is modelled as emptying it", name.name));
      statement.tables.push_back({table, LockMode::access_exclusive});
    }
  }
  return statement;
}

TableStatement on_tables(Context& context, TableVerb kind, const Node& list, LockMode mode) {
  TableStatement statement{.kind = kind};
  for (const Node& item : list) {
    statement.tables.push_back({&table_named(context, item["relation"] ? item["relation"] : item), mode});
  }
  return statement;
}

TableStatement plan_vacuum(Context& context, const Node& node) {
  const LockMode mode =
      node["options"].has_option("full") ? LockMode::access_exclusive : LockMode::share_update_exclusive;
  TableStatement statement =
      on_tables(context, node["is_vacuumcmd"] ? TableVerb::kVacuum : TableVerb::kAnalyze, node["rels"], mode);
  statement.analyzes = !node["is_vacuumcmd"] || node["options"].has_option("analyze");
  for (const Table& table : context.program.schema.tables) {
    if (!node["rels"] && !table.dropped && !table.private_name) {
      statement.tables.push_back({&table, mode});
    }
  }
  return statement;
}

TableStatement plan_alter(Context& context, const Node& node) {
  TableStatement statement{.kind = TableVerb::kAlter};
  if (node.is("CreateFunctionStmt")) {
    define_function(context.program, context.file, node);
    return statement;
  }
  context.warn(node, "this DDL takes its lock and an xid, but changes nothing in the model");
  if (node["relation"] && context.program.schema.find_view(name_of(node["relation"])) == nullptr) {
    const LockMode mode = node["concurrent"]     ? LockMode::share_update_exclusive
                          : node.is("IndexStmt") ? LockMode::share
                                                 : LockMode::access_exclusive;
    statement.tables.push_back({&table_named(context, node["relation"]), mode});
  }
  return statement;
}

std::optional<TableStatement> plan_by_type(Context& context, const Node& node) {
  if (node.is("CreateStmt")) {
    return plan_create(context, node);
  }
  if (node.is("CreateTableAsStmt") && node["objtype"].text == "OBJECT_TABLE") {
    return plan_create_as(context, node, node["into"], node["query"]);
  }
  if (node["intoClause"]) {
    return plan_create_as(context, node, node["intoClause"], node);
  }
  if (node.is("DropStmt") && node["removeType"].text == "OBJECT_TABLE") {
    return plan_drop(context, node);
  }
  if (node.is("TruncateStmt")) {
    return on_tables(context, TableVerb::kTruncate, node["relations"], LockMode::access_exclusive);
  }
  if (node.is("LockStmt")) {
    TableStatement statement =
        on_tables(context, TableVerb::kLock, node["relations"], static_cast<LockMode>(node["mode"].number - 1));
    statement.nowait = node["nowait"].present;
    return statement;
  }
  if (node.is("VacuumStmt")) {
    return plan_vacuum(context, node);
  }
  if (is_listed(node.type, "AlterTableStmt IndexStmt CreateFunctionStmt") ||
      (node.is("DropStmt") && node["removeType"].text == "OBJECT_INDEX")) {
    return plan_alter(context, node);
  }
  return std::nullopt;
}

}  // namespace

std::optional<TableStatement> plan_table_statement(Context& context, const Node& node) {
  std::optional<TableStatement> statement = plan_by_type(context, node);
  context.effects.add({.writes = statement.has_value(), .holds_state = statement.has_value()});
  return statement;
}

}  // namespace xactsim::pgsql

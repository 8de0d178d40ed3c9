#include "xactsim/app/import/scripts/table_use.hpp"

#include <fmt/format.h>
#include <pg_query.h>

#include <algorithm>
#include <functional>

#include "xactsim/app/import/scripts/schema_facts.hpp"
#include "xactsim/app/text/json.hpp"

namespace xactsim::app::logs {
namespace {

constexpr std::int64_t kRowsOfUnsearchedTable = 1000;
constexpr std::size_t kMostOperators = 5000;  // A far longer chain of them overflows the parser's stack.

/// Null if the text does not parse. libpg_query reads a DO block's body only through its PL/pgSQL parser.
Json syntax_tree(const std::string& sql, bool plpgsql) {
  std::string text = "null";
  if (plpgsql) {
    const PgQueryPlpgsqlParseResult result = pg_query_parse_plpgsql(sql.c_str());
    text = result.error == nullptr ? result.plpgsql_funcs : text;
    pg_query_free_plpgsql_parse_result(result);
  } else {
    const PgQueryParseResult result = pg_query_parse(sql.c_str());
    text = result.error == nullptr ? result.parse_tree : text;
    pg_query_free_parse_result(result);
  }
  try {
    return Json::parse(text, "");
  } catch (const sim::InputError&) {
    return {};
  }
}

/// Calls `visit` for each member called `key`, at any depth.
void each_member(const Json& node, std::string_view key, const std::function<void(const Json&)>& visit) {
  if (node.is_array()) {
    for (const Json& item : node.items()) {
      each_member(item, key, visit);
    }
  } else if (node.is_object()) {
    for (const Json::Member& member : node.members()) {
      if (member.key == key) {
        visit(member.value);
      }
      each_member(member.value, key, visit);
    }
  }
}

std::string type_for(LoggedValue::Kind kind) {
  using enum LoggedValue::Kind;
  return kind <= kInteger     ? "bigint"
         : kind == kReal      ? "numeric"
         : kind == kBoolean   ? "boolean"
         : kind == kTimestamp ? "timestamptz"
                              : "text";
}

/// Reads one statement's tree. A column that names no table is taken to be the first table's.
class StatementWalk {
 public:
  StatementWalk(const Pattern& pattern, std::vector<SlotUse>& slots, std::map<std::string, TableUse>& tables,
                std::set<std::string> not_tables, const std::set<std::string>& variables)
      : pattern_{pattern}, slots_{slots}, tables_{tables}, not_tables_{std::move(not_tables)}, variables_{variables} {}

  void run(const Json& tree) {
    each_member(tree, "ctename", [&](const Json& name) { not_tables_.insert(name.text()); });
    for (const char* key : {"relation", "RangeVar"}) {
      each_member(tree, key, [&](const Json& range) { add_table(range); });
    }
    each_member(tree, "ColumnRef", [&](const Json& reference) { column_of(reference); });
    each_member(tree, "A_Expr", [&](const Json& expression) { add_comparison(expression); });
    each_member(tree, "whereClause", [&](const Json& condition) { add_flag(condition); });
    each_member(tree, "BoolExpr", [&](const Json& expression) {
      std::ranges::for_each(expression["args"].items(), [&](const Json& condition) { add_flag(condition); });
    });
    each_member(tree, "UpdateStmt",
                [&](const Json& update) { add_assignments(update["relation"], update["targetList"]); });
    each_member(tree, "InsertStmt", [&](const Json& insert) { add_insert(insert); });
  }

 private:
  struct Column {
    std::string table;
    std::string name;
  };

  void add_table(const Json& range) {
    const std::string name = range["relname"].text();
    if (range["relname"].is_string() && !not_tables_.contains(name)) {
      tables_.try_emplace(name);
      aliases_.try_emplace("", name);
      aliases_[name] = name;
      if (const Json& alias = range.at_path("alias.aliasname"); alias.is_string()) {
        aliases_[alias.text()] = name;
      }
    }
  }

  std::optional<Column> use_column(const std::string& qualifier, const Json& name) {
    const auto table = aliases_.find(qualifier == "excluded" ? "" : qualifier);
    if (table == aliases_.end() || !name.is_string() || (qualifier.empty() && variables_.contains(name.text()))) {
      return std::nullopt;
    }
    tables_[table->second].columns.try_emplace(name.text());
    return Column{table->second, name.text()};
  }

  std::optional<Column> column_of(const Json& reference) {
    const Json::Array& fields = reference["fields"].items();
    if (fields.empty()) {
      return std::nullopt;
    }
    const std::string qualifier = fields.size() > 1 ? fields[fields.size() - 2].at_path("String.sval").text() : "";
    return use_column(qualifier, fields.back().at_path("String.sval"));
  }

  void note(const std::optional<Column>& column, const Json& value, SlotUse::Role role) {
    if (!column) {
      return;
    }
    ColumnUse& use = tables_[column->table].columns[column->name];
    if (!value["SQLValueFunction"].is_null() || value.at_path("FuncCall.funcname.0.String.sval") == Json{"now"}) {
      use.type = "timestamptz";
    } else if (!value.at_path("A_Const.boolval").is_null()) {
      use.type = "boolean";
    }
    if (role == SlotUse::Role::kCompared && !value["ColumnRef"].is_null()) {
      use.highest_key = std::max(use.highest_key, kRowsOfUnsearchedTable);
    }
    each_member(value["SubLink"].is_null() ? value : Json{}, "ParamRef", [&](const Json& parameter) {
      const auto slot =
          static_cast<std::size_t>(parameter["number"].is_number() ? parameter["number"].as_integer() - 1 : -1);
      if (slot >= slots_.size()) {
        return;
      }
      slots_[slot] = {role, column->table, column->name};
      const ValueSample& sample = pattern_.slots[slot];
      if (role == SlotUse::Role::kCompared && sample.can_be_key()) {
        use.highest_key = std::max(use.highest_key, sample.distribution().high);
      }
      use.is_sought = use.is_sought || role == SlotUse::Role::kCompared;
      use.is_inserted = use.is_inserted || role == SlotUse::Role::kInserted;
      if (sample.kind() > LoggedValue::Kind::kInteger && !use.type.starts_with("boolean")) {
        use.type = type_for(sample.kind());
      }
    });
  }

  void add_flag(const Json& condition) {
    if (const std::optional<Column> column = column_of(condition["ColumnRef"])) {
      tables_[column->table].columns[column->name].type = "boolean DEFAULT false";
    }
  }

  void add_comparison(const Json& expression) {
    const std::string name = expression.at_path("name.0.String.sval").text();
    if (name != "BETWEEN" && name.find_first_not_of("<=>") != std::string::npos) {
      return;
    }
    for (const auto& [side, other] : {std::pair{"lexpr", "rexpr"}, std::pair{"rexpr", "lexpr"}}) {
      note(column_of(expression[side]["ColumnRef"]), expression[other], SlotUse::Role::kCompared);
    }
  }

  void add_assignments(const Json& relation, const Json& targets) {
    for (const Json& target : targets.items()) {
      note(use_column(relation["relname"].text(), target.at_path("ResTarget.name")), target.at_path("ResTarget.val"),
           SlotUse::Role::kAssigned);
    }
  }

  void add_insert(const Json& insert) {
    const std::string table = insert.at_path("relation.relname").text();
    if (!aliases_.contains(table)) {
      return;
    }
    const Json& conflict = insert["onConflictClause"];
    std::vector<std::string> target;
    for (const Json& element : conflict.at_path("infer.indexElems").items()) {
      if (const auto column = use_column(table, element.at_path("IndexElem.name"))) {
        target.push_back(column->name);
      }
    }
    if (pattern_.error == "23505") {
      std::ranges::copy_if(pattern_.error_columns, std::back_inserter(target),
                           [&](const std::string& name) { return use_column(table, Json{name}).has_value(); });
    }
    if (!target.empty()) {
      tables_[table].conflict_targets.insert(target);
    }
    add_assignments(insert["relation"], conflict["targetList"]);
    const Json::Array& columns = insert["cols"].items();
    add_assignments(insert["relation"], insert["cols"]);
    const SlotUse::Role role = conflict.is_null() ? SlotUse::Role::kInserted : SlotUse::Role::kUpserted;
    for (const Json& row : insert.at_path("selectStmt.SelectStmt.valuesLists").items()) {
      const Json::Array& values = row.at_path("List.items").items();
      for (std::size_t at = 0; at < std::min(values.size(), columns.size()); ++at) {
        note(use_column(table, columns[at].at_path("ResTarget.name")), values[at], role);
      }
      if (columns.empty() && !values.empty()) {
        tables_[table].positional_values = std::max(tables_[table].positional_values, values.size());
        note(use_column(table, Json{tables_[table].key()}), values.front(), role);
      }
    }
  }

  const Pattern& pattern_;
  std::vector<SlotUse>& slots_;
  std::map<std::string, TableUse>& tables_;
  std::set<std::string> not_tables_;
  const std::set<std::string>& variables_;
  std::map<std::string, std::string> aliases_;
};

}  // namespace

std::string TableUse::key() const {
  if (columns.contains("id")) {
    return "id";
  }
  if (!conflict_targets.empty() && conflict_targets.begin()->size() == 1) {
    return conflict_targets.begin()->front();
  }
  const auto widest = std::max_element(columns.begin(), columns.end(), [](const auto& left, const auto& right) {
    return left.second.highest_key < right.second.highest_key;
  });
  // What a new row refers to is seldom its own key.
  const bool refers = widest != columns.end() && widest->second.is_inserted && widest->first.ends_with("_id");
  return widest == columns.end() || widest->second.highest_key == 0 || refers ? "id" : widest->first;
}

std::int64_t TableUse::rows() const {
  std::int64_t rows = 0;
  for (const auto& [name, column] : columns) {
    rows = std::max(rows, column.highest_key);
  }
  return rows == 0 ? kRowsOfUnsearchedTable : rows;
}

std::vector<SlotUse> TableUses::add(const Pattern& pattern) {
  std::vector<SlotUse> slots(pattern.slots.size());
  std::string sql;
  std::size_t number = 0;
  std::size_t operators = 0;
  for (const char c : pattern.text) {
    sql += c == kSlot ? fmt::format(" ${} ", ++number) : std::string(1, c);
    operators += std::string_view{"+-*/|:<>"}.find(c) == std::string_view::npos ? 0 : 1;
  }
  const Json tree = operators > kMostOperators ? Json{} : syntax_tree(sql, false);
  const Json& statement = tree.at_path("stmts.0.stmt");
  std::set<std::string> variables;
  if (const Json& created = statement.at_path("CreateStmt.relation.relname"); created.is_string()) {
    temporary_.insert(created.text());
  } else if (statement["DoStmt"].is_null()) {
    StatementWalk{pattern, slots, tables_, temporary_, variables}.run(statement);
  } else if (!statement.at_path("DoStmt.args.0.DefElem.defname").is_null() && sql.find("$$") != std::string::npos) {
    const Json body = syntax_tree(sql, true);
    each_member(body, "refname", [&](const Json& name) { variables.insert(name.text()); });
    each_member(body, "PLpgSQL_expr", [&](const Json& expression) {
      StatementWalk{pattern, slots, tables_, temporary_, variables}.run(syntax_tree(expression["query"].text(), false));
    });
  }
  return slots;
}

std::string TableUses::ddl(const std::string& name) const {
  const TableUse& table = tables_.at(name);
  const std::string key = table.key();
  const auto found = table.columns.find(key);
  const bool is_text = found != table.columns.end() && found->second.type == "text";
  std::vector<std::string> lines{quoted_name(key) +
                                 (is_text ? " text PRIMARY KEY DEFAULT gen_random_uuid()" : " bigserial PRIMARY KEY")};
  std::string indexes;
  for (const auto& [column, use] : table.columns) {
    if (column != key) {
      lines.push_back(quoted_name(column) + ' ' + use.type);
    }
    if (column != key && (use.highest_key > 1 || (use.is_sought && use.type == "text"))) {
      indexes += fmt::format("CREATE INDEX ON {} ({});\n", quoted_name(name), quoted_name(column));
    }
  }
  while (lines.size() < table.positional_values) {
    lines.push_back(fmt::format("unnamed_{} text", lines.size() + 1));
  }
  for (std::vector<std::string> target : table.conflict_targets) {
    if (target != std::vector{key}) {
      std::transform(target.begin(), target.end(), target.begin(), quoted_name);
      lines.push_back(fmt::format("UNIQUE ({})", fmt::join(target, ", ")));
    }
  }
  return fmt::format("CREATE TABLE {} (\n    {}\n);\n{}", quoted_name(name), fmt::join(lines, ",\n    "), indexes);
}

}  // namespace xactsim::app::logs

#include "xactsim/app/import/scripts/schema_facts.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "xactsim/app/import/logs/statement.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/parse/psql_file.hpp"
#include "xactsim/sql/schema/loader.hpp"

namespace xactsim::app::logs {
namespace {

using pgsql::Node;

constexpr const char* kWordsOfSql = "second minute hour day week month quarter year epoch UTC english simple";

/// The model keeps only the width of a type, so the names are read here.
struct DeclaredTypes {
  std::map<std::pair<std::string, std::string>, Node> of_column;
  std::map<std::string, Node> domains;
  std::map<std::string, std::vector<std::string>> enums;

  void read(const Node& node) {
    const auto add = [&](const Node& definition) {
      if (definition["typeName"]) {
        of_column[{node["relation"]["relname"].text, definition["colname"].text}] = definition["typeName"];
      }
    };
    std::ranges::for_each(node["tableElts"], add);
    for (const Node& command : node["cmds"]) {
      add(command["def"]);
    }
    if (node.is("CreateEnumStmt")) {
      enums[node["typeName"].last().text] = node["vals"].names();
    } else if (node.is("CreateDomainStmt")) {
      domains[node["domainname"].last().text] = node["typeName"];
    }
  }

  void describe(ColumnFacts& column, pgsql::ValueType modelled) const {
    const auto declared = of_column.find({column.table->name, column.name});
    if (declared == of_column.end()) {
      column.type = modelled == pgsql::ValueType::kInteger ? "int4" : modelled == pgsql::ValueType::kText ? "text" : "";
      return;
    }
    const auto domain = domains.find(declared->second["names"].last().text);
    const Node& type = domain == domains.end() ? declared->second : domain->second;
    column.type = type["arrayBounds"] ? "array" : type["names"].last().text;
    if (const auto labels = enums.find(column.type); labels != enums.end()) {
      column.choices = labels->second;
      for (const std::string& part : type["names"].names()) {
        column.enum_type += (column.enum_type.empty() ? "" : ".") + quoted_name(part);
      }
    }
  }
};

DeclaredTypes declared_types(const std::string& ddl) {
  DeclaredTypes types;
  for (const pgsql::FileStatement& statement : pgsql::split_psql_file({"schema.sql", ddl})) {
    try {
      if (!statement.is_meta_command && pgsql::tokenize(statement.source.text).front().is_any("create alter")) {
        types.read(pgsql::parse_sql(statement.source).at(0).node);
      }
    } catch (const sim::InputError&) {
      continue;  // The model's loader has warned of it.
    }
  }
  return types;
}

void collect_nodes(const Node& node, std::string_view type, std::vector<const Node*>& found) {
  found.insert(found.end(), node.is(type) ? 1 : 0, &node);
  for (const Node& child : node) {
    collect_nodes(child, type, found);
  }
}

/// Learns from a CHECK on one column: its texts are allowed, and so is the middle of its bounds, or just past one.
void read_check(const Node& check, TableFacts& table) {
  std::vector<const Node*> references;
  std::vector<const Node*> constants;
  std::vector<const Node*> comparisons;
  collect_nodes(check, "ColumnRef", references);
  collect_nodes(check, "A_Const", constants);
  collect_nodes(check, "A_Expr", comparisons);
  const auto name_of = [](const Node* reference) { return (*reference)["fields"].last().text; };
  if (references.empty() || comparisons.empty() ||
      std::ranges::count(references, name_of(references[0]), name_of) != std::ssize(references)) {
    return;
  }
  const auto column = std::ranges::find(table.columns, name_of(references[0]), &ColumnFacts::name);
  const std::string relation = (*comparisons[0])["name"].last().text;
  std::vector<double> numbers;
  for (const Node* constant : column == table.columns.end() ? std::vector<const Node*>{} : constants) {
    if (column->is_number()) {
      numbers.push_back(parse_number(constant->literal()).value_or(0));
    } else if ((*constant)["sval"] && relation == "=") {
      column->choices.push_back(constant->literal());
    }
  }
  if (!numbers.empty()) {
    column->checked = relation == "="      ? numbers[0]
                      : numbers.size() > 1 ? std::ceil((numbers[0] + numbers[1]) / 2)
                                           : numbers[0] + (relation.starts_with('<') && relation != "<>" ? -1 : 1);
  }
}

void read_indexes(const pgsql::Table& from, TableFacts& table) {
  for (std::size_t at = 0; at < from.indexes.size(); ++at) {
    const postgres::IndexDef& index = from.storage.indexes[at];
    UniqueKey key{.plain = !from.indexes[at].unenforced && !index.deferrable};
    const bool unique = index.unique || from.indexes[at].unenforced;
    const std::vector<int>& columns = index.columns.empty() ? index.other_columns : index.columns;
    for (const int number : columns) {
      ColumnFacts& column = table.columns[static_cast<std::size_t>(number)];
      column.leads_index = column.leads_index || key.columns.empty();
      column.in_unique_key = column.in_unique_key || unique;
      column.unique = column.unique || (unique && columns.size() == 1);
      key.columns.push_back(&column);
    }
    table.unique_keys.insert(table.unique_keys.end(), unique && !columns.empty() ? 1 : 0, key);
  }
}

/// Rows must fit a partition, so its key takes the values of the last range or of the lists.
void read_partitions(const pgsql::Table& from, TableFacts& table) {
  for (const pgsql::Table* child : from.partitioning ? from.children : std::vector<pgsql::Table*>{}) {
    ColumnFacts& column = table.columns[static_cast<std::size_t>(from.partitioning->columns[0])];
    if (!child->bound.lower.empty() && child->bound.lower[0].infinity == 0 && !column.is_number()) {
      column.choices = {pgsql::to_text(child->bound.lower[0].value)};
    }
    for (const pgsql::Datum& value : column.is_number() ? std::vector<pgsql::Datum>{} : child->bound.values) {
      column.choices.push_back(pgsql::to_text(value));
    }
  }
}

void read_table(const pgsql::Table& from, const DeclaredTypes& types, TableFacts& table) {
  table.name = from.name.name;
  table.sql_name = (from.name.schema.empty() ? "" : quoted_name(from.name.schema) + '.') + quoted_name(table.name);
  table.loaded_rows = from.storage.row_count();
  table.is_partition = from.partition_of != nullptr;
  for (const pgsql::Column& column : from.columns) {
    types.describe(table.columns.emplace_back(ColumnFacts{.table = &table,
                                                          .name = column.name,
                                                          .not_null = column.not_null,
                                                          .has_default = column.default_value.present,
                                                          .serial = column.sequence.has_value(),
                                                          .generated = column.generated.present,
                                                          .indexed = column.indexed}),
                   column.type.value);
  }
  read_indexes(from, table);
  read_partitions(from, table);
  for (const Node& check : from.checks) {
    read_check(check, table);
  }
}

}  // namespace

bool ColumnFacts::is_integer() const {
  return type.starts_with("int") ? type.size() == 4 : type.find("serial") != std::string::npos;
}
bool ColumnFacts::is_number() const { return is_integer() || pgsql::is_listed(type, "numeric float4 float8"); }
bool ColumnFacts::is_text() const { return pgsql::is_listed(type, "text varchar bpchar citext name"); }
bool ColumnFacts::is_time() const { return pgsql::is_listed(type, "date timestamp timestamptz"); }

const ColumnFacts* TableFacts::find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &ColumnFacts::name);
  return found == columns.end() ? nullptr : &*found;
}

SchemaFacts::SchemaFacts(std::int64_t pgbench_scale, const std::string& ddl) {
  pgsql::Program program;
  load_schema(program, {.pgbench_scale = pgbench_scale, .ddl = {{"schema.sql", ddl}}});
  const DeclaredTypes types = declared_types(ddl);
  std::map<const pgsql::Table*, TableFacts*> facts;
  for (const pgsql::Table& table : program.schema.tables) {
    if (!table.dropped) {
      read_table(table, types, *(facts[&table] = &tables.emplace_back()));
      by_name_.emplace(table.name.name, &tables.back());
    }
  }
  for (const pgsql::ForeignKey& key : program.schema.foreign_keys) {
    for (std::size_t at = 0; facts.contains(key.child) && facts.contains(key.parent) && at < key.columns.size(); ++at) {
      ColumnFacts& parent = facts[key.parent]->columns[static_cast<std::size_t>(key.parent_columns[at])];
      ColumnFacts& child = facts[key.child]->columns[static_cast<std::size_t>(key.columns[at])];
      parent.referenced = true;
      child.parent = child.parent == nullptr && &child != &parent ? &parent : child.parent;
    }
  }
  has_routines = !program.schema.functions.empty() || !program.schema.views.empty();
  std::vector<std::string> texts = split(kWordsOfSql, ' ');
  for (const pgsql::Token& token : pgsql::tokenize(ddl)) {
    const std::string value = token.kind == pgsql::TokenKind::kString ? token.value() : "";
    for (const pgsql::Token& inner : pgsql::tokenize(token.text.starts_with('$') ? std::string_view{value} : "")) {
      texts.insert(texts.end(), inner.kind == pgsql::TokenKind::kString ? 1 : 0, inner.value());
    }
    texts.insert(texts.end(), token.kind == pgsql::TokenKind::kString ? 1 : 0, value);
  }
  for (const std::string& text : texts) {
    // pgbench would read a colon as a variable, and a backslash as a command.
    if (text.size() < 64 && text.find_first_of(":\\\n\r") == std::string::npos) {
      public_texts_.emplace(LoggedValue::of(text).hash, text);
    }
  }
}

const TableFacts* SchemaFacts::find(const std::string& schema, const std::string& name) const {
  const TableFacts* found = nullptr;
  const std::string wanted = quoted_name(schema.empty() ? "public" : schema) + '.';
  for (auto [at, end] = by_name_.equal_range(name); at != end; ++at) {
    found = found == nullptr || at->second->sql_name.starts_with(wanted) ? at->second : found;
  }
  return found;
}

std::optional<std::string> SchemaFacts::public_text(std::uint64_t hash) const {
  const auto found = public_texts_.find(hash);
  return found == public_texts_.end() ? std::nullopt : std::optional{found->second};
}

std::string quoted_name(const std::string& name) { return '"' + boost::replace_all_copy(name, "\"", "\"\"") + '"'; }
std::string quoted_text(const std::string& text) { return '\'' + boost::replace_all_copy(text, "'", "''") + '\''; }

}  // namespace xactsim::app::logs

#include "xactsim/sql/plan/context.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/parse/variables.hpp"
#include "xactsim/sql/value/functions.hpp"

namespace xactsim::pgsql {
namespace {

// Views that each name another several times would otherwise grow without bound.
constexpr Slot kMaxFrameSlots = 200'000;

std::optional<Expr> column_in(const RangeEntry& entry, const std::string& name) {
  const auto found = std::ranges::find(entry.columns, name, &NamedValue::name);
  if (found != entry.columns.end()) {
    return found->value;
  }
  if (entry.system_slots && is_listed(name, "ctid tableoid")) {
    return slot_expr(*entry.system_slots + (name == "ctid" ? 0 : 1));
  }
  return entry.open || is_listed(name, "xmin xmax cmin cmax ctid tableoid") ? std::optional{unknown_expr()}
                                                                            : std::nullopt;
}

const RangeEntry* find_entry(const Context& context, const std::string& name) {
  for (const Scope* scope = context.scope; scope != nullptr; scope = scope->parent) {
    const auto found = std::ranges::find(scope->entries, name, &RangeEntry::name);
    if (found != scope->entries.end()) {
      return &*found;
    }
  }
  return nullptr;
}

/// An entry whose columns are not known is asked only when no other has the name.
std::optional<Expr> unqualified_column(const Context& context, const std::string& name, bool open) {
  for (const Scope* scope = context.scope; scope != nullptr; scope = scope->parent) {
    for (const RangeEntry& entry : scope->entries) {
      if (auto value = entry.qualified_only || entry.open != open ? std::nullopt : column_in(entry, name)) {
        return value;
      }
    }
  }
  return std::nullopt;
}

void note_read(Context& context, const Node& reference, const Expr& column) {
  collect_slots(column, context.reads);
  if (column.toasted) {
    context.warn(reference, "this reads values of over 2 kB, and TOAST is not modelled");
  }
}

Expr variable_value(const Variable& variable) {
  if (!variable.is_record) {
    return slot_expr(variable.target.slot);
  }
  std::vector<Expr> fields;
  fields.reserve(variable.fields.size());
  for (const auto& [name, target] : variable.fields) {
    fields.push_back(slot_expr(target.slot));
  }
  return compound(Op::kLenient, std::move(fields), make_row);
}

std::optional<Expr> variable_named(Context& context, const std::string& qualifier, const std::string& name) {
  if (const Variable* variable = context.find_variable(name, qualifier)) {
    return variable_value(*variable);
  }
  const Variable* record = context.find_variable(qualifier);
  if (record == nullptr) {
    return std::nullopt;
  }
  const auto field = std::ranges::find(record->fields, name, &std::pair<std::string, Target>::first);
  return field == record->fields.end() ? unknown_expr() : slot_expr(field->second.slot);
}

}  // namespace

Variable* Context::find_variable(const std::string& name, const std::string& block) {
  const auto found = std::find_if(variables.rbegin(), variables.rend(), [&](const Variable& variable) {
    return !name.empty() && variable.name == name && (block.empty() || variable.block == block);
  });
  return found == variables.rend() ? nullptr : &*found;
}

ScopeGuard::ScopeGuard(Context& context, Scope& scope, const Node& node)
    : context_{context}, previous_{context.scope}, nesting_{context.program, context.at(node)} {
  if (context.layout.slots > kMaxFrameSlots) {
    context.refuse(node, fmt::format("its tables, views and subqueries have over {} columns in all", kMaxFrameSlots));
  }
  ++context.depth;
  context.scope = &scope;
}

ScopeGuard::~ScopeGuard() {
  --context_.depth;
  context_.scope = previous_;
}

Expr resolve_column(Context& context, const Node& reference) {
  const Node& fields = reference["fields"];
  const std::string& name = fields.last().text;
  const std::string& qualifier = fields.at(fields.size() - 2).text;
  if (has_marks(name) || has_marks(qualifier)) {
    throw NeedsPastedNames{};
  }
  const RangeEntry* entry = find_entry(context, qualifier);
  std::optional<Expr> value = qualifier.empty()  ? unqualified_column(context, name, false)
                              : entry != nullptr ? column_in(*entry, name)
                                                 : std::nullopt;
  if (value) {
    note_read(context, reference, *value);
    return *value;
  }
  value = variable_named(context, qualifier, name);
  context.has_parameters = context.has_parameters || value;
  if (!value && qualifier.empty()) {
    value = unqualified_column(context, name, true);
  }
  if (value) {
    return *value;
  }
  if (fields.last().is("A_Star") || (qualifier.empty() && find_entry(context, name) != nullptr)) {
    return unknown_expr();  // A whole row.
  }
  if (!qualifier.empty() && entry == nullptr) {
    context.refuse(reference, fmt::format("missing FROM-clause entry for table \"{}\"", qualifier));
  }
  context.refuse(reference, fmt::format("column \"{}\" does not exist in the tables of this statement", name));
}

std::vector<NamedValue> expand_star(Context& context, const Node& reference) {
  const Node& fields = reference["fields"];
  const std::string& qualifier = fields.at(fields.size() - 2).text;
  std::vector<NamedValue> columns;
  if (qualifier.empty()) {
    for (const RangeEntry& entry : context.scope->entries) {
      columns.insert(columns.end(), entry.columns.begin(),
                     entry.qualified_only ? entry.columns.begin() : entry.columns.end());
    }
  } else if (const RangeEntry* entry = find_entry(context, qualifier)) {
    columns = entry->columns;
  } else if (const Variable* record = context.find_variable(qualifier)) {
    for (const auto& [name, target] : record->fields) {
      columns.push_back({name, slot_expr(target.slot)});
    }
    return columns;
  } else {
    context.refuse(reference, fmt::format("missing FROM-clause entry for table \"{}\"", qualifier));
  }
  for (const NamedValue& column : columns) {
    note_read(context, reference, column.value);
  }
  return columns;
}

bool has_input_column(const Context& context, const std::string& name) {
  return std::ranges::any_of(context.scope->entries,
                             [&](const RangeEntry& entry) { return !entry.open && column_in(entry, name); });
}

RangeEntry entry_for(const Table& table, std::string name, Slot first) {
  RangeEntry entry{.name = std::move(name)};
  for (const Column& column : table.columns) {
    entry.columns.push_back({column.name, slot_expr(first++)});
    entry.columns.back().value.opaque = column.opaque;
    entry.columns.back().value.toasted = column.toasted;
  }
  return entry;
}

void collect_slots(const Expr& expr, std::vector<Slot>& slots) {
  if (expr.op == Op::kSlot) {
    slots.push_back(expr.slot);
  }
  for (const Expr& argument : expr.arguments) {
    collect_slots(argument, slots);
  }
}

}  // namespace xactsim::pgsql

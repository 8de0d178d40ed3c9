#include "xactsim/sql/plan/access_path.hpp"

#include <algorithm>
#include <set>

namespace xactsim::pgsql {
namespace {

/// The slot that an expression merely reads, seen through the casts that drivers add.
std::optional<Slot> bare_slot(const Expr& expr) {
  if (expr.op == Op::kStrict && expr.function == cast_function(ValueType::kText) && expr.arguments[0].opaque) {
    return bare_slot(expr.arguments[0]);
  }
  return expr.op == Op::kSlot ? std::optional{expr.slot} : std::nullopt;
}

/// A condition of the form `column function value`, in which the value does not depend on the row.
struct KeyTest {
  const Expr* condition = nullptr;
  PureFunction function = nullptr;
  const Expr* value = nullptr;  ///< Null for IN.
};

PureFunction mirrored(PureFunction function) {
  return function == is_less       ? is_greater
         : function == is_greater  ? is_less
         : function == is_at_most  ? is_at_least
         : function == is_at_least ? is_at_most
                                   : function;
}

std::vector<KeyTest> tests_of(const Level& level, const Relation& relation, Slot column,
                              std::span<const Expr* const> conditions) {
  const auto is_fixed = [&](const Expr& value) {
    return !value.is_volatile && ((relations_in(level, value) >> relation.source.cursor) & 1) == 0;
  };
  std::vector<KeyTest> tests;
  for (const Expr* condition : conditions) {
    const std::vector<Expr>& sides = condition->arguments;
    if (condition->op == Op::kAny && condition->function == is_equal && bare_slot(sides[0]) == column &&
        std::all_of(sides.begin() + 1, sides.end(), is_fixed)) {
      tests.push_back({condition, is_equal, nullptr});
    }
    for (std::size_t side = 0; condition->op == Op::kStrict && sides.size() == 2 && side < 2; ++side) {
      if (bare_slot(sides[side]) == column && is_fixed(sides[1 - side])) {
        tests.push_back({condition, side == 0 ? condition->function : mirrored(condition->function), &sides[1 - side]});
      }
    }
  }
  return tests;
}

void add_bounds(const std::vector<KeyTest>& tests, AccessChoice& choice) {
  for (const KeyTest& test : tests) {
    const bool is_lower = test.function == is_greater || test.function == is_at_least;
    std::optional<KeyBound>& bound = is_lower ? choice.path.lower : choice.path.upper;
    if (!bound && !test.condition->opaque && (is_lower || test.function == is_less || test.function == is_at_most)) {
      bound = KeyBound{*test.value, test.function == is_at_least || test.function == is_at_most};
      choice.bounds.push_back(test.condition);
    }
  }
}

AccessChoice through_index(const Level& level, const Relation& relation, std::size_t number,
                           std::span<const Expr* const> conditions) {
  const postgres::IndexDef& index = relation.source.table->storage.indexes[number];
  AccessChoice choice{.path = {.index = number}};
  AccessPath& path = choice.path;
  for (const int column : index.columns) {
    const std::vector<KeyTest> tests = tests_of(level, relation, relation.first_slot + column, conditions);
    const auto equal = std::ranges::find_if(tests, [](const KeyTest& t) { return t.function == is_equal && t.value; });
    if (equal != tests.end()) {
      path.equal.push_back(*equal->value);
      choice.satisfied.push_back(equal->condition);
      continue;
    }
    if (const auto list = std::ranges::find(tests, nullptr, &KeyTest::value); list != tests.end()) {
      path.members = *list->condition;
      choice.satisfied.push_back(list->condition);
    } else {
      add_bounds(tests, choice);
    }
    break;
  }
  const bool whole_key = index.unique && choice.satisfied.size() == index.columns.size();
  choice.rank = whole_key                   ? (path.members ? AccessChoice::kUniqueList : AccessChoice::kUnique)
                : !choice.satisfied.empty() ? AccessChoice::kEqualPrefix
                : choice.bounds.size() == 2 ? AccessChoice::kClosedRange
                : choice.bounds.size() == 1 ? AccessChoice::kOpenRange
                                            : AccessChoice::kSequential;
  return choice;
}

AccessChoice through_tids(const Level& level, const Relation& relation, std::span<const Expr* const> conditions) {
  for (const KeyTest& test :
       relation.system_slots ? tests_of(level, relation, *relation.system_slots, conditions) : std::vector<KeyTest>{}) {
    if (test.function == is_equal) {
      AccessChoice choice{.path = {.by_tid = true}, .rank = AccessChoice::kUniqueList, .satisfied = {test.condition}};
      choice.path.members =
          test.value == nullptr ? *test.condition : compound(Op::kAny, {Expr{}, *test.value}, is_equal);
      return choice;
    }
  }
  return {};
}

void collect_key_columns(const Table& table, std::set<int>& columns) {
  if (table.partitioning) {
    columns.insert(table.partitioning->columns[0]);
    for (const Table* child : table.children) {
      collect_key_columns(*child, columns);
    }
  }
}

KeyFilter::Known when_known(const Context& context, const Expr& expr) {
  using enum KeyFilter::Known;
  KeyFilter::Known known = expr.waits || (expr.op == Op::kSlot && expr.slot >= context.first_statement_slot)
                               ? kWhileRunning
                           : expr.op == Op::kSlot || expr.op == Op::kVariable ? kWithParameters
                                                                              : kAlways;
  for (const Expr& argument : expr.arguments) {
    known = std::max(known, when_known(context, argument));
  }
  return known;
}

AccessChoice through_arms(const Level& level, const Relation& relation, const Expr& disjunction) {
  AccessChoice choice{.rank = AccessChoice::kUniqueList};
  for (const Expr& arm : disjunction.arguments) {
    std::vector<const Expr*> parts;
    for (const Expr& part : arm.op == Op::kAnd ? std::span{arm.arguments} : std::span{&arm, 1}) {
      parts.push_back(&part);
    }
    AccessChoice own = choose_access(level, relation, parts);
    if (!own.path.index) {
      return {};
    }
    choice.rank = std::min(choice.rank, own.rank);
    choice.path.alternatives.push_back(std::move(own.path));
  }
  return choice;
}

/// Whether a real server would find the rows through an index that the model can't search.
bool has_unmodelled_index_on(const Relation& relation, const Expr& condition) {
  std::vector<Slot> slots;
  collect_slots(condition, slots);
  const Table& table = *relation.source.table;
  for (std::size_t i = 0; i < table.indexes.size(); ++i) {
    const postgres::IndexDef& index = table.storage.indexes[i];
    const std::vector<int>& columns = table.indexes[i].unmodelled ? index.other_columns : index.columns;
    if ((table.indexes[i].unmodelled || !table.indexes[i].searchable) && !columns.empty() &&
        std::ranges::count(slots, relation.first_slot + columns[0]) > 0) {
      return true;
    }
  }
  return false;
}

bool index_gives_order(const Relation& relation, std::size_t number, std::size_t fixed, std::span<const SortKey> keys) {
  const Table& table = *relation.source.table;
  const std::vector<int>& columns = table.storage.indexes[number].columns;
  if (!table.indexes[number].searchable || fixed + keys.size() > columns.size()) {
    return false;
  }
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (bare_slot(keys[i].value) != relation.first_slot + columns[fixed + i] ||
        keys[i].descending != keys[0].descending) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::uint64_t relations_in(const Level& level, const Expr& expr) {
  std::uint64_t relations = 0;
  for (const Relation& relation : level.relations) {
    if (expr.op == Op::kSlot && expr.slot >= relation.first_slot && expr.slot < relation.first_slot + relation.width) {
      return 1ULL << relation.source.cursor;
    }
  }
  for (const Expr& argument : expr.arguments) {
    relations |= relations_in(level, argument);
  }
  return relations;
}

AccessChoice choose_access(const Level& level, const Relation& relation, std::span<const Expr* const> conditions) {
  const Table& table = *relation.source.table;
  AccessChoice best = through_tids(level, relation, conditions);
  if (best.path.by_tid) {
    return best;
  }
  for (std::size_t i = 0; i < table.indexes.size(); ++i) {
    AccessChoice choice = table.indexes[i].searchable ? through_index(level, relation, i, conditions) : AccessChoice{};
    const auto merit = [](const AccessChoice& c) { return std::pair{c.rank, c.satisfied.size() + c.bounds.size()}; };
    if (merit(choice) > merit(best)) {
      best = std::move(choice);
    }
  }
  for (const Expr* condition : conditions) {
    if (condition->op == Op::kOr && best.rank <= AccessChoice::kOpenRange) {
      AccessChoice choice = through_arms(level, relation, *condition);
      best = choice.rank > best.rank ? std::move(choice) : std::move(best);
    }
  }
  if (std::ranges::any_of(best.satisfied, &Expr::opaque) && table.storage.row_count() > 0) {
    best.path.assumed_rows = 1;
  }
  const bool beyond_model = std::ranges::any_of(conditions, [&](const Expr* condition) {
    return (condition->opaque && table.storage.row_count() > 0) || has_unmodelled_index_on(relation, *condition);
  });
  if (best.rank <= AccessChoice::kOpenRange && beyond_model) {
    best = {.rank = AccessChoice::kAssumed};
  }
  return best;
}

bool provide_order(const Relation& relation, AccessChoice& choice, std::span<const SortKey> keys, bool stops_early) {
  AccessPath& path = choice.path;
  if (choice.rank == AccessChoice::kAssumed || choice.rank == AccessChoice::kUnique) {
    return true;
  }
  if (path.index && !path.members && index_gives_order(relation, *path.index, path.equal.size(), keys)) {
    path.backward = keys[0].descending;
    return true;
  }
  // A column compared with a constant, such as a queue's state, is taken to match too many rows to sort.
  const bool matches_many = !path.members && !path.lower && !path.upper && !path.assumed_rows &&
                            path.alternatives.empty() && std::ranges::all_of(path.equal, [](const Expr& key) {
                              return key.op == Op::kConstant && !key.value.is_number();
                            });
  for (std::size_t i = 0; stops_early && matches_many && i < relation.source.table->indexes.size(); ++i) {
    if (index_gives_order(relation, i, 0, keys)) {
      choice = {.path = {.index = i, .backward = keys[0].descending}};
      return true;
    }
  }
  return keys[0].value.opaque;
}

std::vector<KeyFilter> key_filters(const Context& context, const Level& level, const Relation& relation,
                                   std::span<const Expr* const> conditions) {
  std::set<int> columns;
  collect_key_columns(*relation.source.table, columns);
  std::vector<KeyFilter> filters;
  for (const int column : columns) {
    for (const KeyTest& test : tests_of(level, relation, relation.first_slot + column, conditions)) {
      if (test.function != is_equal && mirrored(test.function) == test.function) {
        continue;  // Neither an equality nor an order.
      }
      std::vector<Expr> values = test.value != nullptr ? std::vector{Expr{}, *test.value} : test.condition->arguments;
      values[0] = {};
      Expr list = compound(Op::kAny, std::move(values), is_equal);
      const KeyFilter::Known known = when_known(context, list);
      filters.push_back({column, test.function, std::move(list), known});
    }
  }
  return filters;
}

void assume_rows(const Level& level, const Relation& relation, std::span<const Expr* const> conditions,
                 std::int64_t rows, AccessChoice& choice) {
  choice = {.path = {.assumed_rows = rows}, .rank = AccessChoice::kAssumed};
  choice.satisfied.assign(conditions.begin(), conditions.end());
  for (const Expr* condition : conditions) {
    for (const Expr& side : condition->arguments) {
      if (((relations_in(level, side) >> relation.source.cursor) & 1) == 0 && !side.waits && side.op != Op::kConstant &&
          side.op != Op::kElements) {
        choice.path.assumed_from.push_back(side);
      }
    }
  }
}

}  // namespace xactsim::pgsql

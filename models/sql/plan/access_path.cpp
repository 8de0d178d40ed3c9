#include "xactsim/sql/plan/access_path.hpp"

#include <algorithm>
#include <set>

#include "xactsim/sql/plan/implication.hpp"
#include "xactsim/sql/plan/typing.hpp"
#include "xactsim/sql/value/json.hpp"

namespace xactsim::pgsql {
namespace {

/// The slot that an expression merely reads, seen through the casts that drivers add.
std::optional<Slot> bare_slot(const Expr& expr) {
  if (expr.op == Op::kCast && expr.type.is_between(ValueType::kText, ValueType::kUuid) && expr.arguments[0].opaque) {
    return bare_slot(expr.arguments[0]);
  }
  return expr.op == Op::kSlot ? std::optional{expr.slot} : std::nullopt;
}

bool is_key(const Expr& expr, const Expr& key) {
  return key.op == Op::kSlot ? bare_slot(expr) == key.slot : is_same(expr, key);
}

/// One part of an index's key, in the relation's slots.
Expr key_in(const Relation& relation, std::size_t number, std::size_t part) {
  const int column = relation.source.table->storage.indexes[number].columns[part];
  return column == postgres::IndexDef::kExpression
             ? over_row(relation.source.table->indexes[number].keys[part], relation.first_slot)
             : slot_expr(relation.first_slot + column);
}

/// A condition of the form `column function value`, in which the value does not depend on the row.
struct KeyTest {
  const Expr* condition = nullptr;
  PureFunction function = nullptr;
  const Expr* value = nullptr;  ///< Null for IN.
};

std::vector<KeyTest> tests_of(const Level& level, const Relation& relation, const Expr& key,
                              std::span<const Expr* const> conditions) {
  const auto is_fixed = [&](const Expr& value) {
    return !value.is_volatile && ((relations_in(level, value) >> relation.source.cursor) & 1) == 0;
  };
  std::vector<KeyTest> tests;
  for (const Expr* condition : conditions) {
    const std::vector<Expr>& sides = condition->arguments;
    if (condition->op == Op::kAny && condition->function == is_equal && is_key(sides[0], key) &&
        std::all_of(sides.begin() + 1, sides.end(), is_fixed)) {
      tests.push_back({condition, is_equal, nullptr});
    }
    for (std::size_t side = 0; condition->op == Op::kStrict && sides.size() == 2 && side < 2; ++side) {
      if (is_key(sides[side], key) && is_fixed(sides[1 - side])) {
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

/// BRIN and GIN give more rows than match, so all conditions are tested again.
AccessChoice through_summaries(std::size_t number, const std::vector<KeyTest>& tests) {
  AccessChoice choice{.path = {.index = number}};
  add_bounds(tests, choice);
  for (const KeyTest& test : tests) {
    if (test.function == is_equal && test.value != nullptr && !test.condition->opaque) {
      choice.path = {.index = number, .equal = {*test.value}};
    }
  }
  choice.rank = choice.bounds.size() == 2 || !choice.path.equal.empty() ? AccessChoice::kClosedRange
                : choice.bounds.empty()                                 ? AccessChoice::kSequential
                                                                        : AccessChoice::kOpenRange;
  choice.bounds.clear();
  return choice;
}

AccessChoice through_inverted(std::size_t number, const std::vector<KeyTest>& tests, ValueType type) {
  for (const KeyTest& test : tests) {
    const PureFunction function = test.function;
    if (test.value == nullptr || test.condition->opaque) {
      continue;
    }
    const bool is_on_left = test.value == &test.condition->arguments[1];
    const bool asks_for_keys =
        is_on_left && (function == json_has_key || function == json_has_any_key || function == json_has_all_keys);
    if (!asks_for_keys && function != arrays_overlap &&
        function != (is_on_left ? contains_value : is_contained_value)) {
      continue;
    }
    Expr value = cast_expr(
        *test.value, asks_for_keys ? ValueType{ValueType::kText}.as_array(function != json_has_key) : type.unlimited());
    value = asks_for_keys ? apply_builtin(*find_function("to_jsonb"), {value}) : value;
    return {.path = {.index = number,
                     .equal = {value},
                     .takes_any_key = function == arrays_overlap || function == json_has_any_key},
            .rank = AccessChoice::kClosedRange};
  }
  return {};
}

/// The value that IS NULL, a bare boolean or its NOT gives a key.
std::optional<Expr> flag_value(const Expr& condition, const Expr& key) {
  const bool is_negated = condition.function == logical_not;
  if (condition.function == is_null_value && is_key(condition.arguments[0], key) &&
      !condition.arguments[0].type.is(ValueType::kRecord)) {
    return Expr{.function = is_null_value};
  }
  return is_key(is_negated ? condition.arguments[0] : condition, key)
             ? std::optional{constant(Datum::boolean(!is_negated))}
             : std::nullopt;
}

AccessChoice through_index(const Level& level, const Relation& relation, std::size_t number,
                           std::span<const Expr* const> conditions) {
  const postgres::IndexDef& index = relation.source.table->storage.indexes[number];
  AccessChoice choice{.path = {.index = number}};
  AccessPath& path = choice.path;
  std::size_t flags = 0;
  for (std::size_t part = 0; part < index.columns.size(); ++part) {
    const std::vector<KeyTest> tests = tests_of(level, relation, key_in(relation, number, part), conditions);
    if (!index.is_btree()) {
      return index.summarizes() ? through_summaries(number, tests)
                                : through_inverted(number, tests, relation.source.table->indexes[number].keys[0].type);
    }
    const auto equal = std::ranges::find_if(tests, [](const KeyTest& t) { return t.function == is_equal && t.value; });
    if (equal != tests.end()) {
      path.equal.push_back(*equal->value);
      choice.satisfied.push_back(equal->condition);
      continue;
    }
    const Expr key = key_in(relation, number, part);
    const auto flag =
        std::ranges::find_if(conditions, [&](const Expr* test) { return !test->opaque && flag_value(*test, key); });
    if (flag != conditions.end() && !index.unique && !index.is_hash) {
      path.equal.push_back(*flag_value(**flag, key));
      choice.satisfied.push_back(*flag);
      ++flags;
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
  // A flag may hold for most rows, so alone it counts for no more than an open range.
  const bool whole_key = index.unique && choice.satisfied.size() == index.columns.size();
  choice.rank = whole_key                         ? (path.members ? AccessChoice::kUniqueList : AccessChoice::kUnique)
                : choice.satisfied.size() > flags ? AccessChoice::kEqualPrefix
                : choice.bounds.size() == 2       ? AccessChoice::kClosedRange
                : choice.bounds.size() == 1 || index.predicate || flags > 0 ? AccessChoice::kOpenRange
                                                                            : AccessChoice::kSequential;
  return choice;
}

AccessChoice through_tids(const Level& level, const Relation& relation, std::span<const Expr* const> conditions) {
  for (const KeyTest& test : relation.system_slots
                                 ? tests_of(level, relation, slot_expr(*relation.system_slots), conditions)
                                 : std::vector<KeyTest>{}) {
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
    columns.insert(table.partitioning->columns.begin(), table.partitioning->columns.end());
    for (const Table* child : table.children) {
      collect_key_columns(*child, columns);
    }
  }
}

AccessChoice through_arms(const Level& level, const Relation& relation, const Expr& disjunction) {
  AccessChoice choice{.rank = AccessChoice::kUniqueList};
  for (const Expr& arm : disjunction.arguments) {
    std::vector<const Expr*> parts;
    for (const Expr& part : arm.op == Op::kAnd ? std::span{arm.arguments} : std::span{&arm, 1}) {
      parts.push_back(&part);
    }
    AccessChoice own = choose_access(level, relation, parts);
    if (!own.path.index || own.path.guard) {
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
    const std::vector<int>& columns = table.indexes[i].unmodelled || index.columns[0] == postgres::IndexDef::kExpression
                                          ? index.other_columns
                                          : index.columns;
    if ((table.indexes[i].unmodelled || !table.indexes[i].searchable) && !columns.empty() &&
        std::ranges::count(slots, relation.first_slot + columns[0]) > 0) {
      return true;
    }
  }
  return false;
}

/// Turns a path through an index so that it gives rows in the order of `keys`. False, leaving it as it is, if it can't.
bool follow_order(const Relation& relation, AccessPath& path, std::span<const SortKey> keys) {
  const Table& table = *relation.source.table;
  if (!path.index || path.members || path.guard) {
    return false;
  }
  const Index& index = table.indexes[*path.index];
  const postgres::IndexDef& def = table.storage.indexes[*path.index];
  const std::size_t fixed = path.equal.size();
  if (!index.searchable || !def.is_btree() || fixed + keys.size() > def.columns.size()) {
    return false;
  }
  // The model keeps every column ascending, with nulls last.
  const auto is_as_kept = [&](std::size_t i) {
    const int column = def.columns[fixed + i];
    return keys[i].descending == keys.back().descending &&
           (keys[i].nulls_first == keys[i].descending || (column >= 0 && table.columns[column].not_null));
  };
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!is_key(keys[i].value, key_in(relation, *path.index, fixed + i)) || (i > 0 && !is_as_kept(i))) {
      return false;
    }
  }
  if (!is_as_kept(0)) {
    const auto declared = [&](std::size_t i) {
      return fixed + i < index.orders.size() ? index.orders[fixed + i] : std::pair{false, false};
    };
    const bool is_reversed = declared(0).first != keys[0].descending;
    if ((declared(0).second != keys[0].nulls_first) != is_reversed ||
        (declared(keys.size() - 1).first != keys.back().descending) != is_reversed || path.assumed_rows) {
      return false;
    }
    path.groups = {keys[0].descending, keys[0].nulls_first};
  }
  path.backward = keys.back().descending;
  return true;
}

/// Of two paths that narrow the rows alike, one through a partial index passes fewer.
auto merit_of_path(const Table& table, const AccessChoice& choice) {
  const bool is_partial = choice.path.index && table.indexes[*choice.path.index].predicate;
  return std::tuple{choice.rank, choice.satisfied.size() + choice.bounds.size() + (is_partial ? 1 : 0), is_partial};
}

/// Takes a partial index that is better for some values of the statement's parameters.
void add_guarded_path(const Level& level, const Relation& relation, std::span<const Expr* const> conditions,
                      AccessChoice& best) {
  const Table& table = *relation.source.table;
  const auto reads_no_row = [&](const Expr& expr) { return relations_in(level, expr) == 0; };
  for (std::size_t i = 0; i < table.indexes.size() && best.rank < AccessChoice::kUniqueList; ++i) {
    const Index& index = table.indexes[i];
    std::optional<Expr> guard =
        index.predicate && index.searchable
            ? implied_if(over_row(*index.predicate, relation.first_slot), conditions, reads_no_row)
            : std::nullopt;
    AccessChoice choice =
        guard && !guard->arguments.empty() ? through_index(level, relation, i, conditions) : AccessChoice{};
    if (choice.rank > AccessChoice::kSequential && merit_of_path(table, choice) > merit_of_path(table, best) &&
        std::ranges::none_of(choice.satisfied, &Expr::opaque)) {
      choice.path.guard = std::move(guard);
      choice.path.otherwise.push_back(std::move(best.path));
      best = {std::move(choice.path), std::min(choice.rank, AccessChoice::kEqualPrefix)};
      return;
    }
  }
}

}  // namespace

PureFunction mirrored(PureFunction function) {
  return function == is_less       ? is_greater
         : function == is_greater  ? is_less
         : function == is_at_most  ? is_at_least
         : function == is_at_least ? is_at_most
                                   : function;
}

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

KeyFilter::Known when_known(const Context& context, const Expr& expr) {
  using enum KeyFilter::Known;
  KeyFilter::Known known =
      expr.waits || expr.op == Op::kClock || (expr.op == Op::kSlot && expr.slot >= context.first_statement_slot)
          ? kWhileRunning
      : expr.op == Op::kSlot || expr.op == Op::kVariable ? kWithParameters
                                                         : kAlways;
  for (const Expr& argument : expr.arguments) {
    known = std::max(known, when_known(context, argument));
  }
  return known;
}

AccessChoice choose_access(const Level& level, const Relation& relation, std::span<const Expr* const> conditions) {
  const Table& table = *relation.source.table;
  AccessChoice best = through_tids(level, relation, conditions);
  if (best.path.by_tid) {
    return best;
  }
  std::vector<AccessChoice> partial;
  for (std::size_t i = 0; i < table.indexes.size(); ++i) {
    const Index& index = table.indexes[i];
    if (!index.searchable ||
        (index.predicate && !is_implied(over_row(*index.predicate, relation.first_slot), conditions))) {
      continue;
    }
    AccessChoice choice = through_index(level, relation, i, conditions);
    partial.insert(partial.end(), index.predicate ? 1 : 0, choice);
    if (choice.rank > AccessChoice::kSequential && merit_of_path(table, choice) > merit_of_path(table, best)) {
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
    return {.rank = AccessChoice::kAssumed, .partial = std::move(partial)};
  }
  if (!best.path.assumed_rows) {
    add_guarded_path(level, relation, conditions, best);
  }
  best.partial = std::move(partial);
  return best;
}

bool provide_order(const Relation& relation, AccessChoice& choice, std::span<const SortKey> keys, bool stops_early) {
  AccessPath& path = choice.path;
  if (choice.rank == AccessChoice::kAssumed || choice.rank == AccessChoice::kUnique) {
    return true;
  }
  if (follow_order(relation, path, keys)) {
    return true;
  }
  // A column compared with a constant, such as a queue's state, is taken to match too many rows to sort.
  const bool matches_many = !path.members && !path.lower && !path.upper && !path.assumed_rows &&
                            path.alternatives.empty() && std::ranges::all_of(path.equal, [](const Expr& key) {
                              return key.op == Op::kConstant && !key.value.is_number() && !is_container(key.value) &&
                                     !key.value.is_moment() && !key.type.is(ValueType::kUuid);
                            });
  for (AccessChoice& other : choice.partial) {
    if (stops_early && (matches_many || other.rank >= choice.rank) &&
        std::ranges::none_of(other.satisfied, &Expr::opaque) && follow_order(relation, other.path, keys)) {
      choice = AccessChoice{other};
      return true;
    }
  }
  const std::vector<Index>& indexes = relation.source.table->indexes;
  const bool is_narrowed = path.index && indexes[*path.index].predicate;
  for (std::size_t i = 0; stops_early && matches_many && !is_narrowed && i < indexes.size(); ++i) {
    if (AccessPath whole{.index = i}; !indexes[i].predicate && follow_order(relation, whole, keys)) {
      choice = {.path = std::move(whole)};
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
    for (const KeyTest& test : tests_of(level, relation, slot_expr(relation.first_slot + column), conditions)) {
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

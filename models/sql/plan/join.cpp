#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <tuple>

#include "xactsim/sql/plan/access_path.hpp"
#include "xactsim/sql/plan/join_search.hpp"
#include "xactsim/sql/plan/planner.hpp"

namespace xactsim::pgsql {
namespace {

using Conditions = std::vector<const Expr*>;

constexpr std::int64_t kFewRows = 1000;

std::optional<Expr> all_of_these(const Conditions& conditions) {
  std::vector<Expr> copies;
  copies.reserve(conditions.size());
  for (const Expr* condition : conditions) {
    copies.push_back(*condition);
  }
  // As PostgreSQL does, test the cheap ones first.
  std::ranges::stable_sort(copies, {}, &Expr::waits);
  return copies.empty() ? std::nullopt : std::optional{conjunction(std::move(copies))};
}

void remove_all(Conditions& conditions, const Conditions& unwanted) {
  std::erase_if(conditions, [&](const Expr* condition) { return std::ranges::count(unwanted, condition) > 0; });
}

std::vector<Expr> waiting_keys(const AccessPath& path) {
  std::vector<Expr> keys = path.equal;
  for (const std::optional<KeyBound>& bound : {path.lower, path.upper}) {
    keys.push_back(bound ? bound->value : Expr{});
  }
  if (path.members) {
    keys.insert(keys.end(), path.members->arguments.begin(), path.members->arguments.end());
  }
  for (const std::vector<AccessPath>* others : {&path.alternatives, &path.otherwise}) {
    for (const AccessPath& other : *others) {
      std::ranges::move(waiting_keys(other), std::back_inserter(keys));
    }
  }
  std::erase_if(keys, [](const Expr& key) { return !key.waits; });
  return keys;
}

/// A WHERE that no null can pass makes an outer join an inner one, which frees the join order.
void reduce_outer_joins(Level& level) {
  for (auto relation = level.relations.rbegin(); relation != level.relations.rend(); ++relation) {
    const bool rejects_nulls = std::ranges::any_of(level.conditions, [&](const Expr& condition) {
      return (condition.op == Op::kStrict || condition.op == Op::kAny) &&
             std::ranges::any_of(
                 std::span{condition.arguments}.first(condition.op == Op::kAny ? 1 : condition.arguments.size()),
                 [&](const Expr& side) {
                   return side.op == Op::kSlot && relations_in(level, side) == 1ULL << relation->source.cursor;
                 });
    });
    if (relation->source.outer && rejects_nulls) {
      relation->source.outer = false;
      std::ranges::move(std::exchange(relation->on, {}), std::back_inserter(level.conditions));
    }
  }
}

/// Whether a LIMIT can end the scan, once the rows come in the windows' order. No window may look ahead.
bool may_stream_windows(const Query& query) {
  const auto is_first_order = [&](std::span<const SortKey> keys) {
    return std::ranges::equal(keys, query.windows[0].keys, [](const SortKey& a, const SortKey& b) {
      return is_same(a.value, b.value) && a.descending == b.descending && a.nulls_first == b.nulls_first;
    });
  };
  const auto looks_back = [&](const Window& window) {
    using enum Window::Kind;
    return is_first_order(window.keys) &&
           (window.kind <= kDenseRank || (window.kind == kLag && window.arguments.size() == 1) ||
            (window.kind >= kFirstValue && window.counts_rows && window.end.value_or(1) <= 0));
  };
  return !query.windows.empty() && query.limit && !query.grouped && !query.distinct &&
         (query.order_by.empty() || is_first_order(query.order_by)) && std::ranges::all_of(query.windows, looks_back);
}

/// Builds nested loops greedily: next comes whichever relation is then cheapest to reach.
class JoinPlanner {
 public:
  JoinPlanner(Context& context, Level& level) : context_{context}, level_{level}, query_{level.query} {
    for (const Expr& condition : level.conditions) {
      pending_.push_back(&condition);
    }
  }

  void plan() {
    // With a table to scan, a volatile condition is tested for each row, even if it reads no column.
    Conditions gate = testable(pending_, 0);
    std::erase_if(gate, [&](const Expr* condition) { return condition->is_volatile && !level_.relations.empty(); });
    query_.gate = all_of_these(gate);
    remove_all(pending_, gate);
    while (query_.from.size() < level_.relations.size()) {
      place(next_relation());
    }
    query_.streams_windows |= may_stream_windows(query_) && query_.windows[0].keys.empty();
    if (query_.modification || query_.locks_rows || context_.row_number) {
      query_.recheck = all_of_these(recheck_);
    }
  }

 private:
  static std::uint64_t bit(const Relation& relation) { return 1ULL << relation.source.cursor; }

  [[nodiscard]] Conditions testable(const Conditions& conditions, std::uint64_t known) const {
    Conditions result;
    std::ranges::copy_if(conditions, std::back_inserter(result),
                         [&](const Expr* condition) { return (relations_in(level_, *condition) & ~known) == 0; });
    return result;
  }

  /// What can narrow down this relation's rows, once the `known` relations have theirs.
  [[nodiscard]] Conditions conditions_for(const Relation& relation, std::uint64_t known) const {
    Conditions own;
    for (const Expr& condition : relation.on) {
      own.push_back(&condition);
    }
    return relation.source.outer ? own : testable(pending_, known | bit(relation));
  }

  [[nodiscard]] bool is_ready(const Relation& relation) const {
    std::uint64_t needs = 0;
    for (const Slot slot : relation.reads) {
      needs |= relations_in(level_, slot_expr(slot));
    }
    for (const Expr& condition : relation.on) {
      needs |= relations_in(level_, condition);
    }
    return (placed_ & bit(relation)) == 0 && (needs & ~placed_ & ~bit(relation)) == 0;
  }

  /// Best is a cheap path now; then one that waiting for the other relations would not improve.
  [[nodiscard]] std::tuple<bool, int, int> merit_of(const Relation& relation) const {
    if (relation.source.kind != Source::Kind::kTable) {
      return {!relation.source.outer, AccessChoice::kUniqueList, 0};
    }
    const int now = choose_access(level_, relation, conditions_for(relation, placed_)).rank;
    const int at_best = choose_access(level_, relation, conditions_for(relation, ~0ULL)).rank;
    return {!relation.source.outer, now, now - at_best};
  }

  Relation& next_relation() {
    Relation* best = nullptr;
    std::tuple<bool, int, int> best_merit;
    for (Relation& relation : level_.relations) {
      if (is_ready(relation) && (best == nullptr || merit_of(relation) > best_merit)) {
        best = &relation;
        best_merit = merit_of(relation);
      }
    }
    if (best == nullptr) {
      refuse(query_.where.file, query_.where.line, "this nesting of outer joins is not modelled");
    }
    return *best;
  }

  void place(Relation& relation) {
    const Conditions conditions = conditions_for(relation, placed_);
    const Conditions newly_testable = testable(pending_, placed_ | bit(relation));
    const bool is_target = query_.modification && query_.modification->target_cursor == relation.source.cursor;
    const std::optional<std::int64_t> hinted_rows = context_.hint.rows;
    Source source = relation.source;
    AccessChoice choice;
    if (source.kind == Source::Kind::kTable) {
      choice = choose_path(relation, conditions, source.table->name.name);
      if (!source.expands) {
        use_index_order(relation, {&choice, 1}, {&relation, 1});
      }
    }
    if ((!source.outer || is_target) && !choice.path.assumed_rows) {
      recheck_.insert(recheck_.end(), conditions.begin(), conditions.end());
    }
    const bool is_unique = choice.rank == AccessChoice::kUnique;
    query_.is_plain_range = level_.relations.size() == 1 && source.kind == Source::Kind::kTable;
    if (source.expands) {
      expand(relation, conditions, hinted_rows, source);
    } else {
      follow_choice(relation, conditions, std::move(choice), source);
    }
    source.filter = source.outer ? all_of_these(newly_testable) : std::nullopt;
    if (is_target) {
      query_.modification->target = query_.from.size();
    }
    query_.from.push_back(std::move(source));
    remove_all(pending_, newly_testable);
    repeats_ = repeats_ || !is_unique;
    placed_ |= bit(relation);
  }

  void follow_choice(const Relation& relation, Conditions conditions, AccessChoice choice, Source& source) {
    choice.path.may_yield_to_scan = choice.path.index && source.table->storage.row_count() < kFewRows &&
                                    !choice.path.assumed_rows && !query_.is_ordered && !query_.first_row_decides &&
                                    query_.windows.empty();
    const Conditions all = conditions;
    remove_all(conditions, choice.satisfied);
    source.match = all_of_these(conditions);
    source.match_in_scan = choice.path.may_yield_to_scan ? all_of_these(all) : std::nullopt;
    remove_all(conditions, choice.bounds);
    query_.is_plain_range =
        query_.is_plain_range && conditions.empty() && choice.satisfied.empty() && !choice.path.assumed_rows;
    source.path = std::move(choice.path);
    source.arguments = source.kind == Source::Kind::kTable ? waiting_keys(source.path) : source.arguments;
    add_loads(relation, source);
  }

  /// Plans each member as a table of its own, with the parent's slots.
  void expand(const Relation& parent, const Conditions& conditions, std::optional<std::int64_t> hinted_rows,
              Source& source) {
    source.key_filters = key_filters(context_, level_, parent, conditions);
    std::vector<Relation> members;
    std::vector<AccessChoice> choices;
    for (Source& member : source.members) {
      member.lock = source.lock;
      members.push_back({member, parent.first_slot, parent.width, {}, {}, parent.loads_all, parent.system_slots});
      context_.hint.rows = hinted_rows;
      choices.push_back(choose_path(members.back(), conditions, source.table->name.name));
    }
    if (!members.empty()) {
      order_members(parent, members, choices, source);
    }
    for (std::size_t i = 0; i < members.size(); ++i) {
      source.members[i] = members[i].source;
      follow_choice(members[i], conditions, std::move(choices[i]), source.members[i]);
    }
    add_loads(parent, source);
  }

  /// Members that are read one after another give rows in order if only one is left, or if they are ranges of the key.
  void order_members(const Relation& parent, std::vector<Relation>& members, std::vector<AccessChoice>& choices,
                     const Source& source) {
    const Table& table = *source.table;
    const std::optional<SortKey> first = wanted_order().empty() ? std::nullopt : std::optional{wanted_order()[0]};
    const bool is_flat =
        table.partitioning && table.partitioning->columns.size() == 1 && members.size() == table.children.size();
    const bool leaves_one = is_flat && std::ranges::any_of(source.key_filters, [](const KeyFilter& filter) {
                              return filter.function == is_equal && filter.values.arguments.size() == 2 &&
                                     filter.values.arguments[1].op != Op::kElements &&
                                     filter.values.arguments[1].op != Op::kQueryRows;
                            });
    const bool follows_key = first && is_flat && table.partitioning->strategy == Partitioning::Strategy::kRange &&
                             !table.children.back()->bound.is_default && first->value.op == Op::kSlot &&
                             first->value.slot == parent.first_slot + table.partitioning->columns[0];
    if (follows_key && first->descending) {
      std::ranges::reverse(members);
      std::ranges::reverse(choices);
    }
    if (follows_key || leaves_one) {
      use_index_order(parent, choices, members);
    } else if (first && !members[0].source.table->indexes.empty() && (query_.limit || query_.grouped) &&
               query_.from.empty() && choices[0].rank < AccessChoice::kUniqueList) {
      context_.program.warn(query_.where,
                            fmt::format("all matching rows of {} are read to find the first in order, where "
                                        "PostgreSQL might merge its partitions' indexes",
                                        table.name.name));
    }
  }

  AccessChoice choose_path(const Relation& relation, const Conditions& conditions, const std::string& name) {
    AccessChoice choice = choose_access(level_, relation, conditions);
    // A queue's workers must all start at its head, whatever the model knows of its rows.
    const bool is_queue = relation.source.lock && relation.source.lock->wait == postgres::WaitPolicy::skip &&
                          query_.limit && choice.rank < AccessChoice::kUniqueList;
    if (context_.hint.rows && (query_.modification || context_.depth == 1 || choice.rank == AccessChoice::kAssumed)) {
      assume_rows(level_, relation, conditions, *std::exchange(context_.hint.rows, std::nullopt), choice);
    } else if (is_queue && (choice.rank == AccessChoice::kAssumed || choice.path.assumed_rows)) {
      choice = {.partial = std::move(choice.partial)};
    } else if (choice.rank == AccessChoice::kAssumed) {
      if (!context_.lacks_data && !context_.program.may_approximate && !context_.row_number) {
        refuse(query_.where.file, query_.where.line,
               fmt::format("cannot work out which rows of {} match, as the model does not compute a value in the "
                           "conditions or search their index; say how many with a hint such as /* xactsim: rows=20 */",
                           name));
      }
      assume_rows(level_, relation, conditions, 1, choice);
      context_.program.warn(query_.where,
                            fmt::format("cannot work out which rows of {} match; assumed 1 (a comment such "
                                        "as /* xactsim: rows=20 */ can say better)",
                                        name));
    }
    if (choice.rank == AccessChoice::kSequential && repeats_ && !conditions.empty() &&
        relation.source.table->storage.row_count() > kFewRows) {
      context_.program.warn(
          query_.where,
          fmt::format(
              "no index serves the join to {}, and hash joins are not modelled; it is scanned once for each outer row",
              name));
    }
    return choice;
  }

  /// The order in which the query would like its rows: that of ORDER BY, or of a lone min() or max().
  [[nodiscard]] std::vector<SortKey> wanted_order() const {
    if (!query_.windows.empty()) {
      return may_stream_windows(query_) ? query_.windows[0].keys : std::vector<SortKey>{};
    }
    if (!query_.grouped) {
      return query_.order_by;
    }
    if (query_.aggregates.size() != 1 || !query_.group_by.empty() || level_.relations.size() != 1) {
      return {};
    }
    const Aggregate& only = query_.aggregates[0];
    const bool is_max = only.kind == Aggregate::Kind::kMax;
    return is_max || only.kind == Aggregate::Kind::kMin ? std::vector<SortKey>{{only.argument, is_max, is_max}}
                                                        : std::vector<SortKey>{};
  }

  /// `choices` are the paths to `tables`, which are the relation itself or its members.
  void use_index_order(const Relation& relation, std::span<AccessChoice> choices, std::span<const Relation> tables) {
    const std::vector<SortKey> keys = wanted_order();
    if (keys.empty() || !query_.from.empty() || relation.source.outer ||
        (choices[0].rank == AccessChoice::kUnique && level_.relations.size() > 1)) {
      return;
    }
    context_.size.min_max_plans += query_.grouped ? 1 : 0;
    for (std::size_t i = 0; i < choices.size(); ++i) {
      if (!provide_order(tables[i], choices[i], keys, query_.grouped || query_.limit)) {
        context_.size.min_max_plans += query_.grouped ? 1 : 0;
        return;
      }
    }
    query_.first_row_decides = query_.grouped;
    query_.streams_windows = !query_.windows.empty();
    if (!query_.grouped) {
      query_.order_by.clear();
    }
  }

  void note_role(TableColumn column, std::size_t read) const {
    if (column.first == nullptr || column.second >= column.first->columns.size()) {
      return;
    }
    if (const auto sink = context_.sinks.find(read); sink == context_.sinks.end()) {
      context_.program.column_roles.note_steering(column);
    } else if (sink->second == Context::Sink::kReturned) {
      context_.returned->push_back(column);
    }
  }

  void add_loads(const Relation& relation, Source& source) const {
    const std::size_t columns = source.table != nullptr ? source.table->columns.size() : relation.width;
    std::vector<bool> wanted(relation.width);
    std::fill_n(wanted.begin(), columns, relation.loads_all);
    for (std::size_t read = level_.first_read; read < context_.reads.size(); ++read) {
      if (const Slot slot = context_.reads[read];
          slot >= relation.first_slot && slot < relation.first_slot + relation.width) {
        wanted[slot - relation.first_slot] = true;
        note_role({source.table, slot - relation.first_slot}, read);
      }
    }
    for (std::size_t column = 0; column < relation.width; ++column) {
      if (wanted[column]) {
        const Slot slot = relation.first_slot + static_cast<Slot>(column);
        source.loads.push_back({column < columns ? column : ColumnLoad::kCtid + (slot - *relation.system_slots), slot});
      }
    }
    std::vector<Slot> tested;
    collect_slots(source.match_in_scan.value_or(source.match.value_or(Expr{})), tested);
    const auto later = std::stable_partition(source.loads.begin(), source.loads.end(), [&](const ColumnLoad& load) {
      return std::ranges::count(tested, load.slot) > 0;
    });
    source.loads_to_match = static_cast<std::size_t>(later - source.loads.begin());
  }

  Context& context_;
  Level& level_;
  Query& query_;
  Conditions pending_;
  Conditions recheck_;
  std::uint64_t placed_ = 0;
  bool repeats_ = false;  ///< The relations placed so far may give more than one row.
};

}  // namespace

void add_conditions(Expr condition, std::vector<Expr>& conditions) {
  if (condition.op != Op::kAnd) {
    conditions.push_back(std::move(condition));
    return;
  }
  for (Expr& part : condition.arguments) {
    add_conditions(std::move(part), conditions);
  }
}

void make_outer(Context& context, std::size_t first_relation, Expr condition) {
  Level& level = *context.scope->level;
  for (std::size_t i = first_relation; i < level.relations.size(); ++i) {
    level.relations[i].source.outer = true;
  }
  std::vector<Expr> parts;
  add_conditions(std::move(condition), parts);
  for (Expr& part : parts) {
    const auto after_last_read = static_cast<std::size_t>(std::bit_width(relations_in(level, part)));
    if (first_relation < level.relations.size()) {
      level.relations[std::max(after_last_read, first_relation + 1) - 1].on.push_back(std::move(part));
    }
  }
}

void plan_join(Context& context, Level& level) {
  reduce_outer_joins(level);
  count_join_search(level, context.size);
  JoinPlanner{context, level}.plan();
}

}  // namespace xactsim::pgsql

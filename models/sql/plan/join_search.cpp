#include "xactsim/sql/plan/join_search.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "xactsim/sql/plan/access_path.hpp"
#include "xactsim/sql/value/functions.hpp"

namespace xactsim::pgsql {
namespace {

/// One bit for each relation.
using Relids = std::uint64_t;

/// The default of join_collapse_limit. Further relations are joined in the order in which they are written.
constexpr std::size_t kMostReordered = 8;

/// An equality with a column that has one value is a condition on each side, and no longer one of the join.
std::set<Relids> join_clauses(const Level& level) {
  std::vector<const Expr*> conditions;
  conditions.reserve(level.conditions.size());
  for (const Expr& condition : level.conditions) {
    conditions.push_back(&condition);
  }
  for (const Relation& relation : level.relations) {
    for (const Expr& condition : relation.on) {
      conditions.push_back(&condition);
    }
  }
  std::set<Slot> fixed;
  const auto fixes = [&](const Expr& column, const Expr& value) {
    if (column.op != Op::kSlot ||
        (relations_in(level, value) != 0 && (value.op != Op::kSlot || !fixed.contains(value.slot)))) {
      return false;
    }
    fixed.insert(column.slot);
    return true;
  };
  const auto fixes_column = [&](const Expr* condition) {
    const std::vector<Expr>& sides = condition->arguments;
    return condition->op == Op::kStrict && condition->function == is_equal &&
           (fixes(sides[0], sides[1]) || fixes(sides[1], sides[0]));
  };
  while (std::erase_if(conditions, fixes_column) > 0) {
  }
  std::set<Relids> clauses;
  for (const Expr* condition : conditions) {
    if (const Relids relids = relations_in(level, *condition); std::popcount(relids) > 1) {
      clauses.insert(relids);
    }
  }
  return clauses;
}

}  // namespace

// Models standard_join_search(), which tries every split of each set of relations into two that a clause connects.
void count_join_search(const Level& level, PlanSize& size) {
  const std::set<Relids> clauses = join_clauses(level);
  size.joins += static_cast<int>(clauses.size());
  std::vector<Relids> relids{0};
  for (std::size_t i = 0; i < std::min(level.relations.size(), kMostReordered); ++i) {
    for (std::size_t subset = 0; subset < std::size_t{1} << i; ++subset) {
      relids.push_back(relids[subset] | Relids{1} << level.relations[i].source.cursor);
    }
  }
  std::vector<bool> is_built(relids.size());
  for (std::size_t both = 1; both < relids.size(); ++both) {
    is_built[both] = std::has_single_bit(both);
    for (std::size_t left = (both - 1) & both; left > (both ^ left); left = (left - 1) & both) {
      const auto connects = [&](Relids clause) {
        return (clause & relids[left]) != 0 && (clause & relids[both ^ left]) != 0;
      };
      if (is_built[left] && is_built[both ^ left] && std::ranges::any_of(clauses, connects)) {
        is_built[both] = true;
        ++size.join_orders;
      }
    }
  }
}

}  // namespace xactsim::pgsql

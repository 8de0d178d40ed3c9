// Chooses how a table's rows are reached. It goes by rule, having no statistics: a usable index always wins.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "xactsim/sql/plan/context.hpp"

namespace xactsim::pgsql {

/// The comparison that holds with its sides swapped.
PureFunction mirrored(PureFunction function);
/// One bit for each relation of the level that an expression reads.
std::uint64_t relations_in(const Level& level, const Expr& expr);
KeyFilter::Known when_known(const Context& context, const Expr& expr);

struct AccessChoice {
  enum Rank : std::uint8_t { kSequential, kAssumed, kOpenRange, kClosedRange, kEqualPrefix, kUniqueList, kUnique };

  AccessPath path;
  Rank rank = kSequential;
  std::vector<const Expr*> satisfied;  ///< Conditions that need no further test.
  std::vector<const Expr*> bounds;     ///< Range conditions, which are tested again.
  std::vector<AccessChoice>
      partial;  ///< Through each partial index that holds the rows, one of which may give their order.
};

/// `conditions` are those that can be tested once this relation's row is known.
AccessChoice choose_access(const Level& level, const Relation& relation, std::span<const Expr* const> conditions);

/// Whether the path gives rows in the order of `keys`, once it has been turned round or given an index to do so.
bool provide_order(const Relation& relation, AccessChoice& choice, std::span<const SortKey> keys, bool stops_early);

/// Those of the conditions by which the relation's partitions can be pruned.
std::vector<KeyFilter> key_filters(const Context& context, const Level& level, const Relation& relation,
                                   std::span<const Expr* const> conditions);
/// Takes `rows` rows to meet all of the conditions.
void assume_rows(const Level& level, const Relation& relation, std::span<const Expr* const> conditions,
                 std::int64_t rows, AccessChoice& choice);

}  // namespace xactsim::pgsql

#include "xactsim/sql/plan/generic_plan.hpp"

#include <algorithm>

#include "xactsim/sql/plan/access_path.hpp"

namespace xactsim::pgsql {
namespace {

// The shares of the rows that the planner guesses for a parameter whose value it lacks.
constexpr double kShareOfClosedRange = 0.005;
constexpr double kShareOfOpenRange = 1.0 / 3;
constexpr double kShareOfLimit = 0.1;
/// Reading so many neighbouring rows costs what the planner charges for making a plan.
constexpr double kRowsWorthPlanning = 200;

}  // namespace

// A parameter is taken to pick far fewer rows than the guess. Where it doesn't, planning is a small part of the time.
bool prefers_custom_plan(const Context& context, const Query& query, const Source& source) {
  if (std::ranges::count(source.key_filters, KeyFilter::Known::kWithParameters, &KeyFilter::known) > 0) {
    return true;
  }
  const AccessPath& path = source.path;
  if (source.table == nullptr || !path.index || !path.equal.empty() || path.members || query.first_row_decides ||
      query.is_in_exists) {
    return false;
  }
  const auto is_parameter = [&](const Expr& expr) {
    return when_known(context, expr) == KeyFilter::Known::kWithParameters;
  };
  const bool guesses_range =
      (path.lower && is_parameter(path.lower->value)) || (path.upper && is_parameter(path.upper->value));
  const bool stops_at_limit = query.limit && query.order_by.empty() && !query.grouped;
  if (stops_at_limit ? !is_parameter(*query.limit) : !guesses_range) {
    return false;
  }
  const double share_of_range = !guesses_range ? 1 : path.lower && path.upper ? kShareOfClosedRange : kShareOfOpenRange;
  return static_cast<double>(source.table->storage.row_count()) * share_of_range *
             (stops_at_limit ? kShareOfLimit : 1) >
         kRowsWorthPlanning;
}

}  // namespace xactsim::pgsql

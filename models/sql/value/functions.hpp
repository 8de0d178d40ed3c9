// The operators and functions that need only their arguments. Any may throw postgres::SqlError.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "xactsim/sql/value/value.hpp"

namespace xactsim::pgsql {

using Arguments = std::span<const Datum>;
using PureFunction = Datum (*)(Arguments);

struct Builtin {
  std::string_view names;
  std::size_t arguments;  ///< The fewest that it takes.
  PureFunction function;
  bool strict = true;
};

/// Each gives null if the model does not compute it.
PureFunction find_operator(std::string_view name, std::size_t operands);
const Builtin* find_function(std::string_view name);
PureFunction cast_function(ValueType type);

/// Whether PostgreSQL has a function of this name that touches no table; its value is then just unknown.
bool is_harmless_builtin(std::string_view name);

/// Calls a strict function when an argument is unknown or a stand-in: only casts and equality see through those.
Datum call_on_vague(PureFunction function, Arguments arguments);

// The compiler recognises or builds these by address.
Datum is_equal(Arguments pair);
Datum is_less(Arguments pair);
Datum is_at_most(Arguments pair);
Datum is_greater(Arguments pair);
Datum is_at_least(Arguments pair);
Datum is_distinct(Arguments pair);
Datum add_numbers(Arguments pair);
Datum subtract_numbers(Arguments pair);
Datum multiply_numbers(Arguments pair);
Datum divide_numbers(Arguments pair);
Datum remainder_of(Arguments pair);
Datum logical_not(Arguments one);
Datum array_element(Arguments array_and_index);
Datum make_row(Arguments fields);
Datum unknown_result(Arguments ignored);
/// random() and gen_random_uuid(), as functions of two integers and then random()'s own bounds, if any.
Datum seeded_random(Arguments seeds);
Datum seeded_uuid(Arguments seeds);

}  // namespace xactsim::pgsql

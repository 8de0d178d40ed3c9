// A quick way through the commonest conditions, which a sequential scan tests on every row.
#pragma once

#include <optional>

#include "xactsim/sql/tree/expression.hpp"

namespace xactsim::pgsql {

/// What `evaluate` would give, if the condition only adds, subtracts and compares known integers. Otherwise nothing.
std::optional<bool> test_on_integers(const Expr& condition, const Registers& registers);

}  // namespace xactsim::pgsql

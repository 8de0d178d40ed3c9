// The expressions of \set, \if and \repeat.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "xactsim/sim/random.hpp"
#include "xactsim/workload/pgbench/value.hpp"
#include "xactsim/workload/pgbench/variables.hpp"

namespace xactsim::workload::pgbench {

// clang-format off
enum class Operation : std::uint8_t {
  kConstant, kVariable,
  kAnd, kOr, kCase,  // These evaluate an argument only if they need it.
  kIs, kDebug,       // These take NULL; all that follow give NULL for it.
  kNot, kEqual, kNotEqual, kLess, kLessOrEqual,
  kAdd, kSubtract, kMultiply, kDivide, kModulo, kBitAnd, kBitOr, kBitXor, kShiftLeft, kShiftRight,
  kAbs, kLeast, kGreatest, kInt, kDouble, kSqrt, kLn, kExp, kPow,
  kRandom, kRandomExponential, kRandomGaussian, kRandomZipfian, kHashMurmur2, kHashFnv1a, kPermute,
  kSpread,  // Only spread_keys() makes it.
};
// clang-format on

constexpr bool is_random(Operation operation) {
  return operation >= Operation::kRandom && operation <= Operation::kRandomZipfian;
}

struct Expression {
  Operation operation = Operation::kConstant;
  Value constant;
  Slot variable = 0;
  std::vector<Expression> arguments;  ///< A CASE has conditions and results in turn, then its ELSE.
  int height = 1;
};

inline constexpr int kMaxExpressionHeight = 200;
inline constexpr std::size_t kMaxArguments = 16;

/// Both throw ExpressionError.
Expression parse_expression(std::string_view text, VariableNames& names);
Value evaluate(const Expression& expression, const Variables& variables, sim::Random& random);

}  // namespace xactsim::workload::pgbench

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <cmath>

#include "xactsim/workload/pgbench/expression.hpp"
#include "xactsim/workload/pgbench/functions.hpp"
#include "xactsim/workload/pgbench/spread.hpp"

namespace xactsim::workload::pgbench {
namespace {

using Arguments = boost::container::static_vector<Value, kMaxArguments>;

bool is_missing(const Value& value) {
  return std::holds_alternative<Null>(value) || std::holds_alternative<Unknown>(value);
}
bool is_double(const Value& value) { return std::holds_alternative<double>(value); }

std::int64_t integer_arithmetic(Operation operation, std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  bool overflowed = false;
  if (operation == Operation::kAdd) {
    overflowed = __builtin_add_overflow(left, right, &result);
  } else if (operation == Operation::kSubtract) {
    overflowed = __builtin_sub_overflow(left, right, &result);
  } else if (operation == Operation::kMultiply) {
    overflowed = __builtin_mul_overflow(left, right, &result);
  } else if (right == 0) {
    throw ExpressionError{"division by zero"};
  } else if (right == -1) {  // The processor traps on the smallest integer over -1.
    overflowed = operation == Operation::kDivide && __builtin_sub_overflow(0, left, &result);
  } else {
    result = operation == Operation::kDivide ? left / right : left % right;
  }
  if (overflowed) {
    throw ExpressionError{"bigint out of range"};
  }
  return result;
}

Value arithmetic(Operation operation, const Value& left, const Value& right) {
  if (operation == Operation::kModulo || (!is_double(left) && !is_double(right))) {
    return integer_arithmetic(operation, to_integer(left), to_integer(right));
  }
  const double a = to_double(left);
  const double b = to_double(right);
  switch (operation) {
    case Operation::kAdd:
      return a + b;
    case Operation::kSubtract:
      return a - b;
    case Operation::kMultiply:
      return a * b;
    default:
      return a / b;
  }
}

std::partial_ordering order_of(const Value& left, const Value& right) {
  if (is_double(left) || is_double(right)) {
    return to_double(left) <=> to_double(right);
  }
  return to_integer(left) <=> to_integer(right);
}

Value extreme(const Arguments& values, std::partial_ordering wanted) {
  Value best = values[0];
  for (const Value& value : values) {
    best = order_of(value, best) == wanted ? value : best;
  }
  return std::any_of(values.begin(), values.end(), is_double) ? Value{to_double(best)} : best;
}

Value apply_operation(Operation operation, const Arguments& values, sim::Random& random) {
  const auto integer = [&values](std::size_t index) { return to_integer(values[index]); };
  const auto real = [&values](std::size_t index) { return to_double(values[index]); };
  switch (operation) {
    case Operation::kNot:
      return !to_boolean(values[0]);
    case Operation::kEqual:
      return std::is_eq(order_of(values[0], values[1]));
    case Operation::kNotEqual:
      return std::is_neq(order_of(values[0], values[1]));
    case Operation::kLess:
      return std::is_lt(order_of(values[0], values[1]));
    case Operation::kLessOrEqual:
      return std::is_lteq(order_of(values[0], values[1]));
    case Operation::kBitAnd:
      return integer(0) & integer(1);
    case Operation::kBitOr:
      return integer(0) | integer(1);
    case Operation::kBitXor:
      return integer(0) ^ integer(1);
    case Operation::kShiftLeft:  // Counts wrap at 64, as they do on the processors that pgbench runs on.
      return integer(0) << (integer(1) & 63);
    case Operation::kShiftRight:
      return integer(0) >> (integer(1) & 63);
    case Operation::kAbs:
      return real(0) < 0 ? arithmetic(Operation::kSubtract, std::int64_t{0}, values[0]) : values[0];
    case Operation::kLeast:
      return extreme(values, std::partial_ordering::less);
    case Operation::kGreatest:
      return extreme(values, std::partial_ordering::greater);
    case Operation::kInt:
      return integer(0);
    case Operation::kDouble:
      return real(0);
    case Operation::kSqrt:
      return std::sqrt(real(0));
    case Operation::kLn:
      return std::log(real(0));
    case Operation::kExp:
      return std::exp(real(0));
    case Operation::kPow:
      return std::pow(real(0), real(1));
    case Operation::kRandom:
      return random_uniform(random, integer(0), integer(1));
    case Operation::kRandomExponential:
      return random_exponential(random, integer(0), integer(1), real(2));
    case Operation::kRandomGaussian:
      return random_gaussian(random, integer(0), integer(1), real(2));
    case Operation::kRandomZipfian:
      return random_zipfian(random, integer(0), integer(1), real(2));
    case Operation::kHashMurmur2:
      return hash_murmur2(integer(0), integer(1));
    case Operation::kHashFnv1a:
      return hash_fnv1a(integer(0), integer(1));
    case Operation::kPermute:
      return permute(integer(0), integer(1), integer(2));
    case Operation::kSpread:
      return spread_key(random, integer(0), integer(1), integer(2), integer(3));
    default:
      return arithmetic(operation, values[0], values[1]);
  }
}

/// Unlike SQL's, pgbench's AND and OR give NULL as soon as they meet it.
Value evaluate_logic(const Expression& expression, const Variables& variables, sim::Random& random) {
  const bool decisive = expression.operation == Operation::kOr;
  for (const Expression& argument : expression.arguments) {
    const Value value = evaluate(argument, variables, random);
    if (is_missing(value) || to_boolean(value) == decisive) {
      return value;
    }
  }
  return !decisive;
}

Value evaluate_case(const std::vector<Expression>& parts, const Variables& variables, sim::Random& random) {
  for (std::size_t when = 0; when + 1 < parts.size(); when += 2) {
    if (is_true(evaluate(parts[when], variables, random))) {
      return evaluate(parts[when + 1], variables, random);
    }
  }
  return evaluate(parts.back(), variables, random);
}

Value evaluate_call(const Expression& expression, const Variables& variables, sim::Random& random) {
  Arguments values;
  for (const Expression& argument : expression.arguments) {
    values.push_back(evaluate(argument, variables, random));
  }
  if (expression.operation == Operation::kIs) {
    return values[0] == values[1];
  }
  if (expression.operation == Operation::kDebug) {
    return values[0];
  }
  const auto missing = std::find_if(values.begin(), values.end(), is_missing);
  return missing != values.end() ? *missing : apply_operation(expression.operation, values, random);
}

}  // namespace

Value evaluate(const Expression& expression, const Variables& variables, sim::Random& random) {
  switch (expression.operation) {
    case Operation::kConstant:
      return expression.constant;
    case Operation::kVariable:
      return variables.value(expression.variable);
    case Operation::kAnd:
    case Operation::kOr:
      return evaluate_logic(expression, variables, random);
    case Operation::kCase:
      return evaluate_case(expression.arguments, variables, random);
    default:
      return evaluate_call(expression, variables, random);
  }
}

}  // namespace xactsim::workload::pgbench

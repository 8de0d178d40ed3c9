#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "xactsim/postgres/sql_error.hpp"
#include "xactsim/sql/parse/lexer.hpp"
#include "xactsim/sql/value/functions.hpp"

namespace xactsim::pgsql {
namespace {

/// A number, or unknown for text that is not one: a date, an interval or JSON.
Datum as_operand(const Datum& value) {
  return value.type() == Datum::Type::text ? parse_number(value.as_text()).value_or(Datum::unknown()) : value;
}

/// `on_integers` stores its result, and returns whether that overflowed.
template <typename OnIntegers, typename OnReals>
Datum arithmetic(Arguments pair, OnIntegers on_integers, OnReals on_reals) {
  if (pair[0].is_integer() && pair[1].is_integer()) {
    std::int64_t result = 0;
    if (on_integers(pair[0].as_integer(), pair[1].as_integer(), &result)) {
      throw postgres::SqlError{"22003", "bigint out of range"};
    }
    return Datum::integer(result);
  }
  if (pair[0].is_number() && pair[1].is_number()) {
    const double result = on_reals(pair[0].as_real(), pair[1].as_real());
    return std::isfinite(result) ? Datum::real(result) : Datum::unknown();
  }
  const std::array operands{as_operand(pair[0]), as_operand(pair[1])};
  return operands[0].is_number() && operands[1].is_number() ? arithmetic(operands, on_integers, on_reals)
                                                            : Datum::unknown();
}

void check_divisor(const Datum& divisor) {
  if (const Datum number = as_operand(divisor); number.is_number() && number.as_real() == 0) {
    throw postgres::SqlError{"22012", "division by zero"};
  }
}

Datum is_unequal(Arguments pair) { return Datum::boolean(compare_values(pair[0], pair[1]) != 0); }
Datum negate_number(Arguments one) { return subtract_numbers(std::array{Datum::integer(0), one[0]}); }

template <ValueType kType>
Datum cast_to(Arguments one) {
  return convert(one[0], kType);
}

template <typename Operation>
Datum bitwise(Arguments pair) {
  const bool integers = pair[0].is_integer() && pair[1].is_integer();
  return integers ? Datum::integer(Operation{}(pair[0].as_integer(), pair[1].as_integer())) : Datum::unknown();
}

struct ShiftLeft {
  std::int64_t operator()(std::int64_t bits, std::int64_t by) const { return bits << (by & 63); }
};
struct ShiftRight {
  std::int64_t operator()(std::int64_t bits, std::int64_t by) const { return bits >> (by & 63); }
};

Datum concatenate(Arguments pair) {
  const auto is_array = [](const Datum& value) {
    const std::string text = to_text(value);
    return text.starts_with('{') && text.ends_with('}') && text.find("\":") == std::string::npos;
  };
  if (!is_array(pair[0])) {
    return checked_text(to_text(pair[0]) + to_text(pair[1]));
  }
  std::vector<Datum> elements;
  append_elements(pair[0], elements);
  if (is_array(pair[1])) {
    append_elements(pair[1], elements);
  } else {
    elements.push_back(pair[1]);
  }
  return make_array(elements);
}

bool is_like(std::string_view text, std::string_view pattern) {
  std::size_t at = 0;
  std::size_t next = 0;
  std::optional<std::pair<std::size_t, std::size_t>> retry;  // After the last %: pattern and text positions.
  while (at < text.size()) {
    const bool escaped = next + 1 < pattern.size() && pattern[next] == '\\';
    if (next < pattern.size() && pattern[next] == '%') {
      retry = {++next, at};
    } else if (next < pattern.size() && (pattern[next] == '_' || pattern[next + (escaped ? 1 : 0)] == text[at])) {
      next += escaped ? 2 : 1;
      ++at;
    } else if (retry) {
      next = retry->first;
      at = ++retry->second;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('%', next) == std::string_view::npos;
}

template <bool kFoldCase, bool kWanted>
Datum like(Arguments pair) {
  const auto text = [](const Datum& value) { return kFoldCase ? lower_case(to_text(value)) : to_text(value); };
  return Datum::boolean(is_like(text(pair[0]), text(pair[1])) == kWanted);
}

}  // namespace

Datum is_equal(Arguments pair) { return Datum::boolean(compare_values(pair[0], pair[1]) == 0); }
Datum is_less(Arguments pair) { return Datum::boolean(compare_values(pair[0], pair[1]) < 0); }
Datum is_at_most(Arguments pair) { return Datum::boolean(compare_values(pair[0], pair[1]) <= 0); }
Datum is_greater(Arguments pair) { return Datum::boolean(compare_values(pair[0], pair[1]) > 0); }
Datum is_at_least(Arguments pair) { return Datum::boolean(compare_values(pair[0], pair[1]) >= 0); }
Datum logical_not(Arguments one) { return Datum::boolean(!to_bool(one[0])); }
Datum unknown_result(Arguments /*ignored*/) { return Datum::unknown(); }

Datum is_distinct(Arguments pair) {
  if (pair[0].is_unknown() || pair[1].is_unknown()) {
    return Datum::unknown();
  }
  if (pair[0].is_null() || pair[1].is_null()) {
    return Datum::boolean(pair[0].is_null() != pair[1].is_null());
  }
  return is_vague(pair[0]) || is_vague(pair[1]) ? call_on_vague(is_unequal, pair) : is_unequal(pair);
}

Datum add_numbers(Arguments pair) {
  const auto on_integers = [](auto a, auto b, auto* sum) { return __builtin_add_overflow(a, b, sum); };
  return arithmetic(pair, on_integers, std::plus{});
}

Datum subtract_numbers(Arguments pair) {
  const auto on_integers = [](auto a, auto b, auto* difference) { return __builtin_sub_overflow(a, b, difference); };
  return arithmetic(pair, on_integers, std::minus{});
}

Datum multiply_numbers(Arguments pair) {
  const auto on_integers = [](auto a, auto b, auto* product) { return __builtin_mul_overflow(a, b, product); };
  return arithmetic(pair, on_integers, std::multiplies{});
}

Datum divide_numbers(Arguments pair) {
  check_divisor(pair[1]);
  const auto on_integers = [](std::int64_t a, std::int64_t b, std::int64_t* quotient) {
    return __builtin_mul_overflow(b == -1 ? a : a / b, b == -1 ? -1 : 1, quotient);
  };
  return arithmetic(pair, on_integers, std::divides{});
}

Datum remainder_of(Arguments pair) {
  check_divisor(pair[1]);
  const auto on_integers = [](std::int64_t a, std::int64_t b, std::int64_t* remainder) {
    *remainder = b == -1 ? 0 : a % b;
    return false;
  };
  return arithmetic(pair, on_integers, [](double a, double b) { return std::fmod(a, b); });
}

PureFunction cast_function(ValueType type) {
  using enum ValueType;
  static constexpr std::array<PureFunction, 5> kCasts{nullptr, cast_to<kBoolean>, cast_to<kInteger>, cast_to<kReal>,
                                                      cast_to<kText>};
  return kCasts[static_cast<std::size_t>(type)];
}

Datum call_on_vague(PureFunction function, Arguments arguments) {
  const bool sees_identity = function == is_equal || function == is_unequal || function == cast_to<ValueType::kText> ||
                             function == cast_to<ValueType::kInteger> || function == cast_to<ValueType::kReal>;
  return sees_identity && std::ranges::all_of(arguments, is_stand_in) ? function(arguments) : Datum::unknown();
}

PureFunction find_operator(std::string_view name, std::size_t operands) {
  static constexpr auto kOperators = std::to_array<Builtin>({
      {"=", 2, is_equal},
      {"<>", 2, is_unequal},
      {"<", 2, is_less},
      {"<=", 2, is_at_most},
      {">", 2, is_greater},
      {">=", 2, is_at_least},
      {"+", 2, add_numbers},
      {"-", 2, subtract_numbers},
      {"*", 2, multiply_numbers},
      {"/", 2, divide_numbers},
      {"%", 2, remainder_of},
      {"&", 2, bitwise<std::bit_and<>>},
      {"|", 2, bitwise<std::bit_or<>>},
      {"#", 2, bitwise<std::bit_xor<>>},
      {"<<", 2, bitwise<ShiftLeft>},
      {">>", 2, bitwise<ShiftRight>},
      {"||", 2, concatenate},
      {"~~", 2, like<false, true>},
      {"!~~", 2, like<false, false>},
      {"~~*", 2, like<true, true>},
      {"!~~*", 2, like<true, false>},
      {"+", 1, [](Arguments one) { return one[0]; }},
      {"-", 1, negate_number},
  });
  const auto* found = std::ranges::find_if(
      kOperators, [&](const Builtin& entry) { return entry.names == name && entry.arguments == operands; });
  return found != kOperators.end()      ? found->function
         : name == "^" && operands == 2 ? find_function("power")->function
                                        : nullptr;
}

}  // namespace xactsim::pgsql

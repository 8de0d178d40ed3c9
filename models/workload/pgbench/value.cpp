#include "xactsim/workload/pgbench/value.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "xactsim/workload/pgbench/characters.hpp"

namespace xactsim::workload::pgbench {
namespace {

template <typename Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

[[noreturn]] void cannot_coerce(const Value& value, std::string_view to) {
  constexpr std::array<std::string_view, 5> kKinds{"null", "boolean", "int", "double",
                                                   "a value that the model does not compute"};
  throw ExpressionError{fmt::format("cannot coerce {} to {}", kKinds.at(value.index()), to)};
}

}  // namespace

std::optional<Value> parse_value(std::string_view text) {
  const std::string word = lower_case(trimmed(text));
  if (word.empty()) {
    return std::nullopt;
  }
  const auto abbreviates = [&word](std::string_view full) { return full.starts_with(word); };
  if (word == "null") {
    return Value{};
  }
  if (abbreviates("true") || abbreviates("yes") || word == "on") {
    return Value{true};
  }
  if (abbreviates("false") || abbreviates("no") || word == "off" || word == "of") {
    return Value{false};
  }
  const std::string_view number = std::string_view{word}.substr(word.starts_with('+') ? 1 : 0);
  if (number.find_first_not_of("-0123456789") == std::string_view::npos) {
    return parse_whole_text<std::int64_t>(number);
  }
  return parse_whole_text<double>(number);
}

std::int64_t to_integer(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return *integer;
  }
  if (const auto* real = std::get_if<double>(&value)) {
    const double rounded = std::nearbyint(*real);
    if (std::isnan(rounded) || rounded < -0x1p63 || rounded >= 0x1p63) {
      throw ExpressionError{fmt::format("{} does not fit a 64-bit integer", *real)};
    }
    return static_cast<std::int64_t>(rounded);
  }
  cannot_coerce(value, "int");
}

double to_double(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) {
    return *real;
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return static_cast<double>(*integer);
  }
  cannot_coerce(value, "double");
}

bool to_boolean(const Value& value) {
  if (const auto* boolean = std::get_if<bool>(&value)) {
    return *boolean;
  }
  cannot_coerce(value, "boolean");
}

bool is_true(const Value& value) {
  if (const auto* boolean = std::get_if<bool>(&value)) {
    return *boolean;
  }
  return std::holds_alternative<Unknown>(value) || (!std::holds_alternative<Null>(value) && to_double(value) != 0);
}

}  // namespace xactsim::workload::pgbench

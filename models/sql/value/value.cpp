#include "xactsim/sql/value/value.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "xactsim/postgres/sql_error.hpp"
#include "xactsim/sim/random.hpp"
#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::pgsql {
namespace {

using Type = Datum::Type;

[[noreturn]] void throw_invalid_input(const char* type, const Datum& value) {
  throw postgres::SqlError{"22P02", fmt::format("invalid input syntax for type {}: \"{}\"", type, to_text(value))};
}

template <typename Number>
std::optional<Number> read_whole(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional{number} : std::nullopt;
}

/// Text as the type of `other`, if it reads as that.
Datum like_other(const Datum& text, const Datum& other) {
  if (other.type() == Type::boolean) {
    return Datum::boolean(to_bool(text));
  }
  return other.is_number() ? parse_number(text.as_text()).value_or(text) : text;
}

Datum unquoted_element(std::string_view text) {
  text = sim::trimmed(text);
  if (text == "?" || lower_case(text) == "null") {
    return text == "?" ? Datum::unknown() : Datum{};
  }
  return parse_number(text).value_or(Datum::text(std::string{text}));
}

}  // namespace

std::optional<Datum> parse_number(std::string_view text) {
  text = sim::trimmed(text);
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  if (const std::optional<std::int64_t> integer = read_whole<std::int64_t>(text)) {
    return Datum::integer(*integer);
  }
  const std::optional<double> real = read_whole<double>(text);
  return real && std::isfinite(*real) ? std::optional{Datum::real(*real)} : std::nullopt;
}

bool to_bool(const Datum& value) {
  if (value.type() != Type::text) {
    return value.type() == Type::real ? value.as_real() != 0 : value.as_boolean();
  }
  const std::string word = lower_case(sim::trimmed(value.as_text()));
  if (!is_listed(word, "t true y yes on 1 f false n no off 0")) {
    throw_invalid_input("boolean", value);
  }
  return is_listed(word, "t true y yes on 1");
}

std::int64_t to_integer(const Datum& value) {
  if (value.type() == Type::text) {
    const std::optional<Datum> number = parse_number(value.as_text());
    if (!number || !number->is_integer()) {
      throw_invalid_input("integer", value);
    }
    return number->as_integer();
  }
  if (value.type() != Type::real) {
    return value.as_integer();
  }
  if (!(std::abs(value.as_real()) < 0x1p63)) {
    throw postgres::SqlError{"22003", "bigint out of range"};
  }
  return std::llround(value.as_real());
}

double to_real(const Datum& value) {
  if (value.type() != Type::text) {
    return value.is_number() ? value.as_real() : static_cast<double>(value.as_integer());
  }
  const std::optional<Datum> number = parse_number(value.as_text());
  if (!number) {
    throw_invalid_input("numeric", value);
  }
  return number->as_real();
}

std::string to_text(const Datum& value) {
  switch (value.type()) {
    case Type::boolean:
      return value.as_boolean() ? "true" : "false";
    case Type::integer:
      return std::to_string(value.as_integer());
    case Type::real:
      return fmt::format("{}", value.as_real());
    case Type::text:
      return value.as_text();
    default:
      return value.is_null() ? "" : "?";
  }
}

std::string output_text(const Datum& value) {
  return value.type() == Type::boolean ? to_text(value).substr(0, 1) : is_vague(value) ? "?" : to_text(value);
}

Datum checked_text(std::string text) {
  constexpr std::size_t kMaxTextBytes = std::size_t{64} << 20;
  if (text.size() > kMaxTextBytes) {
    throw postgres::SqlError{"54000", "requested length too large"};
  }
  return Datum::text(std::move(text));
}

Datum convert(const Datum& value, ValueType type) {
  if (value.is_null() || is_vague(value)) {
    return value;
  }
  switch (type) {
    case ValueType::kBoolean:
      return Datum::boolean(to_bool(value));
    case ValueType::kInteger:
      return value.is_integer() ? value : Datum::integer(to_integer(value));
    case ValueType::kReal:
      return Datum::real(to_real(value));
    case ValueType::kText:
      return value.type() == Type::text ? value : Datum::text(to_text(value));
    default:
      return value;
  }
}

int compare_values(const Datum& left, const Datum& right) {
  if ((left.type() == Type::text) == (right.type() == Type::text)) {
    return compare(left, right);
  }
  return left.type() == Type::text ? compare(like_other(left, right), right) : compare(left, like_other(right, left));
}

std::uint64_t hash_value(const Datum& value, std::uint64_t seed) {
  for (const char c : to_text(value)) {
    seed = sim::Random{seed, static_cast<unsigned char>(c)}();
  }
  return seed;
}

Datum make_array(std::span<const Datum> elements) {
  std::string text;
  for (const Datum& element : elements) {
    text += text.empty() ? "" : ",";
    if (element.type() != Type::text) {
      text += element.is_null() ? "NULL" : to_text(element);
      continue;
    }
    text += '"';
    for (const char c : element.as_text()) {
      text.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
    }
    text += '"';
  }
  return checked_text("{" + text + "}");
}

void append_elements(const Datum& array, std::vector<Datum>& elements) {
  if (array.type() != Type::text) {
    elements.insert(elements.end(), array.is_null() ? 0 : 1, Datum::unknown());
    return;
  }
  const std::string& text = array.as_text();
  for (std::size_t i = text.find_first_not_of("{}, "); i < text.size(); i = text.find_first_not_of("{}, ", i + 1)) {
    if (text[i] != '"') {
      const std::size_t end = std::min(text.find_first_of(",}", i), text.size());
      elements.push_back(unquoted_element(std::string_view{text}.substr(i, end - i)));
      i = end;
      continue;
    }
    std::string element;
    for (++i; i < text.size() && text[i] != '"'; ++i) {
      i += text[i] == '\\' && i + 1 < text.size() ? 1 : 0;
      element += text[i];
    }
    elements.push_back(Datum::text(std::move(element)));
  }
}

}  // namespace xactsim::pgsql

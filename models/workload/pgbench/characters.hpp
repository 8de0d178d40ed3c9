// Character classes of pgbench's scripts. They never depend on the locale.
#pragma once

#include <algorithm>
#include <string_view>

#include "xactsim/sim/strings.hpp"

namespace xactsim::workload::pgbench {

using sim::lower_case;
using sim::trimmed;

constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Every byte of a non-ASCII character counts as a letter.
constexpr bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}
constexpr bool continues_name(char c) { return starts_name(c) || is_digit(c); }

constexpr bool is_name(std::string_view text) {
  return !text.empty() && starts_name(text.front()) && std::all_of(text.begin(), text.end(), continues_name);
}

/// The longest start of `text` whose characters all pass `test`.
template <typename Test>
constexpr std::string_view leading(std::string_view text, Test test) {
  return {text.begin(), std::find_if_not(text.begin(), text.end(), test)};
}

}  // namespace xactsim::workload::pgbench

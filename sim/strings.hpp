// String helpers for every layer. They treat ASCII only, and never depend on the locale.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xactsim::sim {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
/// The pieces between separators, empty ones included.
std::vector<std::string> split(std::string_view text, char separator);

constexpr std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\n\r\f\v";
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  return text.empty() ? text : text.substr(text.find_first_not_of(kSpace));
}

}  // namespace xactsim::sim

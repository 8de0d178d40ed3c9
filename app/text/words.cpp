#include "xactsim/app/text/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <charconv>
#include <cmath>
#include <utility>

namespace xactsim::app {
namespace {

constexpr std::size_t kLongestNameCompared = 100;
constexpr std::size_t kMostNamesListed = 24;

std::string folded(std::string_view name) {
  std::string result = lower_case(trimmed(name));
  std::ranges::replace(result, '-', '_');
  return result;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) {
    text.remove_prefix(1);
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

std::optional<std::string> match_name(std::string_view typed, const std::vector<std::string>& known) {
  auto found = std::find(known.begin(), known.end(), typed);
  if (found == known.end()) {
    found = std::ranges::find(known, folded(typed), folded);
  }
  return found == known.end() ? std::nullopt : std::optional{*found};
}

std::optional<std::string> nearest_name(std::string_view typed, const std::vector<std::string>& known) {
  const std::string word = folded(typed.substr(0, kLongestNameCompared));
  std::optional<std::string> nearest;
  std::size_t least = std::max<std::size_t>(2, word.size() / 3) + 1;
  for (const std::string& name : known) {
    const std::string candidate = folded(name.substr(0, kLongestNameCompared));
    std::size_t distance = edit_distance(word, candidate);
    const bool part = std::min(word.size(), candidate.size()) >= 3 &&
                      (candidate.find(word) != std::string::npos || word.find(candidate) != std::string::npos);
    distance = part ? std::min<std::size_t>(distance, 2) : distance;
    if (distance < least && distance < word.size()) {
      least = distance;
      nearest = name;
    }
  }
  return nearest;
}

std::string unknown_name(std::string_view what, std::string_view typed, const std::vector<std::string>& known) {
  const std::optional<std::string> nearest = nearest_name(typed, known);
  std::string message = fmt::format("unknown {} \"{}\"", what, typed.substr(0, kLongestNameCompared));
  message += nearest ? fmt::format("; did you mean \"{}\"?", *nearest) : ".";
  if (!known.empty() && (!nearest || known.size() <= kMostNamesListed)) {
    message += fmt::format(" Known: {}", fmt::join(known, ", "));
  }
  return message;
}

std::string wrapped(std::string_view text, std::string_view first_indent, std::string_view indent) {
  constexpr std::size_t kWidth = 100;
  std::string result;
  std::string line{first_indent};
  bool fresh = true;
  for (const std::string& word : split(text, ' ')) {
    if (!fresh && line.size() + word.size() >= kWidth) {
      result += std::exchange(line, indent) + "\n";
      fresh = true;
    }
    line += (std::exchange(fresh, false) ? "" : " ") + word;
  }
  return result + line + "\n";
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view{"_-+=.,:/@%"}.find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) {
    return std::string{text};
  }
  return fmt::format("'{}'", boost::replace_all_copy(std::string{text}, "'", "'\\''"));
}

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::iscntrl(static_cast<unsigned char>(c)) != 0 && c != '\n' && c != '\t') {
      result += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      result += c;
    }
  }
  return result;
}

}  // namespace xactsim::app

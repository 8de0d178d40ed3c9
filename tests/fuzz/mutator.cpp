// Changing bytes nearly always breaks the syntax, so most mutations move whole tokens instead.
#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <string>
#include <vector>

#include "xactsim/sim/random.hpp"

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

namespace {

using Tokens = std::vector<std::string>;

constexpr std::array kEdgeValues{
    "0",    "-1",   "2147483647", "2147483648", "9223372036854775807", "-9223372036854775808", "1e308", "0.5",
    "null", "true", "''",         "\"\""};

bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// Each is a word or one other character, with the spaces after it.
Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  char before = ' ';
  for (const char c : text) {
    if (tokens.empty() || (c != ' ' && !(is_word(c) && is_word(before)))) {
      tokens.emplace_back();
    }
    tokens.back() += before = c;
  }
  return tokens;
}

std::size_t below(xactsim::sim::Random& random, std::size_t limit) { return random() % limit; }

/// Replaces a few of `tokens`, or none, with a few of `donor`, or none.
std::size_t splice(const Tokens& tokens, const Tokens& donor, xactsim::sim::Random& random, char* out,
                   std::size_t most) {
  const std::size_t longest = std::size_t{2} << below(random, 4);
  const std::size_t at = below(random, tokens.size() + 1);
  const std::size_t from = below(random, donor.size() + 1);
  const std::size_t end = std::min(at + below(random, longest), tokens.size());
  const std::size_t donor_end = std::min(from + below(random, longest), donor.size());
  std::string text;
  const auto append = [&](const Tokens& source, std::size_t first, std::size_t last) {
    for (; first < last; ++first) {
      text += source[first];
    }
  };
  append(tokens, 0, at);
  append(donor, from, donor_end);
  append(tokens, end, tokens.size());
  return text.copy(out, most);
}

/// Gives one word the place of another, or a number the place of an extreme one.
std::size_t substitute(Tokens tokens, const Tokens& donor, xactsim::sim::Random& random, char* out, std::size_t most) {
  for (int tries = 0; tries < 20 && !tokens.empty() && !donor.empty(); ++tries) {
    std::string& token = tokens[below(random, tokens.size())];
    const std::string& other = donor[below(random, donor.size())];
    if (std::isdigit(static_cast<unsigned char>(token[0])) != 0) {
      token = kEdgeValues.at(below(random, kEdgeValues.size())) + std::string{token.ends_with(' ') ? " " : ""};
      break;
    }
    if (is_word(token[0]) && is_word(other[0])) {
      token = other + ' ';
      break;
    }
  }
  return std::accumulate(tokens.begin(), tokens.end(), std::string{}).copy(out, most);
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most, unsigned seed) {
  xactsim::sim::Random random{seed};
  const Tokens tokens = tokens_of({data, size});
  const std::size_t choice = below(random, 4);
  return choice < 2    ? LLVMFuzzerMutate(data, size, most)
         : choice == 2 ? splice(tokens, tokens, random, data, most)
                       : substitute(tokens, tokens, random, data, most);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const char* first, std::size_t first_size, const char* second,
                                                 std::size_t second_size, char* out, std::size_t most, unsigned seed) {
  xactsim::sim::Random random{seed};
  const Tokens tokens = tokens_of({first, first_size});
  const Tokens donor = tokens_of({second, second_size});
  return below(random, 2) == 0 ? splice(tokens, donor, random, out, most)
                               : substitute(tokens, donor, random, out, most);
}

#include "xactsim/sql/schema/mentions.hpp"

#include <algorithm>

#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::pgsql {
namespace {

/// A quoted name may have several, or none.
std::string last_word_of(std::string_view name) {
  const auto end = std::find_if(name.rbegin(), name.rend(), is_name_part);
  return lower_case({std::find_if_not(end, name.rend(), is_name_part).base(), end.base()});
}

std::string_view after_any_of(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

bool opens_arguments(std::string_view rest) { return after_any_of(rest, " \t\n").starts_with('('); }

/// Whether a variable or a further string goes on with the word that `rest` follows.
bool continues_word(std::string_view rest) {
  const bool is_variable = rest.size() > 1 && rest[0] == ':' && is_name_start(rest[1]);
  return is_variable || rest.starts_with('%') ||
         (rest.starts_with('\'') && after_any_of(rest, "' \n").starts_with("||"));
}

}  // namespace

void Mentions::add(std::string_view sql, bool may_build_names) {
  for (const char* start = std::ranges::find_if(sql, is_name_part); start != sql.end();) {
    const char* end = std::find_if_not(start, sql.end(), is_name_part);
    const std::string word = lower_case({start, end});
    const std::string_view rest{end, sql.end()};
    words_.insert(word);
    // A quoted name may end in anything.
    const std::string_view gap{end, std::find_if(end, sql.end(), is_name_part)};
    if (opens_arguments(gap) || opens_arguments(gap.substr(gap.find('"') + 1))) {
      calls_.insert(word);
    }
    if (may_build_names) {
      executes_ = executes_ || word == "execute";
      if (continues_word(rest)) {
        starts_.insert(word);
      }
      const char before = start == sql.begin() ? ' ' : start[-1];
      if (const std::size_t joint = word.find('_'); (before == '%' && joint == 1) || (before == '\'' && joint == 0)) {
        ends_.insert(word.substr(joint));
      }
    }
    start = gap.end();
  }
}

bool Mentions::has_part_of(const std::string& word) const {
  return word.empty() ||
         std::ranges::any_of(starts_, [&](const std::string& part) { return word.starts_with(part); }) ||
         std::ranges::any_of(ends_, [&](const std::string& part) { return word.ends_with(part); });
}

bool Mentions::has(std::string_view name) const {
  const std::string word = last_word_of(name);
  return words_.contains(word) || has_part_of(word);
}

bool Mentions::has_call_of(std::string_view name) const {
  const std::string word = last_word_of(name);
  return (executes_ ? words_ : calls_).contains(word) || has_part_of(word);
}

}  // namespace xactsim::pgsql

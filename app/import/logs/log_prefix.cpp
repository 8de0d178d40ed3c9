#include "xactsim/app/import/logs/log_prefix.hpp"

#include <algorithm>
#include <cctype>
#include <string>

#include "xactsim/app/text/timestamp.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app::logs {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

/// In `pattern`, 9 stands for a digit and _ for the space or T between a date and a time.
bool starts_like(std::string_view text, std::string_view pattern) {
  return text.size() >= pattern.size() &&
         std::equal(pattern.begin(), pattern.end(), text.begin(), [](char want, char c) {
           return want == '9' ? c >= '0' && c <= '9' : want == '_' ? c == ' ' || c == 'T' : want == c;
         });
}

struct Timestamp {
  double time_s;
  bool has_fraction;
  bool is_local;
};

/// Takes a timestamp off the front of `text`, and any numeric zone, which would pass for a session's number.
std::optional<Timestamp> take_timestamp(std::string_view& text) {
  if (!starts_like(text, "9999-99-99_99:99:99")) {
    return std::nullopt;
  }
  const bool has_fraction = text.substr(19).starts_with('.');
  const std::optional<double> time_s = take_time_s(text, text[10] == 'T' ? "%FT%T" : "%F %T");
  const std::string_view zone = text.substr(0, 4);
  if (starts_like(zone, " +99") || starts_like(zone, " -99")) {
    text.remove_prefix(std::min(text.find_first_not_of(kDecimalDigits, 2), text.size()));
  }
  const bool is_local =
      zone.size() == 4 && zone[0] == ' ' && zone[1] != '[' && zone != " UTC" && zone != " GMT" && zone != " +00";
  return time_s ? std::optional{Timestamp{*time_s, has_fraction, is_local}} : std::nullopt;
}

/// Syslog's "Dec 26 07:00:00", which has no year.
std::optional<double> syslog_time(std::string_view text) {
  if (text.size() < 15 || !starts_like(text.substr(5), "9 99:99:99")) {
    return std::nullopt;
  }
  const std::string dated = "2000 " + std::string{text};
  std::string_view rest = dated;
  return take_time_s(rest, "%Y %b %d %T");
}

/// Of several times, %m is the one with a fraction, and %t is never before %s.
void offer_time(Prefix& prefix, bool& has_fraction, double time_s, bool with_fraction) {
  if (!prefix.time_s || with_fraction || (!has_fraction && time_s > *prefix.time_s)) {
    prefix.time_s = time_s;
  }
  has_fraction = has_fraction || with_fraction;
}

/// Dots and slashes bind, so that an address or a virtual xid is not taken for several numbers.
bool binds_in_prefix(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '/' || c == '_';
}

}  // namespace

Prefix parse_prefix(std::string_view prefix) {
  Prefix parsed;
  std::size_t next_number = 2;
  bool has_fraction = false;
  for (std::string_view rest = prefix; !rest.empty();) {
    const std::string_view before = prefix.substr(0, prefix.size() - rest.size());
    if (const std::optional<Timestamp> time = take_timestamp(rest)) {
      parsed.time_at = before.size();
      parsed.is_local = time->is_local;
      offer_time(parsed, has_fraction, time->time_s, time->has_fraction);
      continue;
    }
    const std::string_view word =
        rest.substr(0, std::find_if_not(rest.begin(), rest.end(), binds_in_prefix) - rest.begin());
    rest.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (word.size() == 14 && starts_like(word, "9999999999.999")) {
      offer_time(parsed, has_fraction, parse_number(word).value_or(0), true);
    } else if (word.find('.') == 8 && word.find_first_not_of("0123456789abcdef.") == std::string_view::npos) {
      parsed.candidates[0] = word;
    } else if (!word.empty() && word.find_first_not_of(kDecimalDigits) == std::string_view::npos) {
      if (parsed.candidates[1].empty() && (before.ends_with('[') || before.ends_with("pid="))) {
        parsed.candidates[1] = word;
      } else if (next_number < parsed.candidates.size()) {
        parsed.candidates.at(next_number++) = word;
      }
    }
  }
  parsed.time_s = parsed.time_s ? parsed.time_s : syslog_time(prefix);
  return parsed;
}

}  // namespace xactsim::app::logs

#include "xactsim/app/import/logs/log_prefix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <chrono>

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

template <typename Number>
Number leading_number(std::string_view text) {
  Number number{};
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// Takes a timestamp, with its fraction and any numeric zone, off the front of `text`.
double take_timestamp(std::string_view& text) {
  const auto field = [&](std::size_t at, std::size_t size) { return leading_number<int>(text.substr(at, size)); };
  const std::chrono::sys_days day = std::chrono::year{field(0, 4)} / field(5, 2) / field(8, 2);
  const std::size_t end = std::min(text.find_first_not_of("0123456789.", 17), text.size());
  const double seconds = static_cast<double>(day.time_since_epoch().count()) * 86400 + field(11, 2) * 3600 +
                         field(14, 2) * 60 + leading_number<double>(text.substr(17, end - 17));
  text.remove_prefix(end);
  if (starts_like(text, " +99") || starts_like(text, " -99")) {
    text.remove_prefix(std::min(text.find_first_not_of(kDecimalDigits, 2), text.size()));
  }
  return seconds;
}

/// Syslog's "Dec 26 07:00:00", which has no year.
std::optional<double> syslog_time(std::string_view text) {
  const std::size_t month = std::string_view{"JanFebMarAprMayJunJulAugSepOctNovDec"}.find(text.substr(0, 3));
  if (text.size() < 15 || month % 3 != 0 || month > 33 || !starts_like(text.substr(5), "9 99:99:99")) {
    return std::nullopt;
  }
  const std::string full =
      fmt::format("2000-{:02}-{}{}", month / 3 + 1, text[4] == ' ' ? '0' : text[4], text.substr(5));
  std::string_view rest = full;
  return take_timestamp(rest);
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
    if (starts_like(rest, "9999-99-99_99:99:99")) {
      parsed.time_at = prefix.size() - rest.size();
      const bool with_fraction = rest.substr(19).starts_with('.');
      offer_time(parsed, has_fraction, take_timestamp(rest), with_fraction);
      continue;
    }
    const std::string_view before = prefix.substr(0, prefix.size() - rest.size());
    const std::string_view word =
        rest.substr(0, std::find_if_not(rest.begin(), rest.end(), binds_in_prefix) - rest.begin());
    rest.remove_prefix(std::max<std::size_t>(word.size(), 1));
    if (word.size() == 14 && starts_like(word, "9999999999.999")) {
      offer_time(parsed, has_fraction, leading_number<double>(word), true);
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

#include "xactsim/app/text/timestamp.hpp"

#include <date/date.h>

#include <algorithm>
#include <sstream>

#include "xactsim/sim/strings.hpp"

namespace xactsim::app {

std::optional<double> take_time_s(std::string_view& text, const char* format) {
  constexpr std::size_t kLongestBytes = 48;
  // A log has a time on each line, and making a stream takes as long as reading one.
  thread_local std::istringstream in;
  in.clear();
  in.str(std::string{text.substr(0, kLongestBytes)});
  date::sys_time<std::chrono::microseconds> time;
  if (!date::from_stream(in, format, time)) {
    return std::nullopt;
  }
  in.clear();
  // Others than PostgreSQL write more digits than these.
  text.remove_prefix(std::min(text.find_first_not_of("0123456789", static_cast<std::size_t>(in.tellg())), text.size()));
  return std::chrono::duration<double>{time.time_since_epoch()}.count();
}

std::optional<double> parse_timestamp_s(std::string_view text) {
  std::optional<double> time_s;
  for (const char* format : {"%F %T", "%FT%T", "%F %R", "%FT%R"}) {
    time_s = time_s ? time_s : take_time_s(text, format);
  }
  text = sim::trimmed(text);
  if (!time_s || (text.size() <= 5 && text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") == std::string_view::npos)) {
    return time_s;
  }
  // The moment at which 1970 began in that zone is the shift to UTC.
  const std::string epoch = "1970-01-01 " + std::string{text};
  std::string_view rest = epoch;
  const std::optional<double> shift_s =
      take_time_s(rest, text.find(':') == std::string_view::npos ? "%F %z" : "%F %Ez");
  const bool is_zone = (text.starts_with('+') || text.starts_with('-')) && shift_s && rest.empty();
  return is_zone ? std::optional{*time_s + *shift_s} : std::nullopt;
}

}  // namespace xactsim::app

// Dates and times, as seconds since 1970.
#pragma once

#include <optional>
#include <string_view>

namespace xactsim::app {

/// Takes a date and a time in strptime's `format`, to the microsecond, off the front of `text`. Without a
/// zone in the format, it is read as UTC.
std::optional<double> take_time_s(std::string_view& text, const char* format);

/// Reads all of an ISO timestamp such as 2025-01-31 23:59:58.5+01. A zone that has only a name counts as UTC.
std::optional<double> parse_timestamp_s(std::string_view text);

}  // namespace xactsim::app

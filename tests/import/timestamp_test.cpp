#include "xactsim/app/text/timestamp.hpp"

#include <doctest/doctest.h>

#include "xactsim/app/import/logs/log_prefix.hpp"

namespace xactsim::app {
namespace {

/// date -u -d '2024-05-01 10:00:00' +%s
constexpr double kTenOClockS = 1'714'557'600;

TEST_CASE("a view's timestamp is read with its zone") {
  CHECK(parse_timestamp_s("2024-05-01 10:00") == kTenOClockS);
  CHECK(parse_timestamp_s("2024-05-01T10:00:00.25Z") == kTenOClockS + 0.25);
  CHECK(parse_timestamp_s("2024-05-01 10:00:00 UTC") == kTenOClockS);
  CHECK(parse_timestamp_s("2024-05-01 11:00:00.5000000+01") == kTenOClockS + 0.5);
  CHECK(parse_timestamp_s("2024-05-01 15:30:00 +0530") == kTenOClockS);
  CHECK(parse_timestamp_s("2024-05-01 6:30:00-03:30") == kTenOClockS);
  for (const char* wrong : {"01/05/2024 10:00", "2024-05-01", "2024-13-01 10:00", "2024-05-01 10:00:00 12",
                            "2024-05-01 10:00:99999999999999", "2024-05-01 10:00 and later", ""}) {
    CAPTURE(std::string{wrong});
    CHECK_FALSE(parse_timestamp_s(wrong).has_value());
  }
}

TEST_CASE("a log's prefix gives its own local time, and no part of it passes for the session") {
  const logs::Prefix zoned = logs::parse_prefix("2024-05-01 10:00:00.125 +02 4711 ");
  CHECK(zoned.time_s == kTenOClockS + 0.125);
  CHECK(zoned.candidates[2] == "4711");
  const logs::Prefix carried = logs::parse_prefix("2024-05-01T12:00:00.123456789Z 2024-05-01 10:00:00.500 UTC 4711 ");
  CHECK(carried.time_s == kTenOClockS + 0.5);
  CHECK(carried.candidates[2] == "4711");
  CHECK(logs::parse_prefix("1714557600.250 [7] ").time_s == kTenOClockS + 0.25);
  // Syslog has no year, so it is taken to be 2000.
  CHECK(logs::parse_prefix("Jan  2 00:00:01 db postgres[7]: ").time_s == 946'684'800 + 86'401);
  CHECK_FALSE(logs::parse_prefix("2024-99-99 10:00:00 [7] ").time_s.has_value());
}

}  // namespace
}  // namespace xactsim::app

#include "xactsim/app/answers/cliff_range.hpp"

#include <algorithm>
#include <cmath>

#include "xactsim/app/findings/evidence.hpp"
#include "xactsim/app/scenario/fields.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

/// SLRU sizes go in banks of this many buffers.
constexpr double kBankSize = 16;

bool names_time(std::string_view path) {
  constexpr std::array<std::string_view, 6> kTimes{".age", ".think", ".round_trip", ".start", ".stop", "duration"};
  return std::any_of(kTimes.begin(), kTimes.end(), [path](std::string_view end) { return path.ends_with(end); });
}

bool is_time_text(const Json& value) {
  return value.is_string() && value.as_string().find_first_of(".0123456789") == 0 && !parse_number(value.as_string());
}

double number_in(const CliffRange& range, const Json& value) {
  return range.is_time ? sim::to_seconds(as_duration(value)) : value.as_number(0);
}

/// Both ends, today's value, and the round values between them that are `factor` apart.
std::vector<double> grid_between(double low, double high, const CliffRange& range) {
  const double least = std::max(low, range.is_time ? std::min(1.0, high / 64) : range.unit);
  const double factor = high / least > 4096 ? 4 : 2;
  std::vector<double> grid{low, high};
  double value = std::exp2(std::ceil(std::log2(least)));
  while (value < high) {
    grid.push_back(value);
    value *= factor;
  }
  if (range.today && *range.today > low && *range.today < high) {
    grid.push_back(*range.today);
  }
  return grid;
}

std::vector<double> default_grid(const CliffRange& range, const std::string& path) {
  const double today = range.today.value_or(0);
  if (range.is_time) {
    return grid_between(0, today > 0 ? 2 * today : (path.ends_with(".age") ? 256 : 1), range);
  }
  if (path.ends_with("_buffers")) {
    return grid_between(kBankSize, 131'072, range);
  }
  if (path.ends_with(".rate")) {
    return today > 0 ? grid_between(std::ceil(today / 4), today * 256, range) : grid_between(64, 0x1p20, range);
  }
  if (path == "load") {
    return grid_between(std::min(today, 1.0), std::max(4 * today, 256.0), range);
  }
  if (range.unit < 1) {
    return {today / 4, today / 2, today, today * 2, today * 4};
  }
  return path.ends_with(".count") ? grid_between(1, std::max(4 * today, 1024.0), range)
                                  : grid_between(0, std::max(4 * today, 256.0), range);
}

std::optional<double> value_today(const Scenario& scenario, const CliffRange& range, const std::string& path) {
  for (std::size_t index = 0; index < postgres::kSlruCount; ++index) {
    const auto kind = static_cast<postgres::SlruKind>(index);
    if (path.ends_with("." + slru_setting(kind))) {
      return slru_buffers(scenario.experiment,
                          path.starts_with("standby") && scenario.experiment.cluster.standby ? 1 : 0, kind);
    }
  }
  const Json& value = scenario.document.at_path(path);
  if (path == "duration" && value == "auto") {
    return std::nullopt;
  }
  if (!value.is_null() && !value.is_number() && !range.is_time && !parse_number(value.text())) {
    throw sim::InputError{"--vary: cliff searches over a number or a time; to try other values of " + range.key +
                          ", use sweep"};
  }
  return value.is_null() ? std::nullopt : std::optional{number_in(range, value)};
}

/// Zero, say, may make sense for one key and not for another. If no value does, the first one's error says why.
void drop_refused_values(const Scenario& scenario, CliffRange& range) {
  const double last = range.grid.back();
  std::erase_if(range.grid, [&](double value) {
    try {
      scenario.with({{range.key, range.setting(value)}});
      return false;
    } catch (const sim::InputError&) {
      return true;
    }
  });
  if (range.grid.empty()) {
    scenario.with({{range.key, range.setting(last)}});
  }
}

}  // namespace

Json CliffRange::setting(double value) const {
  if (is_time) {
    return duration_text(std::chrono::microseconds{std::llround(value * 1e6)});
  }
  return value == std::round(value) ? Json{std::llround(value)} : Json{std::round(value * 1e6) / 1e6};
}

CliffRange cliff_range(const Scenario& scenario, const std::string& vary) {
  const std::size_t equals = vary.find('=');
  const std::vector<std::string> ends = split(equals == std::string::npos ? "" : vary.substr(equals + 1), ':');
  CliffRange range{.key = vary.substr(0, equals)};
  std::vector<Json> values;
  if (ends.size() == 2) {
    values = {parse_override(range.key + "=" + ends[0]).value, parse_override(range.key + "=" + ends[1]).value};
  } else if (equals != std::string::npos) {
    values = parse_axis(vary).values;
  }

  const std::string path = scenario.path_of(range.key);
  range.is_time = names_time(path) || is_time_text(scenario.document.at_path(path)) ||
                  std::any_of(values.begin(), values.end(), is_time_text);
  range.is_time = range.is_time && !path.ends_with("_buffers");
  range.today = value_today(scenario, range, path);
  for (const Json& value : values) {
    range.grid.push_back(number_in(range, value));
  }
  const auto is_fraction = [](double value) { return value != std::round(value); };
  if (range.is_time || is_fraction(range.today.value_or(0)) ||
      std::any_of(range.grid.begin(), range.grid.end(), is_fraction)) {
    range.unit = range.is_time ? 1e-6 : 1e-3;
  } else if (path.ends_with("_buffers")) {
    range.unit = kBankSize;
  }

  if (values.empty()) {
    range.grid = default_grid(range, path);
    drop_refused_values(scenario, range);
  } else if (ends.size() == 2 && range.grid[0] < range.grid[1]) {
    range.grid = grid_between(range.grid[0], range.grid[1], range);
  }
  std::sort(range.grid.begin(), range.grid.end());
  range.grid.erase(std::unique(range.grid.begin(), range.grid.end()), range.grid.end());
  if (range.grid.size() < 2) {
    throw sim::InputError{"--vary: a search needs at least two values; give a range as KEY=FROM:TO"};
  }
  return range;
}

}  // namespace xactsim::app

#include "xactsim/app/scenario/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

struct TimeUnit {
  std::string_view name;
  double picoseconds;
};

constexpr auto kTimeUnits = std::to_array<TimeUnit>(
    {{"s", 1e12},       {"ms", 1e9},      {"us", 1e6},      {"ns", 1e3},       {"ps", 1},         {"", 1e12},
     {"sec", 1e12},     {"secs", 1e12},   {"second", 1e12}, {"seconds", 1e12}, {"msec", 1e9},     {"usec", 1e6},
     {"\u00B5s", 1e6},  {"\u03BCs", 1e6}, {"min", 6e13},    {"mins", 6e13},    {"m", 6e13},       {"minute", 6e13},
     {"minutes", 6e13}, {"h", 3.6e15},    {"hr", 3.6e15},   {"hour", 3.6e15},  {"hours", 3.6e15}, {"d", 8.64e16},
     {"day", 8.64e16},  {"days", 8.64e16}});

// Several spans are added up, and the simulator's clock covers 106 days.
constexpr double kLongestDays = 20;

double as_share(const Json& value) {
  const std::string text{trimmed(value.text())};
  const bool is_percent = text.ends_with('%');
  const double share =
      parse_number(trimmed(text.substr(0, text.size() - (is_percent ? 1 : 0)))).value_or(0) / (is_percent ? 100 : 1);
  if (share <= 0 || share >= 1) {
    value.fail(fmt::format("expected a share between 0 and 1, such as 0.05 or \"5%\", not {:.60}", value.dump()));
  }
  return share;
}

Json checked_value(const Json& value, const Field& field) {
  switch (field.type) {
    case FieldType::kBool:
      return value.as_bool();
    case FieldType::kInteger:
      return value.as_integer(static_cast<std::int64_t>(field.min), static_cast<std::int64_t>(field.max));
    case FieldType::kNumber: {
      const double number = value.as_number(field.min, field.max);
      return number == std::floor(number) ? Json{static_cast<std::int64_t>(number)} : Json{number};
    }
    case FieldType::kShare:
      return as_share(value);
    case FieldType::kDuration: {
      if (const std::optional<std::string> word = match_name(trimmed(value.text()), field.choices)) {
        return *word;
      }
      if (!field.choices.empty() && value.text().find_first_of("0123456789") == std::string::npos) {
        value.fail(fmt::format("expected a time such as \"100ms\", or \"{}\", not {:.60}", field.choices.front(),
                               value.dump()));
      }
      const sim::Duration span = as_duration(value);
      if (field.min > 0 && span < sim::from_seconds(field.min)) {
        value.fail("must be at least " + duration_text(sim::from_seconds(field.min)));
      }
      return duration_text(span);
    }
    case FieldType::kText:
      return value.is_number() ? value.text() : value.as_string();
    default:
      return value.as_choice(field.choices);
  }
}

}  // namespace

Field choice_field(std::string name, std::string help, Json fallback, std::vector<std::string> choices) {
  return {std::move(name), FieldType::kChoice, std::move(help), std::move(fallback), 0, 0, std::move(choices)};
}

std::vector<std::string> names_of(const Fields& fields) {
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), &Field::name);
  return names;
}

Json filled(const Json& input, const Fields& fields) {
  input.allow_keys(names_of(fields));
  Json result = in_place_of(input, Json::object());
  for (const Field& field : fields) {
    const Json& value = input[field.name];
    if (!value.is_null()) {
      result.set(field.name,
                 field.type >= FieldType::kObject ? value : in_place_of(value, checked_value(value, field)));
    } else if (!field.fallback.is_null()) {
      result.set(field.name, in_place_of(input, field.fallback));
    }
  }
  return result;
}

std::size_t choice_index(const Json& keys, const Fields& fields, const std::string& name) {
  const std::vector<std::string>& choices = std::ranges::find(fields, name, &Field::name)->choices;
  return std::ranges::find(choices, keys[name].as_string()) - choices.begin();
}

Json in_place_of(const Json& original, Json value) {
  value.set_origin(original.origin());
  return value;
}

sim::Duration as_duration(const Json& value) {
  const std::string text = lower_case(trimmed(value.text()));
  const std::size_t unit_at = text.find_last_of("0123456789.") + 1;
  const std::optional<double> number = parse_number(std::string_view{text}.substr(0, unit_at));
  const auto* unit = std::ranges::find(kTimeUnits, trimmed(std::string_view{text}.substr(unit_at)), &TimeUnit::name);
  if (!number || unit == kTimeUnits.end()) {
    value.fail(
        fmt::format("expected a time such as \"100ms\" (units: ns, us, ms, s, min, h, d), not {:.60}", value.dump()));
  }
  const double picoseconds = *number * unit->picoseconds;
  if (picoseconds < 0 || picoseconds > kLongestDays * 8.64e16) {
    value.fail(fmt::format("must be between 0 and the limit of {} days, not {}", kLongestDays, value.dump()));
  }
  return sim::Duration{std::llround(picoseconds)};
}

std::string duration_text(sim::Duration span) {
  const auto* unit = std::ranges::find_if(kTimeUnits, [&](const TimeUnit& candidate) {
    return span.count() % static_cast<std::int64_t>(candidate.picoseconds) == 0;
  });
  return fmt::format("{}{}", span.count() / static_cast<std::int64_t>(unit->picoseconds), unit->name);
}

}  // namespace xactsim::app

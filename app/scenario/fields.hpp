// Descriptions of a scenario's keys. The loader checks against them, and the JSON Schema is made from them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "xactsim/app/text/json.hpp"
#include "xactsim/sim/time.hpp"

namespace xactsim::app {

enum class FieldType : std::uint8_t {
  kBool,
  kInteger,
  kNumber,
  kDuration,  ///< Or one of its `choices`.
  kShare,     ///< Such as 0.05 or "5%".
  kText,
  kChoice,
  kObject,  ///< This and the two below have readers of their own.
  kList,
  kTextOrList,
};

struct Field {
  std::string name;
  FieldType type;
  std::string help;
  Json fallback;  ///< Null if it has none, or if it depends on other keys.
  double min = 0;
  double max = 1e15;
  std::vector<std::string> choices;
};
using Fields = std::vector<Field>;

Field choice_field(std::string name, std::string help, Json fallback, std::vector<std::string> choices);

std::vector<std::string> names_of(const Fields& fields);

/// `input` checked against `fields`: in their order, each value in its one spelling, and defaults filled in.
Json filled(const Json& input, const Fields& fields);

/// The position among its field's choices of `keys[name]`, which filled() has checked.
std::size_t choice_index(const Json& keys, const Fields& fields, const std::string& name);

template <class Enum>
Enum chosen_enum(const Json& keys, const Fields& fields, const std::string& name) {
  return static_cast<Enum>(choice_index(keys, fields, name));
}

/// `value`, reported as written where `original` was.
Json in_place_of(const Json& original, Json value);

/// A number of seconds, or text such as "100ms" or "1.5 min".
sim::Duration as_duration(const Json& value);

/// In the largest unit, up to seconds, that loses nothing.
std::string duration_text(sim::Duration span);

}  // namespace xactsim::app

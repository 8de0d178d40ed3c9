// Building, finding and checking values. Text goes in and out in json_syntax.cpp.
#include "xactsim/app/text/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

const Json& null_json() {
  static const Json null;
  return null;
}

std::string described(const Json& value) {
  constexpr std::size_t kLongestShown = 60;
  if (value.is_object() || value.is_array()) {
    return value.is_object() ? "an object" : "a list";
  }
  const std::string text = value.dump();
  return text.size() <= kLongestShown ? text : "a long string";
}

template <class T>
void check_range(const Json& json, T value, T min, T max) {
  if (value < min) {
    json.fail(fmt::format("must be at least {}, not {}", min, described(json)));
  }
  if (value > max) {
    json.fail(fmt::format("must be at most {}, not {}", max, described(json)));
  }
}

}  // namespace

Json::Json() = default;
Json::Json(bool value) : value_{value} {}
Json::Json(std::int64_t value) : value_{value} {}
Json::Json(double value) {
  if (std::isfinite(value)) {
    value_ = value;
  }
}
Json::Json(std::string value) : value_{std::move(value)} {}
Json::Json(std::string_view value) : Json{std::string{value}} {}
Json::Json(const char* value) : Json{std::string{value}} {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

// Both go through a temporary, since `other` may be a part of this value.
Json& Json::operator=(const Json& other) {
  if (this != &other) {
    *this = Json{other};
  }
  return *this;
}
Json& Json::operator=(Json&& other) noexcept {
  Json taken{std::move(other)};
  value_.swap(taken.value_);
  origin_.swap(taken.origin_);
  return *this;
}

Json Json::object(std::initializer_list<Member> members) {
  Json json;
  json.value_ = Object(members);
  return json;
}
Json Json::object() { return object({}); }

Json Json::array(Array items) {
  Json json;
  json.value_ = std::move(items);
  return json;
}
Json Json::array() { return array({}); }

std::string Json::text() const { return is_string() ? as_string() : dump(); }

bool Json::is_null() const { return std::holds_alternative<std::monostate>(value_); }
bool Json::is_bool() const { return std::holds_alternative<bool>(value_); }
bool Json::is_integer() const { return std::holds_alternative<std::int64_t>(value_); }
bool Json::is_number() const { return is_integer() || std::holds_alternative<double>(value_); }
bool Json::is_string() const { return std::holds_alternative<std::string>(value_); }
bool Json::is_array() const { return std::holds_alternative<Array>(value_); }
bool Json::is_object() const { return std::holds_alternative<Object>(value_); }

bool Json::operator==(const Json& other) const {
  if (is_number() && other.is_number() && is_integer() != other.is_integer()) {
    return as_number() == other.as_number();
  }
  if (is_array() && other.is_array()) {
    return items() == other.items();
  }
  if (is_object() && other.is_object()) {
    return members().size() == other.members().size() &&
           std::ranges::all_of(members(), [&](const Member& member) { return member.value == other[member.key]; });
  }
  return value_.index() == other.value_.index() && text() == other.text();
}

bool Json::as_bool() const {
  if (is_bool()) {
    return std::get<bool>(value_);
  }
  const std::string word = lower_case(trimmed(text()));
  if (word == "true" || word == "on" || word == "yes" || word == "1") {
    return true;
  }
  if (word == "false" || word == "off" || word == "no" || word == "0") {
    return false;
  }
  fail("expected true or false, not " + described(*this));
}

double Json::as_number(double min, double max) const {
  std::optional<double> number;
  if (is_number()) {
    number = is_integer() ? static_cast<double>(std::get<std::int64_t>(value_)) : std::get<double>(value_);
  } else if (is_string()) {
    number = parse_number(as_string());
  }
  if (!number) {
    fail("expected a number, not " + described(*this));
  }
  check_range(*this, *number, min, max);
  return *number;
}

std::int64_t Json::as_integer(std::int64_t min, std::int64_t max) const {
  if (is_integer()) {
    check_range(*this, std::get<std::int64_t>(value_), min, max);
    return std::get<std::int64_t>(value_);
  }
  constexpr double kLargestExact = 9007199254740992.0;
  const double number = as_number();
  if (number != std::floor(number)) {
    fail("expected a whole number, not " + described(*this));
  }
  if (std::abs(number) > kLargestExact) {
    check_range(*this, number, std::max<double>(min, -kLargestExact), std::min<double>(max, kLargestExact));
  }
  check_range(*this, static_cast<std::int64_t>(number), min, max);
  return static_cast<std::int64_t>(number);
}

const std::string& Json::as_string() const {
  if (!is_string()) {
    fail("expected a string, not " + described(*this));
  }
  return std::get<std::string>(value_);
}

std::string Json::as_choice(const std::vector<std::string>& names) const {
  const std::optional<std::string> name = match_name(text(), names);
  if (!name) {
    fail(unknown_name("value", text(), names));
  }
  return *name;
}

const Json::Array& Json::items() const {
  static const Array none;
  if (!is_array() && !is_null()) {
    fail("expected a list in [ ], not " + described(*this));
  }
  return is_null() ? none : std::get<Array>(value_);
}

const Json::Object& Json::members() const {
  static const Object none;
  if (!is_object() && !is_null()) {
    fail("expected an object in { }, not " + described(*this));
  }
  return is_null() ? none : std::get<Object>(value_);
}

void Json::allow_keys(const std::vector<std::string>& keys) const {
  for (const auto& [key, value] : members()) {
    if (std::ranges::find(keys, key) == keys.end()) {
      value.fail(unknown_name("key", key, keys));
    }
  }
}

const Json& Json::operator[](std::string_view key) const {
  if (is_object()) {
    for (const Member& member : members()) {
      if (member.key == key) {
        return member.value;
      }
    }
  }
  return null_json();
}

const Json& Json::at_path(std::string_view path) const {
  for (std::size_t end = path.size(); end != std::string_view::npos && end > 0; end = path.rfind('.', end - 1)) {
    const std::string_view head = path.substr(0, end);
    const Json* child = &(*this)[head];
    if (const double index = is_array() ? parse_number(head).value_or(-1) : -1;
        index >= 0 && index == std::floor(index) && index < static_cast<double>(items().size())) {
      child = &items()[static_cast<std::size_t>(index)];
    }
    if (!child->is_null()) {
      const Json& found = end == path.size() ? *child : child->at_path(path.substr(end + 1));
      if (!found.is_null()) {
        return found;
      }
    }
  }
  return null_json();
}

Json* Json::find(std::string_view key) {
  if (auto* object = std::get_if<Object>(&value_)) {
    for (Member& member : *object) {
      if (member.key == key) {
        return &member.value;
      }
    }
  }
  return nullptr;
}

Json& Json::set(std::string_view key, Json value) {
  if (Json* existing = find(key)) {
    return *existing = std::move(value);
  }
  if (members().empty()) {
    value_ = Object{};
  }
  auto& object = std::get<Object>(value_);
  object.push_back({std::string{key}, std::move(value)});
  return object.back().value;
}

void Json::erase(std::string_view key) {
  if (auto* object = std::get_if<Object>(&value_)) {
    std::erase_if(*object, [&](const Member& member) { return member.key == key; });
  }
}

Json& Json::push_back(Json value) {
  if (items().empty()) {
    value_ = Array{};
  }
  return std::get<Array>(value_).emplace_back(std::move(value));
}

Json::Origin Json::origin() const { return origin_ ? *origin_ : Origin{}; }

void Json::set_origin(Origin origin) {
  if (auto* object = std::get_if<Object>(&value_)) {
    for (auto& [key, value] : *object) {
      value.set_origin({origin.where, origin.path.empty() ? key : origin.path + "." + key});
    }
  } else if (auto* array = std::get_if<Array>(&value_)) {
    for (Json& item : *array) {
      item.set_origin(origin);
    }
  }
  origin_ = std::make_shared<const Origin>(std::move(origin));
}

void Json::fail(const std::string& message) const {
  const Origin from = origin();
  throw sim::InputError{from.where, from.path.empty() ? message : from.path + ": " + message};
}

}  // namespace xactsim::app

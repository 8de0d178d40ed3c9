#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "xactsim/sim/error.hpp"

namespace xactsim::app {

inline constexpr int kMaxJsonDepth = 64;
inline constexpr std::size_t kMaxJsonKeys = 10'000;

/// A JSON value that remembers where it was written, so that any later check can name the file, the
/// line and the key. nlohmann/json, which keeps no positions, does the parsing and the printing.
class Json {
 public:
  struct Member;
  using Array = std::vector<Json>;
  using Object = std::vector<Member>;  ///< In the order written.

  struct Origin {
    sim::SourceLocation where;
    std::string path;  ///< Such as clients.readers.count
  };

  Json();
  Json(bool value);
  Json(std::int64_t value);
  template <std::integral T>
  Json(T value) : Json{static_cast<std::int64_t>(value)} {}
  Json(double value);  ///< Null unless finite.
  Json(std::string value);
  Json(std::string_view value);
  Json(const char* value);
  template <class T>
  Json(const std::optional<T>& value) : Json{value ? Json{*value} : Json{}} {}
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  static Json object(std::initializer_list<Member> members);
  static Json object();
  static Json array(Array items);
  static Json array();
  template <class Range>
  static Json array_of(const Range& range) {
    return array(Array(range.begin(), range.end()));
  }

  /// Allows comments and trailing commas, and refuses a key that appears twice. Throws sim::InputError.
  static Json parse(std::string_view text, const std::string& file, int first_line = 1);
  /// Faster, for what `dump` wrote: it must be strict JSON, and its values remember only the file.
  static Json parse_dump(std::string_view text, const std::string& file);
  /// On one line, or indented by two spaces. Neither ends in a newline.
  std::string dump() const;
  std::string pretty() const;
  /// A string as it is, anything else as JSON.
  std::string text() const;

  bool is_null() const;
  bool is_bool() const;
  bool is_number() const;
  bool is_integer() const;  ///< A number written without a fraction or an exponent.
  bool is_string() const;
  bool is_array() const;
  bool is_object() const;
  bool operator==(const Json& other) const;

  // Each of these reads a value as people type it ("64" for 64, "on" for true) or calls fail().
  bool as_bool() const;
  double as_number(double min = std::numeric_limits<double>::lowest(),
                   double max = std::numeric_limits<double>::max()) const;
  std::int64_t as_integer(std::int64_t min = std::numeric_limits<std::int64_t>::min(),
                          std::int64_t max = std::numeric_limits<std::int64_t>::max()) const;
  const std::string& as_string() const;
  /// The one of `names` that this value stands for, in any letter case.
  std::string as_choice(const std::vector<std::string>& names) const;
  /// Null counts as an empty array and as an empty object.
  const Array& items() const;
  const Object& members() const;
  /// Fails on any other key, and suggests the nearest of these.
  void allow_keys(const std::vector<std::string>& keys) const;

  /// The member, or null if this has none or is no object.
  const Json& operator[](std::string_view key) const;
  /// The same along a dotted path. Names may hold dots themselves, and a number indexes an array.
  const Json& at_path(std::string_view path) const;
  Json* find(std::string_view key);

  /// Adds or replaces a member and returns it; null first becomes an object.
  Json& set(std::string_view key, Json value);
  void erase(std::string_view key);
  Json& push_back(Json value);

  Origin origin() const;
  void set_origin(Origin origin);  ///< Of this value and of all within it.
  /// Throws sim::InputError: "file:line: path: message".
  [[noreturn]] void fail(const std::string& message) const;

 private:
  class Builder;

  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object> value_;
  std::shared_ptr<const Origin> origin_;
};

struct Json::Member {
  std::string key;
  Json value;
};

}  // namespace xactsim::app

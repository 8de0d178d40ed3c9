// The values of pgbench's expressions, and its rules for turning one kind into another.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <variant>

namespace xactsim::workload::pgbench {

using Null = std::monostate;
/// What \gset stores for a column that the model does not compute. It spreads through expressions, and tests as true.
struct Unknown {
  bool operator==(const Unknown&) const = default;
};
using Value = std::variant<Null, bool, std::int64_t, double, Unknown>;

/// An expression that cannot be parsed or evaluated. Whoever knows the file and line adds them.
class ExpressionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads a variable's text as pgbench does: NULL, a boolean in any of its spellings, an integer or a double.
std::optional<Value> parse_value(std::string_view text);

/// These throw ExpressionError for a kind that pgbench would not convert. A double is rounded to even.
std::int64_t to_integer(const Value& value);
double to_double(const Value& value);
bool to_boolean(const Value& value);

/// The test of \if and CASE: everything but NULL, false and zero.
bool is_true(const Value& value);

}  // namespace xactsim::workload::pgbench

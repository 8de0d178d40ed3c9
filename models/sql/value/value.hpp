// SQL's view of a Datum: types, text forms, arrays and values that the model does not know.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/postgres/heap/datum.hpp"

namespace xactsim::pgsql {

using postgres::Datum;

/// What a value is converted to when it is cast or stored. kOther leaves it as it is.
enum class ValueType : std::uint8_t { kOther, kBoolean, kInteger, kReal, kText };

/// A stand-in is an unknown value with an identity: it equals itself, so it can be a key, and joins on it work.
/// It is held as an integer far below any that a workload uses, which lets an index compute its entries.
inline constexpr std::int64_t kFirstStandIn = -(std::int64_t{1} << 62);
inline constexpr std::int64_t kStandInCount = std::int64_t{1} << 50;

inline bool is_stand_in(const Datum& value) {
  return value.is_integer() && value.as_integer() < kFirstStandIn + kStandInCount &&
         value.as_integer() >= kFirstStandIn;
}
inline bool is_vague(const Datum& value) { return value.is_unknown() || is_stand_in(value); }

/// These need a value that is neither null nor unknown. Text that does not fit throws postgres::SqlError.
bool to_bool(const Datum& value);
std::int64_t to_integer(const Datum& value);
double to_real(const Datum& value);

/// Null is the empty string, and unknown is "?".
std::string to_text(const Datum& value);
/// As the server sends it to a client, where a boolean is "t" or "f".
std::string output_text(const Datum& value);
/// Throws postgres::SqlError if the result would be too long to be meant.
Datum checked_text(std::string text);
Datum convert(const Datum& value, ValueType type);
std::optional<Datum> parse_number(std::string_view text);

inline bool is_true(const Datum& value) { return !value.is_null() && !is_vague(value) && to_bool(value); }
inline bool is_false(const Datum& value) { return !value.is_null() && !is_vague(value) && !to_bool(value); }

/// SQL's order, in which a quoted number or boolean is read as the other side's type.
int compare_values(const Datum& left, const Datum& right);
std::uint64_t hash_value(const Datum& value, std::uint64_t seed);

/// An array is held in its text form, such as {1,2,"a b"}.
Datum make_array(std::span<const Datum> elements);
void append_elements(const Datum& array, std::vector<Datum>& elements);

}  // namespace xactsim::pgsql

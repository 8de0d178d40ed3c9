#include "xactsim/sql/schema/types.hpp"

#include <algorithm>
#include <array>

#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::pgsql {
namespace {

constexpr int kLongestShortText = 126;
constexpr int kToastPointerBytes = 18;

TypeInfo text_of_length(std::int64_t length) {
  const bool is_short = length <= kLongestShortText;
  const int bytes = length > kLongestInlineText ? kToastPointerBytes : static_cast<int>(length) + (is_short ? 1 : 4);
  return {ValueType::kText, bytes, is_short ? 1 : 4, false};
}

}  // namespace

const BuiltinType& builtin_named(std::string_view name) {
  using enum ValueType;
  using enum TypeCategory;
  static const BuiltinType kUnknown;
  static const auto kTypes = std::to_array<std::pair<std::string_view, BuiltinType>>({
      {"bool", {{kBoolean, 1, 1, false}, other, "true"}},
      {"int2 smallserial serial2", {{kInteger, 2, 2, false}, integer}},
      {"int4 serial serial4", {{kInteger, 4, 4, false}, integer}},
      {"int8 bigserial serial8", {{kInteger, 8, 8, false}, integer}},
      {"oid", {{kInteger, 4, 4, false}}},
      {"float4", {{kReal, 4, 4, false}, real}},
      {"float8", {{kReal, 8, 8, false}, real}},
      {"numeric", {{kReal, 7, 1, false}, real}},
      {"text varchar bpchar citext name", {{kText}, text}},
      {"date", {{kOther, 4, 4, false}, timestamp, "'2000-01-01'"}},
      {"timestamp timestamptz", {{kOther, 8, 8, false}, timestamp, "'2000-01-01'"}},
      {"time", {{kOther, 8, 8, false}, other, "'12:00'"}},
      {"timetz", {{kOther, 16, 8, false}, other, "'12:00'"}},
      {"interval", {{kOther, 16, 8, false}, other, "'1 day'"}},
      {"money", {{kOther, 8, 8, false}, other, "'1'"}},
      {"point", {{kOther, 16, 8, false}, other, "'(0,0)'"}},
      {"uuid", {{kText, 16, 1, false}, other, "'00000000-0000-0000-0000-000000000000'"}},
      {"json jsonb array", {{}, other, "'{}'"}},
      {"inet cidr", {{}, other, "'0.0.0.0'"}},
      {"hstore", {{}, other, "''"}},
      {"int4range int8range numrange tsrange tstzrange daterange", {{}, other, "'empty'"}},
  });
  const auto* found = std::ranges::find_if(kTypes, [&](const auto& type) { return is_listed(name, type.first); });
  return found == kTypes.end() ? kUnknown : found->second;
}

TypeInfo builtin_type(const Node& type_name) {
  const std::string& name = type_name["names"].last().text;
  if (type_name["arrayBounds"] || type_name["pct_type"]) {
    return {};
  }
  if (name == "bpchar") {
    const std::optional<Datum> length = parse_number(type_name["typmods"].at(0).literal());
    return text_of_length(length && length->is_integer() ? std::max<std::int64_t>(length->as_integer(), 1) : 1);
  }
  return builtin_named(name).info;
}

int offset_after(int offset, const TypeInfo& type, const Datum& sample) {
  if (sample.is_null()) {
    return offset;
  }
  const bool measured = type.varies && sample.type() == Datum::Type::text;
  const TypeInfo stored = measured ? text_of_length(std::ssize(sample.as_text())) : type;
  return (offset + stored.alignment - 1) / stored.alignment * stored.alignment + stored.bytes;
}

}  // namespace xactsim::pgsql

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

TypeInfo builtin_type(const Node& type_name) {
  using enum ValueType;
  static constexpr auto kTypes = std::to_array<std::pair<std::string_view, TypeInfo>>({
      {"bool", {kBoolean, 1, 1, false}},
      {"int2 smallserial serial2", {kInteger, 2, 2, false}},
      {"int4 serial serial4 oid", {kInteger, 4, 4, false}},
      {"int8 bigserial serial8", {kInteger, 8, 8, false}},
      {"float4", {kReal, 4, 4, false}},
      {"float8", {kReal, 8, 8, false}},
      {"numeric", {kReal, 7, 1, false}},
      {"date", {kOther, 4, 4, false}},
      {"timestamp timestamptz time money", {kOther, 8, 8, false}},
      {"interval point timetz", {kOther, 16, 8, false}},
      {"uuid", {kText, 16, 1, false}},
      {"text varchar citext name", {kText}},
  });
  const std::string& name = type_name["names"].last().text;
  if (type_name["arrayBounds"] || type_name["pct_type"]) {
    return {};
  }
  if (name == "bpchar") {
    const std::optional<Datum> length = parse_number(type_name["typmods"].at(0).literal());
    return text_of_length(length && length->is_integer() ? std::max<std::int64_t>(length->as_integer(), 1) : 1);
  }
  const auto* found = std::ranges::find_if(kTypes, [&](const auto& entry) { return is_listed(name, entry.first); });
  return found == kTypes.end() ? TypeInfo{} : found->second;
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

#include "xactsim/sql/value/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "xactsim/sim/random.hpp"
#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::pgsql {
namespace {

Datum if_finite(double value) { return std::isfinite(value) ? Datum::real(value) : Datum::unknown(); }
Datum count_of(std::size_t count) { return Datum::integer(static_cast<std::int64_t>(count)); }

/// A length argument, between 0 and `most`.
std::size_t length_in(const Datum& value, std::size_t most) {
  return static_cast<std::size_t>(std::clamp<std::int64_t>(to_integer(value), 0, static_cast<std::int64_t>(most)));
}

template <int kSign>
Datum extreme(Arguments values) {
  Datum best;
  for (const Datum& value : values) {
    if (is_vague(value)) {
      return Datum::unknown();
    }
    if (!value.is_null() && (best.is_null() || kSign * compare_values(value, best) > 0)) {
      best = value;
    }
  }
  return best;
}

Datum rounded(Arguments values, double (*to_whole)(double)) {
  const double scale = values.size() > 1 ? std::pow(10.0, to_real(values[1])) : 1;
  return values[0].is_integer() && scale >= 1 ? values[0] : if_finite(to_whole(to_real(values[0]) * scale) / scale);
}

Datum concat(Arguments values) {
  std::string text;
  for (const Datum& value : values) {
    if (value.is_unknown()) {
      return value;
    }
    text += to_text(value);
  }
  // A stand-in that a script puts in quotes is still that stand-in.
  const bool is_quoted_stand_in = values.size() == 3 && is_stand_in(values[1]) && text == to_text(values[1]);
  return is_quoted_stand_in ? values[1] : checked_text(std::move(text));
}

std::string in_quotes(const Datum& value, char quote) {
  std::string text{quote};
  for (const char c : to_text(value)) {
    text.append(c == quote ? 2 : 1, c);
  }
  return text + quote;
}

Datum format_text(Arguments values) {
  if (std::ranges::any_of(values, &Datum::is_unknown)) {
    return Datum::unknown();
  }
  const std::string pattern = to_text(values[0]);
  std::string text;
  std::size_t next = 1;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_directive = pattern[i] == '%';
    i += is_directive ? 1 : 0;
    if (!is_directive || pattern[i] == '%') {
      text += pattern[i];
      continue;
    }
    if (pattern[i] >= '1' && pattern[i] <= '9' && pattern[i + 1] == '$') {
      next = static_cast<std::size_t>(pattern[i] - '0');
      i += 2;
    }
    if (next >= values.size() || !is_listed({&pattern[i], 1}, "s I L")) {
      return Datum::unknown();
    }
    const Datum& value = values[next++];
    text += pattern[i] == 's'   ? to_text(value)
            : pattern[i] == 'I' ? in_quotes(value, '"')
            : value.is_null()   ? "NULL"
                                : in_quotes(value, '\'');
  }
  return checked_text(std::move(text));
}

// Longer text would be stored out of line, which is not modelled, so its contents cannot matter.
constexpr std::size_t kMaxFilledBytes = 8192;

Datum repeat_text(Arguments values) {
  const std::string unit = to_text(values[0]);
  std::string text;
  for (std::size_t i = length_in(values[1], kMaxFilledBytes); i > 0 && text.size() < kMaxFilledBytes; --i) {
    text += unit;
  }
  return Datum::text(std::move(text));
}

template <bool kLeft>
Datum pad_text(Arguments values) {
  const std::size_t length = length_in(values[1], kMaxFilledBytes);
  const std::string text = to_text(values[0]).substr(0, length);
  std::string fill = to_text(repeat_text(std::array{values.size() > 2 ? values[2] : Datum::text(" "), values[1]}));
  fill = fill.substr(0, length - text.size());
  return Datum::text(kLeft ? fill + text : text + fill);
}

Datum substring(Arguments values) {
  const std::string text = to_text(values[0]);
  if (!values[1].is_number()) {
    return Datum::unknown();
  }
  const std::size_t first = std::max<std::size_t>(length_in(values[1], text.size() + 1), 1) - 1;
  return Datum::text(text.substr(first, values.size() > 2 ? length_in(values[2], text.size()) : text.size()));
}

Datum left_text(Arguments values) { return substring(std::array{values[0], Datum::integer(1), values[1]}); }

std::vector<Datum> elements_of(const Datum& array) {
  std::vector<Datum> elements;
  append_elements(array, elements);
  return elements;
}

Datum array_append(Arguments array_and_element) {
  std::vector<Datum> elements = elements_of(array_and_element[0]);
  elements.push_back(array_and_element[1]);
  return make_array(elements);
}

sim::Random stream_for(Arguments seeds) {
  return sim::Random{static_cast<std::uint64_t>(seeds[0].as_integer()),
                     static_cast<std::uint64_t>(seeds[1].as_integer())};
}

// md5() and hashtext() spread their input as the real ones do, but to other values.
constexpr auto kFunctions = std::to_array<Builtin>({
    {"least", 1, extreme<-1>, false},
    {"greatest", 1, extreme<1>, false},
    {"nullif", 2, [](Arguments a) { return is_false(is_distinct(a)) ? Datum{} : a[0]; }, false},
    {"abs", 1, [](Arguments a) { return to_real(a[0]) < 0 ? find_operator("-", 1)(a) : a[0]; }},
    {"mod", 2, remainder_of},
    {"floor", 1, [](Arguments a) { return rounded(a, std::floor); }},
    {"ceil ceiling", 1, [](Arguments a) { return rounded(a, std::ceil); }},
    {"round", 1, [](Arguments a) { return rounded(a, std::round); }},
    {"trunc", 1, [](Arguments a) { return rounded(a, std::trunc); }},
    {"sqrt", 1, [](Arguments a) { return if_finite(std::sqrt(to_real(a[0]))); }},
    {"ln", 1, [](Arguments a) { return if_finite(std::log(to_real(a[0]))); }},
    {"exp", 1, [](Arguments a) { return if_finite(std::exp(to_real(a[0]))); }},
    {"power pow", 2, [](Arguments a) { return if_finite(std::pow(to_real(a[0]), to_real(a[1]))); }},
    {"int2 int4 int8", 1, [](Arguments a) { return convert(a[0], ValueType::kInteger); }},
    {"text", 1, [](Arguments a) { return convert(a[0], ValueType::kText); }},
    {"concat", 1, concat, false},
    {"format", 1, format_text, false},
    {"quote_ident", 1, [](Arguments a) { return checked_text(in_quotes(a[0], '"')); }},
    {"quote_literal quote_nullable", 1, [](Arguments a) { return checked_text(in_quotes(a[0], '\'')); }},
    {"lower", 1, [](Arguments a) { return Datum::text(lower_case(to_text(a[0]))); }},
    {"upper", 1, [](Arguments a) { return Datum::text(sim::upper_case(to_text(a[0]))); }},
    {"length char_length character_length octet_length", 1, [](Arguments a) { return count_of(to_text(a[0]).size()); }},
    {"repeat", 2, repeat_text},
    {"lpad", 2, pad_text<true>},
    {"rpad", 2, pad_text<false>},
    {"substr substring", 2, substring},
    {"left", 2, left_text},
    {"md5", 1,
     [](Arguments a) { return Datum::text(fmt::format("{:016x}{:016x}", hash_value(a[0], 0), hash_value(a[0], 1))); }},
    {"hashtext hashtextextended", 1,
     [](Arguments a) { return Datum::integer(static_cast<std::int32_t>(hash_value(a[0], 0))); }},
    {"cardinality array_length array_upper", 1, [](Arguments a) { return count_of(elements_of(a[0]).size()); }},
    {"array_lower", 2, [](Arguments /*array*/) { return Datum::integer(1); }},
    {"array_append", 2, array_append, false},
});

constexpr std::string_view kHarmlessPrefixes =
    "array_ json_ jsonb_ pg_get_ pg_column_ pg_size_ regexp_ string_to_ to_json to_ts ts_";
constexpr std::string_view kHarmlessNames =
    "acos age ascii asin atan atan2 bit_length btrim cbrt chr clock_timestamp col_description concat_ws convert_from "
    "convert_to cos cot date daterange decode degrees div encode extract factorial float4 float8 format_type gcd "
    "generate_subscripts get_bit get_byte host initcap int4range int8range is_normalized isempty isfinite "
    "justify_days justify_hours justify_interval lcm like_escape log log10 lower_inf ltrim normalize now num_nonnulls "
    "num_nulls numrange obj_description overlaps overlay phraseto_tsquery pi plainto_tsquery position radians "
    "random_normal replace reverse right row_to_json rtrim scale setseed setweight sha224 sha256 sha384 sha512 sign "
    "similar_to_escape sin split_part starts_with statement_timestamp strpos tan timeofday timezone "
    "transaction_timestamp translate trim_scale tsrange tstzrange txid_current_snapshot upper_inf version "
    "websearch_to_tsquery width_bucket current_database current_schema current_schemas current_setting date_bin "
    "date_part date_trunc make_date make_interval make_time make_timestamp make_timestamptz pg_typeof to_char to_date "
    "to_hex to_number to_regclass to_timestamp xpath";

}  // namespace

Datum array_element(Arguments array_and_index) {
  const std::vector<Datum> elements = elements_of(array_and_index[0]);
  if (!array_and_index[1].is_number()) {
    return Datum::unknown();
  }
  const auto index = static_cast<std::size_t>(to_integer(array_and_index[1])) - 1;
  return index < elements.size() ? elements[index] : Datum{};
}

Datum make_row(Arguments fields) {
  return std::ranges::any_of(fields, &Datum::is_unknown) ? Datum::unknown() : make_array(fields);
}

Datum seeded_random(Arguments seeds) {
  sim::Random random = stream_for(seeds);
  if (seeds.size() < 4) {
    return Datum::real(random.uniform());
  }
  const std::int64_t low = to_integer(seeds[2]);
  return Datum::integer(random.between(low, std::max(low, to_integer(seeds[3]))));
}

Datum seeded_uuid(Arguments seeds) {
  sim::Random random = stream_for(seeds);
  const std::uint64_t high = random();
  const std::uint64_t low = random();
  return Datum::text(fmt::format("{:08x}-{:04x}-4{:03x}-8{:03x}-{:012x}", high >> 32, (high >> 16) & 0xFFFF,
                                 high & 0xFFF, low >> 52, low & 0xFFFF'FFFF'FFFF));
}

const Builtin* find_function(std::string_view name) {
  const auto* found = std::ranges::find_if(kFunctions, [&](const Builtin& f) { return is_listed(name, f.names); });
  return found == kFunctions.end() ? nullptr : found;
}

bool is_harmless_builtin(std::string_view name) {
  for (std::size_t length = 2; length <= name.size(); ++length) {
    if (is_listed(name.substr(0, length), kHarmlessPrefixes)) {
      return true;
    }
  }
  return is_listed(name, kHarmlessNames);
}

}  // namespace xactsim::pgsql

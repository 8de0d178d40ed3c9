#include "xactsim/postgres/heap/datum.hpp"

#include <cmath>

namespace xactsim::postgres {

Datum Datum::text(std::string value) {
  Datum datum{Type::text, 0};
  datum.text_ = new Text{std::move(value)};
  return datum;
}

int Datum::compare_mixed(const Datum& a, const Datum& b) {
  const auto sign = [](auto left, auto right) { return left < right ? -1 : static_cast<int>(right < left); };
  if (a.is_number() && b.is_number()) {
    const bool a_nan = std::isnan(a.as_real());
    const bool b_nan = std::isnan(b.as_real());
    return a_nan || b_nan ? sign(a_nan, b_nan) : sign(a.as_real(), b.as_real());
  }
  if (a.type_ != b.type_) {
    return sign(a.type_, b.type_);
  }
  return a.type_ == Type::text ? a.as_text().compare(b.as_text()) : sign(a.bits_, b.bits_);
}

}  // namespace xactsim::postgres

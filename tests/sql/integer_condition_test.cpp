#include "xactsim/sql/tree/integer_condition.hpp"

#include <doctest/doctest.h>

#include "xactsim/sim/random.hpp"
#include "xactsim/sql/value/value.hpp"

namespace xactsim::pgsql {
namespace {

class RandomConditions {
 public:
  RandomConditions() { registers.slots = values_; }

  Expr condition() {
    if (random_.uniform() < 0.3) {
      return compound(random_.uniform() < 0.9 ? Op::kAnd : Op::kOr, expr_list(condition(), condition()));
    }
    return binary(one_of<const char*>({"=", "<>", "<", "<=", ">", ">="}));
  }

  Registers registers;

 private:
  template <typename T>
  T one_of(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }
  Expr binary(const char* name) {
    return compound(Op::kStrict, expr_list(operand(), operand()), find_operator(name, 2));
  }
  Expr operand() {
    const double draw = random_.uniform();
    return draw < 0.2   ? binary(one_of<const char*>({"+", "-", "*"}))
           : draw < 0.5 ? slot_expr(static_cast<Slot>(random_() % values_.size()))
                        : constant(Datum::integer(random_.between(-2, 2)));
  }

  sim::Random random_{1};
  std::vector<Datum> values_{Datum::integer(0),
                             Datum::integer(1),
                             Datum::integer(INT64_MAX),
                             Datum::integer(kFirstStandIn - 1),
                             Datum::integer(kFirstStandIn + 1),
                             Datum::real(0.5),
                             Datum::text("1"),
                             Datum::unknown(),
                             Datum{}};
};

TEST_CASE("the quick test of integers gives what evaluating gives, or no answer") {
  RandomConditions conditions;
  int answered = 0;
  for (int round = 0; round < 5000; ++round) {
    const Expr condition = conditions.condition();
    if (const std::optional<bool> quick = test_on_integers(condition, conditions.registers)) {
      REQUIRE(evaluate(condition, conditions.registers) == Datum::boolean(*quick));
      ++answered;
    }
  }
  CHECK(answered > 1000);
}

}  // namespace
}  // namespace xactsim::pgsql

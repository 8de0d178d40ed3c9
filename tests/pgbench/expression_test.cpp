#include "xactsim/workload/pgbench/expression.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <set>
#include <string>

#include "xactsim/workload/pgbench/functions.hpp"
#include "xactsim/workload/pgbench/spread.hpp"

namespace xactsim::workload::pgbench {
namespace {

Value value_of(const std::string& text) {
  VariableNames names;
  const Slot seven = names.define("seven");
  const Slot word = names.define("word");
  const Expression expression = parse_expression(text, names);
  Variables variables{names};
  variables.set_text(seven, "007");
  variables.set_text(word, "apple");
  sim::Random random{1};
  return evaluate(expression, variables, random);
}

bool gives(const std::string& text, std::int64_t expected) { return value_of(text) == Value{expected}; }
bool holds(const std::string& text) { return value_of(text) == Value{true}; }

std::string error_of(const std::string& text) {
  try {
    value_of(text);
  } catch (const ExpressionError& error) {
    return error.what();
  }
  return "";
}

/// How often `draw` gives a value of at most `limit`.
template <typename Draw>
double share_up_to(std::int64_t limit, Draw draw) {
  constexpr int kDraws = 100'000;
  sim::Random random{7};
  int hits = 0;
  for (int i = 0; i < kDraws; ++i) {
    hits += draw(random) <= limit ? 1 : 0;
  }
  return static_cast<double>(hits) / kDraws;
}

TEST_CASE("operators bind as in pgbench, where all bit operators share a level below addition") {
  CHECK(gives("1 + 2 * 3", 7));
  CHECK(gives("10 - 4 - 3", 3));
  CHECK(gives("1 | 2 & 2", 2));
  CHECK(gives("1 << 2 + 1", 8));
  CHECK(gives("~1 + 1", -3));
  CHECK(gives("5 # 1", 4));
  CHECK(gives("1 --2", 3));
  CHECK(holds("NOT 1 > 2 AND 2 >= 2 OR false"));
  CHECK(holds("1 = 2 IS NOT TRUE"));
}

TEST_CASE("integers divide towards zero, and one double makes the result a double") {
  CHECK(gives("-7 / 2", -3));
  CHECK(gives("mod(-7, 2)", -1));
  CHECK(gives("int(2.5) + int(3.5)", 6));
  CHECK(gives("-9223372036854775808 % -1", 0));
  CHECK(gives("greatest(1, 9, 4) + abs(-2)", 11));
  CHECK(value_of("7 / 2.0") == Value{3.5});
  CHECK(value_of("least(1, 2.5)") == Value{1.0});
  CHECK(value_of("POW(2, 10) + sqrt(4) + 25e-2 + double(1)") == Value{1027.25});
  CHECK(holds("abs(ln(exp(pi())) - 3.14159265) < 1e-6"));
}

TEST_CASE("NULL passes through everything but IS and CASE") {
  CHECK(holds("1 + NULL IS NULL"));
  CHECK(holds("(NULL AND false) ISNULL"));
  CHECK(holds("debug(1) NOTNULL"));
  CHECK(holds("(CASE WHEN 0 THEN 1 END) IS NULL"));
  CHECK(gives("CASE WHEN NULL THEN 1 WHEN 0.5 THEN 2 ELSE 3 END", 2));
}

TEST_CASE("AND, OR and CASE do not evaluate what they do not need") {
  CHECK(holds("true OR 1 / 0 = 1"));
  CHECK(holds("NOT (false AND 1 / 0 = 1)"));
  CHECK(gives("CASE WHEN true THEN 1 ELSE 1 / 0 END", 1));
}

TEST_CASE("a parameter's text is a number where an expression reads it") {
  CHECK(gives(":seven + 1", 8));
  CHECK(error_of(":word + 1").find("apple") != std::string::npos);
}

TEST_CASE("a bad expression is an error that names the cause") {
  const std::pair<std::string, std::string> cases[] = {
      {"1 / 0", "division by zero"},
      {"9223372036854775807 + 1", "out of range"},
      {"-9223372036854775808 / -1", "out of range"},
      {"9223372036854775808", "out of range"},
      {"int(1e30)", "does not fit"},
      {"true + 1", "cannot coerce boolean"},
      {"NOT 1", "cannot coerce int"},
      {"random(2, 1)", "empty range"},
      {"random(-9223372036854775808, 1)", "too large"},
      {"random_zipfian(1, 9, 0.99)", "1.001"},
      {"random_gaussian(1, 9, 1)", "at least 2"},
      {"random(1)", "takes 2"},
      {"rand(1, 2)", "no function"},
      {"scale * 2", ":scale"},
      {":missing", "undefined variable"},
      {"1;", "semicolon"},
      {"(1", "expected \")\""},
      {std::string(100'000, '('), "nests more than"},
  };
  for (const auto& item : cases) {
    CHECK_MESSAGE(error_of(item.first).find(item.second) != std::string::npos, item.second);
  }
}

TEST_CASE("the hash functions give the values that pgbench 15 gives") {
  CHECK(gives("hash(10, 5432)", -5817877081768721676));
  CHECK(gives("hash_fnv1a(10, 5432)", -7793829335365542153));
}

TEST_CASE("permute reaches every value of its range once") {
  for (const std::int64_t size : {1, 2, 3, 17, 64, 1000}) {
    std::set<std::int64_t> seen;
    for (std::int64_t value = 0; value < size; ++value) {
      seen.insert(permute(value, size, 42));
    }
    CHECK(std::ssize(seen) == size);
    CHECK(*seen.rbegin() == size - 1);
  }
}

TEST_CASE("random_zipfian gives rank k the weight k to the minus s") {
  for (const double skew : {1.001, 1.5, 4.0}) {
    double total = 0;
    for (int rank = 1; rank <= 1000; ++rank) {
      total += std::pow(rank, -skew);
    }
    const auto draw = [skew](sim::Random& random) { return random_zipfian(random, 11, 1010, skew); };
    CHECK(std::abs(share_up_to(11, draw) - 1 / total) < 0.005);
    CHECK(std::abs(share_up_to(12, draw) - (1 + std::pow(2, -skew)) / total) < 0.005);
    CHECK(share_up_to(1010, draw) == 1);
  }
}

TEST_CASE("the exponential and gaussian draws follow their distribution functions") {
  const auto exponential = [](sim::Random& random) { return random_exponential(random, 1, 100, 5); };
  CHECK(std::abs(share_up_to(20, exponential) - (1 - std::exp(-1)) / (1 - std::exp(-5))) < 0.005);
  // A quarter of the way is 2 deviations below the middle when the ends are at 4.
  const auto gaussian = [](sim::Random& random) { return random_gaussian(random, 1, 100, 4); };
  CHECK(std::abs(share_up_to(25, gaussian) - std::erfc(2 / std::sqrt(2)) / 2) < 0.002);
}

TEST_CASE("spreading a key widens a narrow range and stays within a wide one") {
  CHECK(std::abs(share_up_to(9, [](sim::Random& random) { return spread_key(random, 3, 1, 3, 4); }) - 0.25) < 0.005);
  CHECK(share_up_to(1000, [](sim::Random& random) { return spread_key(random, 999, 1, 1000, 4); }) == 1);
}

}  // namespace
}  // namespace xactsim::workload::pgbench

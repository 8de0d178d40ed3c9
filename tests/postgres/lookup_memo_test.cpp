#include "xactsim/postgres/heap/lookup_memo.hpp"

#include <doctest/doctest.h>

#include <map>

#include "xactsim/sim/random.hpp"

namespace xactsim::postgres {
namespace {

TEST_CASE("a memo answers as its container does while keys come and go, and spares searches") {
  std::map<std::int64_t, int> values;
  LookupMemo<int> memo;
  sim::Random random{7};
  int searches = 0;
  int wrong = 0;
  constexpr int kSteps = 20'000;
  for (int step = 0; step < kSteps; ++step) {
    const std::int64_t key = random.between(-200, 200);
    const auto search = [&] { return values.contains(key) ? &values[key] : nullptr; };
    if (step % 10 == 0) {
      if (values.erase(key) == 0) {
        values[key] = step;
      }
      memo.changed(key, values.size());
    }
    const int* remembered = memo.find(key, [&] {
      ++searches;
      return search();
    });
    wrong += remembered == search() ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK(searches < kSteps * 2 / 3);
}

}  // namespace
}  // namespace xactsim::postgres

#include "xactsim/app/answers/cliff_search.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

namespace xactsim::app {
namespace {

/// Searches from 1 to 1,024 on a curve of TPS, for ten clients unless the value is the number of clients.
std::optional<Cliff> cliff_of_curve(const std::function<double(double)>& tps, bool value_is_clients = false) {
  CliffSearch search{.grid = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}};
  search.measure = [&](const std::vector<double>& values, std::uint64_t /*repeat*/) {
    std::vector<Score> scores(values.size());
    std::transform(values.begin(), values.end(), scores.begin(), [&](double value) {
      return Score{.tps = tps(value), .mean_ms = 1000 * (value_is_clients ? value : 10) / tps(value)};
    });
    return scores;
  };
  return find_cliff(search).cliff;
}

TEST_CASE("a step is found exactly, even on a curve that falls in proportion all along") {
  for (const double edge : {37, 65, 100}) {
    const Cliff cliff = cliff_of_curve([edge](double x) { return (x < edge ? 1e6 : 0.75e6) / x; }).value();
    CHECK(cliff.first_bad == edge);
    CHECK(cliff.last_good == edge - 1);
    CHECK(cliff.sudden);
  }
}

TEST_CASE("a step is found where less is worse") {
  const Cliff cliff = cliff_of_curve([](double x) { return x < 48 ? 100 : 1000; }).value();
  CHECK(cliff.first_bad == 47);
  CHECK(cliff.last_good == 48);
}

TEST_CASE("a step counts only if two more seeds have it, which takes four runs") {
  for (const std::uint64_t seeds_with_step : {1, 2, 3}) {
    std::size_t further_runs = 0;
    CliffSearch search{.grid = {20, 40, 80}};
    search.measure = [&](const std::vector<double>& values, std::uint64_t repeat) {
      further_runs += repeat > 0 ? values.size() : 0;
      std::vector<Score> scores(values.size());
      std::transform(values.begin(), values.end(), scores.begin(), [&](double value) {
        const double tps = repeat < seeds_with_step && value >= 53 ? 700 : 1000;
        return Score{.tps = tps, .mean_ms = 1000 / tps};
      });
      return scores;
    };
    const CliffAnswer answer = find_cliff(search);
    CHECK(answer.cliff.has_value() == (seeds_with_step == 3));
    CHECK(answer.chance_steps == (answer.cliff ? std::vector<double>{} : std::vector<double>{53}));
    CHECK(further_runs <= 4);
  }
}

TEST_CASE("a smooth decline breaks where it reaches half of the best") {
  const Cliff cliff = cliff_of_curve([](double x) { return 1000 - 3 * std::min(x - 1, 300.0); }).value();
  CHECK(cliff.first_bad == 168);
  CHECK_FALSE(cliff.sudden);
}

TEST_CASE("throughput that rises with the clients and levels off has no cliff") {
  CHECK_FALSE(cliff_of_curve([](double clients) { return 1000 * std::min(clients, 32.0); }, true));
}

}  // namespace
}  // namespace xactsim::app

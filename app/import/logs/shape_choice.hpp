// Chooses which of a log's shapes become scripts, and how many transactions each stands for.
#pragma once

#include <cstdint>
#include <vector>

#include "xactsim/app/import/logs/traffic.hpp"

namespace xactsim::app::logs {

inline constexpr std::size_t kMostLongShapes = 8;

struct ChosenShape {
  const Shape* shape = nullptr;
  std::int64_t weight = 0;
};

struct ShapeChoice {
  std::vector<ChosenShape> chosen;  ///< Commonest first.
  std::int64_t cut_short = 0;       ///< Transactions that met another and failed. They count as whole ones.
  std::int64_t sampled = 0;         ///< Those of rare shapes, for which a sample stands.
  std::int64_t unlike_any = 0;      ///< Those of `sampled` with a statement that no script has.
};

ShapeChoice choose_shapes(const Traffic& traffic);

}  // namespace xactsim::app::logs

#include "xactsim/app/study/sweep_plan.hpp"

#include <fmt/core.h>

#include "xactsim/app/scenario/keys.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {

SweepPlan::SweepPlan(std::vector<Axis> axes) : axes_{std::move(axes)} {
  for (const Axis& axis : axes_) {
    size_ *= axis.values.size();
    if (size_ > kMaxSweepPoints) {
      axis.values.front().fail(fmt::format("the sweep has more than the limit of {} points", kMaxSweepPoints));
    }
  }
}

std::vector<Override> SweepPlan::overrides_at(std::size_t index) const {
  std::vector<Override> overrides;
  std::size_t stride = size_;
  for (const Axis& axis : axes_) {
    stride /= axis.values.size();
    overrides.push_back({axis.key, axis.values[index / stride % axis.values.size()]});
  }
  return overrides;
}

Json SweepPlan::point_at(std::size_t index) const {
  Json point = Json::object();
  for (const auto& [key, value] : overrides_at(index)) {
    point.set(key, value);
  }
  return point;
}

std::string SweepPlan::label_at(std::size_t index) const {
  std::string label;
  for (const auto& [key, value] : overrides_at(index)) {
    label += fmt::format("{}{}={}", label.empty() ? "" : " ", key, value.text());
  }
  return label;
}

Shard Shard::parse(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() != 2) {
    throw sim::InputError{fmt::format("--shard {}: expected I/N, such as 1/4", text)};
  }
  Json numbers = Json::array_of(parts);
  numbers.set_origin({{"--shard " + text, 0}, ""});
  const std::int64_t count = numbers.items()[1].as_integer(1, kMaxSweepPoints);
  const std::int64_t number = numbers.items()[0].as_integer(0, count);
  return {static_cast<std::size_t>((number + count - 1) % count), static_cast<std::size_t>(count)};
}

}  // namespace xactsim::app

#include "xactsim/postgres/heap/working_set.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "xactsim/postgres/heap/page_lines.hpp"

namespace xactsim::postgres {
namespace {

constexpr std::size_t kMostSampledPages = 4096;
/// With fewer first touches among the pins, the load is moving through a table in order, and not leaping about in it.
constexpr double kLeastShareOfFirstTouches = 0.01;

}  // namespace

bool WorkingSet::is_sampled(std::uint64_t tag) const {
  return (tag * 0xd1342543de82ef95) <= ~std::uint64_t{0} >> halvings_;
}

void WorkingSet::remember(std::uint64_t tag) {
  first_pins_.try_emplace(tag, pins_);
  if (first_pins_.size() > kMostSampledPages) {
    ++halvings_;
    std::erase_if(first_pins_, [this](const auto& page) { return !is_sampled(page.first); });
  }
}

double WorkingSet::pages_of(TableId file, std::int64_t size) const {
  const auto pages = std::ranges::subrange{first_pins_.lower_bound(page_tag(file, 0)),
                                           first_pins_.lower_bound(page_tag(file, static_cast<BlockNumber>(size)))};
  std::int64_t first = pins_;
  for (const auto& [tag, pin] : pages) {
    first = std::min(first, pin);
  }
  const std::int64_t middle = (first + pins_) / 2;
  const auto early =
      static_cast<double>(std::ranges::count_if(pages, [&](const auto& page) { return page.second <= middle; }));
  const double late = static_cast<double>(std::ranges::distance(pages)) - early;
  const double scale = std::ldexp(1, halvings_);
  double estimate = (early + late) * scale;
  if (late * scale > kLeastShareOfFirstTouches * static_cast<double>(pins_ - middle)) {
    // Among W equally likely pages, the first touches fall by early / W from one half to the next. Only a fall beyond
    // chance counts, and without one the load may reach every page.
    const double fall = early - late - 2 * std::sqrt(early + late);
    estimate = fall > 0 ? std::max(estimate, scale * early * early / fall) : static_cast<double>(size);
  }
  return std::min(estimate, static_cast<double>(size));
}

}  // namespace xactsim::postgres

#include "xactsim/app/import/logs/shape_choice.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "xactsim/app/import/logs/log_faults.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app::logs {
namespace {

// pgbench takes at most 128 scripts.
constexpr std::size_t kCommonShapes = 90;
constexpr std::size_t kSavepointShapes = 6;
constexpr std::int64_t kSampledShapes = 24;
constexpr std::size_t kShapesToMatch = 500;

/// The step at which a transaction met another and gave up, if it did.
std::optional<std::size_t> contended_step(const Shape& shape, const Traffic& traffic) {
  const auto pattern = [&](std::size_t step) -> const Pattern& { return traffic.patterns[shape.patterns[step]]; };
  const std::size_t step = shape.patterns.size() - std::min<std::size_t>(shape.patterns.size(), 2);
  // A row that was deleted and put back while this one waited to delete it is a duplicate too.
  const bool lost_race =
      pattern(step).error == "23505" && step > 0 && lower_case(pattern(step - 1).text).starts_with("delete");
  return lost_race || comes_of_contention(pattern(step).error) ? std::optional{step} : std::nullopt;
}

/// Counts each transaction that contention cut short as the one that it would have been. If the draft is right, the
/// simulation cuts as many short.
void complete_failed(std::vector<ChosenShape>& all, const Traffic& traffic, ShapeChoice& choice) {
  const auto family = [&](std::uint32_t pattern) { return traffic.patterns[pattern].family; };
  const auto text = [&](std::uint32_t pattern) { return family_of(traffic.patterns[pattern].text).text; };
  const std::span common = std::span{all}.first(std::min(all.size(), kShapesToMatch));
  for (ChosenShape& failed : all) {
    const std::vector<std::uint32_t>& own = failed.shape->patterns;
    const std::optional<std::size_t> step = contended_step(*failed.shape, traffic);
    const auto whole = std::ranges::find_if(common, [&](const ChosenShape& other) {
      const std::vector<std::uint32_t>& theirs = other.shape->patterns;
      return step && theirs.size() > *step && !other.shape->is_long && traffic.patterns[theirs[*step]].error.empty() &&
             std::ranges::equal(std::span{own}.first(*step), std::span{theirs}.first(*step), {}, family, family) &&
             text(own[*step]) == text(theirs[*step]) && !contended_step(*other.shape, traffic);
    });
    if (whole != common.end()) {
      choice.cut_short += failed.weight;
      whole->weight += std::exchange(failed.weight, 0);
    }
  }
  std::erase_if(all, [](const ChosenShape& one) { return one.weight == 0; });
}

/// A transaction that is long only because it waited for a lock is one of the ordinary kind.
void return_waiters(std::vector<ChosenShape>& all, const Traffic& traffic) {
  const auto family = [&](std::uint32_t pattern) { return traffic.patterns[pattern].family; };
  const std::span common = std::span{all}.first(std::min(all.size(), kShapesToMatch));
  for (ChosenShape& slow : all) {
    double writing_s = 0;
    for (std::size_t step = 0; slow.shape->is_long && step < slow.shape->times.size(); ++step) {
      const Pattern& pattern = traffic.patterns[slow.shape->patterns[step]];
      const bool may_wait = pattern.writes || lower_case(pattern.text).find(" for ") != std::string::npos;
      writing_s += may_wait ? slow.shape->times[step].total_s : 0;
    }
    const auto usual = std::ranges::find_if(common, [&](const ChosenShape& other) {
      return writing_s > slow.shape->open_s / 2 && !other.shape->is_long && other.weight > 0 &&
             std::ranges::equal(other.shape->patterns, slow.shape->patterns, {}, family, family);
    });
    if (usual != common.end()) {
      usual->weight += std::exchange(slow.weight, 0);
    }
  }
  std::erase_if(all, [](const ChosenShape& one) { return one.weight == 0; });
}

/// Every so many transactions of the rest, the shape in hand stands for them all.
void sample_rest(const std::vector<ChosenShape>& rest, const Traffic& traffic, ShapeChoice& choice) {
  std::ranges::for_each(rest, [&](const ChosenShape& one) { choice.sampled += one.weight; });
  const std::int64_t stride = std::ssize(rest) <= kSampledShapes ? 1 : choice.sampled / kSampledShapes + 1;
  std::int64_t waiting = 0;
  for (const ChosenShape& one : rest) {
    waiting += one.weight;
    if (waiting >= stride || &one == &rest.back()) {
      choice.chosen.push_back({one.shape, std::exchange(waiting, 0)});
    }
  }
  choice.sampled = stride == 1 ? 0 : choice.sampled;
  std::set<std::uint32_t> families;
  for (const ChosenShape& one : choice.chosen) {
    std::ranges::for_each(one.shape->patterns,
                          [&](std::uint32_t pattern) { families.insert(traffic.patterns[pattern].family); });
  }
  for (const ChosenShape& one : rest) {
    const auto is_known = [&](std::uint32_t pattern) { return families.contains(traffic.patterns[pattern].family); };
    choice.unlike_any += std::ranges::all_of(one.shape->patterns, is_known) ? 0 : one.weight;
  }
}

}  // namespace

ShapeChoice choose_shapes(const Traffic& traffic) {
  std::vector<ChosenShape> all;
  all.reserve(traffic.shapes.size());
  for (const Shape& shape : traffic.shapes) {
    all.push_back({&shape, shape.count});
  }
  ShapeChoice choice;
  std::ranges::stable_sort(all, std::greater{}, &ChosenShape::weight);
  complete_failed(all, traffic, choice);
  return_waiters(all, traffic);
  // The rare ones that may matter most are the longest, and those with the most savepoints.
  const auto take_greatest = [&](std::size_t count, double (*measure)(const ChosenShape&)) {
    std::ranges::stable_sort(all, std::greater{}, measure);
    const auto limit = all.begin() + static_cast<std::ptrdiff_t>(std::min(count, all.size()));
    const auto end = std::find_if(all.begin(), limit, [&](const ChosenShape& one) { return measure(one) <= 0; });
    choice.chosen.insert(choice.chosen.end(), all.begin(), end);
    all.erase(all.begin(), end);
  };
  take_greatest(kMostLongShapes, [](const ChosenShape& one) { return one.shape->is_long ? one.shape->open_s : 0; });
  take_greatest(kSavepointShapes, [](const ChosenShape& one) { return static_cast<double>(one.shape->savepoints); });
  take_greatest(kCommonShapes, [](const ChosenShape& one) { return static_cast<double>(one.weight); });
  sample_rest(all, traffic, choice);
  std::ranges::stable_sort(choice.chosen, std::greater{}, &ChosenShape::weight);
  return choice;
}

}  // namespace xactsim::app::logs

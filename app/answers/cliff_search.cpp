#include "xactsim/app/answers/cliff_search.hpp"

#include <algorithm>
#include <cmath>

namespace xactsim::app {
namespace {

/// Two values this close, in proportion, count as neighbours even if there are others between them.
constexpr double kResolution = 0.005;
constexpr std::uint64_t kConfirmingSeeds = 2;

class CliffFinder {
 public:
  explicit CliffFinder(const CliffSearch& search) : search_{search} {
    const std::vector<Score> scores = search.measure(search.grid, 0);
    for (std::size_t index = 0; index < scores.size(); ++index) {
      // Nothing is done at zero because nothing is asked, as with no clients.
      const bool is_idle = search.grid[index] == 0 && scores[index].tps == 0 && scores[index].failed_share == 0;
      if (scores[index].refusal.empty() && !is_idle) {
        grid_.push_back(search.grid[index]);
        points_[grid_.back()] = scores[index];
      }
    }
    if (grid_.size() < 2) {
      throw sim::InputError{"--vary: fewer than two of the values could be measured"};
    }
  }

  CliffAnswer find() {
    std::optional<Cliff> cliff = find_step();
    if (!cliff) {
      cliff = find_slope();
    }
    return {cliff, points_, chance_steps_};
  }

 private:
  [[nodiscard]] double step_factor() const { return search_.metric == Metric::kTps ? 1 / 0.85 : 1.5; }
  [[nodiscard]] double slope_factor() const { return search_.metric == Metric::kTps ? 2 : 5; }

  /// How many times worse `b` is than `a`.
  [[nodiscard]] double worsening(const Score& a, const Score& b) const {
    if (search_.metric == Metric::kP99) {
      return b.p99_ms / a.p99_ms;
    }
    const bool suffers = b.mean_ms > a.mean_ms * 1.1 || b.failed_share > a.failed_share;
    return suffers && a.tps > 0 ? a.tps / b.tps : 1;
  }

  [[nodiscard]] double worsening(double from, double to) const { return worsening(points_.at(from), points_.at(to)); }

  /// False if the scenario cannot run at that value.
  bool measure(double value) {
    if (!points_.contains(value)) {
      if (const Score score = search_.measure({value}, 0).front(); score.refusal.empty()) {
        points_[value] = score;
      }
    }
    return points_.contains(value);
  }

  /// Narrows `range` to neighbours. `past` says whether the break lies before the middle that it is given.
  template <typename Test>
  Cliff bisect(Cliff range, Test past) {
    while (true) {
      const double middle = std::floor((range.last_good + range.first_bad) / 2 / search_.unit) * search_.unit;
      const auto [low, high] = std::minmax(range.last_good, range.first_bad);
      if (middle <= low || middle >= high || high - low <= kResolution * high || !measure(middle)) {
        return range;
      }
      (past(range, middle) ? range.first_bad : range.last_good) = middle;
    }
  }

  /// Twice the work taking twice as long is no cliff: a step must be out of proportion to the change behind it.
  [[nodiscard]] double excess(const Cliff& range, const Score& good, const Score& bad) const {
    const auto [low, high] = std::minmax(range.last_good, range.first_bad);
    return worsening(good, bad) / (low > 0 ? high / low : 4);
  }

  [[nodiscard]] double excess(const Cliff& range) const {
    return excess(range, points_.at(range.last_good), points_.at(range.first_bad));
  }

  /// Bisecting a noisy slope homes in on a stray pair. A real step also shows between the next values out.
  bool shows_further_out(const Cliff& step) {
    const double width = step.first_bad - step.last_good;
    const auto within_grid = [this](double value) { return std::clamp(value, grid_.front(), grid_.back()); };
    const Cliff wider{within_grid(step.last_good - width), within_grid(step.first_bad + width)};
    return measure(wider.last_good) && measure(wider.first_bad) &&
           worsening(wider.last_good, wider.first_bad) >= step_factor();
  }

  /// Neighbouring values share their random draws, so one seed's bad luck can set in at a value and stay.
  [[nodiscard]] bool shows_on_other_seeds(const Cliff& step) const {
    for (std::uint64_t repeat = 1; repeat <= kConfirmingSeeds; ++repeat) {
      const std::vector<Score> pair = search_.measure({step.last_good, step.first_bad}, repeat);
      if (!pair[0].refusal.empty() || !pair[1].refusal.empty() || excess(step, pair[0], pair[1]) < step_factor()) {
        return false;
      }
    }
    return true;
  }

  std::optional<Cliff> find_step() {
    std::vector<Cliff> falls;
    for (std::size_t index = 1; index < grid_.size(); ++index) {
      const double low = grid_[index - 1];
      const double high = grid_[index];
      for (const Cliff fall : {Cliff{low, high, true}, Cliff{high, low, true}}) {
        if (worsening(fall.last_good, fall.first_bad) >= step_factor()) {
          falls.push_back(fall);
        }
      }
    }
    std::stable_sort(falls.begin(), falls.end(),
                     [this](const Cliff& a, const Cliff& b) { return excess(a) > excess(b); });
    falls.resize(std::min<std::size_t>(falls.size(), 3));
    for (const Cliff& fall : falls) {
      const Cliff step = bisect(fall, [this](const Cliff& range, double middle) {
        return excess({range.last_good, middle}) > excess({middle, range.first_bad});
      });
      if (excess(step) >= step_factor() && shows_further_out(step)) {
        if (shows_on_other_seeds(step)) {
          return step;
        }
        chance_steps_.push_back(step.first_bad);
      }
    }
    return std::nullopt;
  }

  /// Walks from the best point, up and then down, to the first that is far worse.
  std::optional<Cliff> find_slope() {
    const auto quality = [this](double value) {
      return search_.metric == Metric::kTps ? points_.at(value).tps : -points_.at(value).p99_ms;
    };
    const auto best =
        std::max_element(grid_.begin(), grid_.end(), [&](double a, double b) { return quality(a) < quality(b); });
    const auto broken = [&](double value) { return worsening(*best, value) >= slope_factor(); };
    const auto past = [&](const Cliff& /*range*/, double middle) { return broken(middle); };
    if (const auto above = std::find_if(best, grid_.end(), broken); above != grid_.end()) {
      return bisect({*(above - 1), *above}, past);
    }
    if (const auto below = std::find_if(std::make_reverse_iterator(best), grid_.rend(), broken);
        below != grid_.rend()) {
      return bisect({*below.base(), *below}, past);
    }
    return std::nullopt;
  }

  const CliffSearch& search_;
  std::vector<double> grid_;  ///< Those values that could be measured.
  std::map<double, Score> points_;
  std::vector<double> chance_steps_;
};

}  // namespace

CliffAnswer find_cliff(const CliffSearch& search) { return CliffFinder{search}.find(); }

}  // namespace xactsim::app

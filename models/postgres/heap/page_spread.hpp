#pragma once

#include <array>
#include <boost/container/flat_map.hpp>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "xactsim/postgres/heap/data_page.hpp"
#include "xactsim/postgres/integer_map.hpp"

namespace xactsim::postgres {

class Backend;

/// How a load's visits spread over the pages. A run is far shorter than the time that a page spends in a cache or
/// between two checkpoints, so this estimates what more of the same load would have visited, from how many pages of a
/// bounded sample have been visited once, twice and three times.
/// A `length` is an amount of the load, as a multiple of the visits so far.
class PageSpread {
 public:
  static constexpr double kForEver = 1e12;

  /// True if the page has just been added to its file.
  bool note(const DataPage& page, const Backend& visitor);
  double visits() const { return static_cast<double>(visits_); }
  /// True each time that there are enough new visits to change the estimates.
  bool has_grown();

  /// The distinct pages that are visited, without and with those that are added.
  double old_pages(double length) const;
  double pages(double length) const { return old_pages(length) + added_ * length; }
  double pages_of_file(const DataPage& page, double length) const;
  /// At which `pages` reaches so many, or `kForEver`.
  double length_for(double pages) const;
  /// The slope of `old_pages`, and that of the page's file alone. A page that one length has not visited is missed by a
  /// greater one too in the ratio of their slopes.
  double first_visits(double length) const;
  double first_visits(const DataPage& page, double length) const;
  /// The disk operations that it takes to write this share of those pages, as neighbours go together.
  double operations(double length, double share) const;

 private:
  struct Sampled {
    std::uint64_t visitor;
    std::int64_t last_visit;
    std::int64_t last_counted;
    int count;
  };
  /// How a file stood after so many visits.
  struct Mark {
    double visits = 0;
    double pages = 0;
    double first_share = 1;  ///< Of the next visits.
  };
  struct File {
    BlockNumber old_pages = 0;
    BlockNumber pages = 0;
    std::int64_t visits = 0;
    int halvings = 0;  ///< One page in 2 to this power is sampled.
    IntegerMap<BlockNumber, Sampled> sample{};
    std::array<double, 5> with_count{};  ///< Of the sample. The last is for four visits and more.
    std::vector<Mark> marks{Mark{}};

    Mark mark() const;
  };
  class Curve;

  static void sample(File& file, BlockNumber number, const Backend& visitor);

  boost::container::flat_map<std::uint64_t, std::unique_ptr<File>> files_;
  std::int64_t visits_ = 0;
  std::int64_t grown_at_ = 0;
  double added_ = 0;
};

/// Where a function that rises with the length reaches `target`, up to `most`.
template <typename Rising>
double length_at(double target, double most, Rising function) {
  double low = most * 1e-18;
  for (int steps = function(most) > target ? 20 : 0; steps > 0; --steps) {
    const double middle = std::sqrt(low * most);
    (function(middle) > target ? most : low) = middle;
  }
  return most;
}

}  // namespace xactsim::postgres

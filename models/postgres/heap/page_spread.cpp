#include "xactsim/postgres/heap/page_spread.hpp"

#include <algorithm>
#include <utility>

#include "xactsim/postgres/backend.hpp"

namespace xactsim::postgres {
namespace {

constexpr std::size_t kMostSampledPages = 4096;
/// Past this many visits to each page, none is left unvisited.
constexpr double kSteepestFall = 30;

bool is_sampled(BlockNumber number, int halvings) {
  std::uint64_t hash = (number + std::uint64_t{1}) * 0xd1342543de82ef95;
  hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
  return hash <= ~std::uint64_t{0} >> halvings;
}

}  // namespace

// A visit is a page's first about as often as pages have been seen just once (Good and Turing).
PageSpread::Mark PageSpread::File::mark() const {
  const double scale = std::ldexp(1, halvings);
  const auto all = static_cast<double>(visits);
  return {all, std::min<double>(static_cast<double>(sample.size()) * scale, old_pages),
          with_count[1] * scale / std::max(all, 1.0)};
}

/// One file's distinct pages against the length, which up to 1 is known. Beyond that, the rate of first visits falls
/// exponentially among equally likely pages (Chao), and under a power law as a power of the length.
class PageSpread::Curve {
 public:
  explicit Curve(const File& file) : marks_{file.marks}, now_{file.mark()}, once_{now_.first_share * now_.visits} {
    const auto [none, once, twice, thrice, more] = file.with_count;
    if (once == 0) {
      return;
    }
    // Unless the pages that come back show otherwise, the load may reach every page of the file.
    rest_ = std::max(file.old_pages - now_.pages, once_ / kSteepestFall);
    fall_ = once_ / rest_;
    if (twice > 0 && std::abs(twice - once * fall_ / 2) > 2 * std::sqrt(twice)) {
      fall_ = 2 * twice / once;
      // The next such ratio is the same among equally likely pages, and larger by one under a power law.
      is_power_law_ = thrice >= 5 && 3 * thrice / twice > fall_ + 0.5;
    }
  }

  double pages(double length) const {
    if (length < 1) {
      return earlier(length, &Mark::pages);
    }
    return now_.pages - (is_power_law_ ? rest_ * std::expm1(-unbounded_gain(length) / rest_)
                                       : once_ / fall_ * std::expm1(-fall_ * (length - 1)));
  }
  double first_visits(double length) const {
    if (length < 1) {
      return earlier(length, &Mark::first_share) * now_.visits;
    }
    return once_ * (is_power_law_ ? std::pow(length, -fall_) * std::exp(-unbounded_gain(length) / rest_)
                                  : std::exp(-fall_ * (length - 1)));
  }

 private:
  double unbounded_gain(double length) const {
    const double power = fall_ == 1 ? 1e-9 : 1 - fall_;
    return once_ * std::expm1(power * std::log(length)) / power;
  }
  double earlier(double length, double Mark::*figure) const {
    const double visits = std::max(length, 0.0) * now_.visits;
    const auto next = std::ranges::upper_bound(marks_, visits, {}, &Mark::visits);
    const Mark& from = *std::prev(next);
    const Mark& to = next != marks_.end() ? *next : now_;
    return std::lerp(from.*figure, to.*figure, (visits - from.visits) / std::max(to.visits - from.visits, 1.0));
  }

  const std::vector<Mark>& marks_;
  Mark now_;
  double once_;
  double rest_ = 1;
  double fall_ = kSteepestFall;
  bool is_power_law_ = false;
};

bool PageSpread::note(const DataPage& page, const Backend& visitor) {
  std::unique_ptr<File>& known = files_[page.file];
  if (!known) {
    known = std::make_unique<File>(page.file_pages, page.file_pages);
  }
  File& file = *known;
  ++visits_;
  if (page.number < file.old_pages) {
    ++file.visits;
    if (is_sampled(page.number, file.halvings)) {
      sample(file, page.number, visitor);
    }
    if (static_cast<double>(file.visits) > 1.25 * file.marks.back().visits) {
      file.marks.push_back(file.mark());
    }
  }
  const bool is_added = page.number >= file.pages;
  file.pages = std::max(file.pages, page.number + 1);
  added_ += is_added ? 1 : 0;
  return is_added;
}

// One transaction's visits count as one. So do those of a load that passes over a page on its way through the file.
void PageSpread::sample(File& file, BlockNumber number, const Backend& visitor) {
  constexpr std::int64_t kLeastAbsence = 16;
  constexpr std::int64_t kLongestPass = 1024;
  const std::uint64_t who = static_cast<std::uint64_t>(visitor.id()) << 32 | visitor.caches.local_xid;
  const auto [place, is_first] = file.sample.try_emplace(number, Sampled{who, file.visits, file.visits, 0});
  Sampled& page = place.value();
  const bool has_returned = std::exchange(page.visitor, who) != who && (file.visits - page.last_visit > kLeastAbsence ||
                                                                        file.visits - page.last_counted > kLongestPass);
  page.last_visit = file.visits;
  if ((is_first || has_returned) && page.count < 4) {
    page.last_counted = file.visits;
    --file.with_count.at(page.count);
    ++file.with_count.at(++page.count);
  }
  if (file.sample.size() > kMostSampledPages) {
    ++file.halvings;
    for (const auto& [other, seen] : std::exchange(file.sample, {})) {
      if (is_sampled(other, file.halvings)) {
        file.sample.emplace(other, seen);
      } else {
        --file.with_count.at(seen.count);
      }
    }
  }
}

bool PageSpread::has_grown() {
  const bool has = visits_ > grown_at_ + grown_at_ / 16;
  grown_at_ = has ? visits_ : grown_at_;
  return has;
}

double PageSpread::old_pages(double length) const {
  double sum = 0;
  for (const auto& [tag, file] : files_) {
    sum += Curve{*file}.pages(length);
  }
  return sum;
}

double PageSpread::pages_of_file(const DataPage& page, double length) const {
  const auto file = files_.find(page.file);
  return file != files_.end() ? Curve{*file->second}.pages(length) : 0;
}

double PageSpread::length_for(double pages) const {
  return length_at(pages, kForEver, [this](double length) { return this->pages(length); });
}

double PageSpread::first_visits(double length) const {
  double sum = 0;
  for (const auto& [tag, file] : files_) {
    sum += Curve{*file}.first_visits(length);
  }
  return sum;
}

double PageSpread::first_visits(const DataPage& page, double length) const {
  const auto file = files_.find(page.file);
  return file != files_.end() ? Curve{*file->second}.first_visits(length) : 1;
}

double PageSpread::operations(double length, double share) const {
  constexpr double kLeast = 1 / machine::Disk::kPagesPerOperation;
  double sum = added_ * length * share * kLeast;
  for (const auto& [tag, file] : files_) {
    const double pages = Curve{*file}.pages(length) * share;
    sum += pages * std::max(1 - pages / std::max<double>(file->old_pages, 1), kLeast);
  }
  return sum;
}

}  // namespace xactsim::postgres

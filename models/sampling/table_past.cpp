#include "xactsim/sampling/table_past.hpp"

#include <algorithm>
#include <cmath>

#include "xactsim/postgres/heap/table.hpp"

namespace xactsim::sampling {

void UpdateSpread::note(int earlier) {
  ++page_updates_;
  if (earlier < std::ssize(pages_with_)) {
    ++pages_with_[earlier];
    pages_with_[std::max(earlier - 1, 0)] -= earlier > 0 ? 1 : 0;
  }
}

double UpdateSpread::share_of_new_page(const Table& table) const {
  const double even_share = 1.0 / std::max<BlockNumber>(table.implicit().initial_blocks(), 1);
  return std::max(2 * pages_with_[1] / std::max(pages_with_[0] * page_updates_, 1.0), even_share);
}

double UpdateSpread::pages_reached(const Table& table, double skipped, double real) const {
  if (page_updates_ == 0 || skipped <= 0) {
    return 0;
  }
  const double share = share_of_new_page(table);
  const double seen = pages_with_[0] + pages_with_[1] + pages_with_[2];
  const double reachable =
      std::min<double>(seen + pages_with_[0] / page_updates_ / share, table.implicit().initial_blocks());
  return -reachable * std::expm1(-skipped * page_updates_ / std::max(real, page_updates_) / reachable);
}

double PassedVersions::expected_after(double passed) {
  constexpr double kRemembered = 256;
  const double weight = 1 / std::min(++lookups_, kRemembered);
  const double surprise = passed - mean_;
  mean_ += weight * surprise;
  variance_ = (1 - weight) * (variance_ + weight * surprise * surprise);
  return std::lerp(mean_, passed, variance_ > mean_ ? 1 - mean_ / variance_ : 0);
}

void CostOfVersion::note(double versions, double cost) {
  constexpr double kRemembered = 1000;
  const double weight = 1 / std::min(++weight_, kRemembered);
  const double more_versions = versions - versions_;
  const double more_cost = cost - cost_;
  versions_ += weight * more_versions;
  cost_ += weight * more_cost;
  variance_ = (1 - weight) * (variance_ + weight * more_versions * more_versions);
  covariance_ = (1 - weight) * (covariance_ + weight * more_versions * more_cost);
}

std::optional<double> CostOfVersion::value() const {
  // Where the lookups hardly differ, the version that each found counts as one more.
  return weight_ > 0 ? std::optional{std::max(covariance_ + cost_ / (versions_ + 1), 0.0) / (variance_ + 1)}
                     : std::nullopt;
}

double TablePast::dead_versions(const Table& table) const {
  const double prunable = std::max(since_vacuum.updated - since_vacuum.not_hot - held.updated, 0.0);
  const double unpruned = spread.pages_reached(table, prunable, spread.page_updates()) *
                          (updates_between_prunes(table) + 1) / 2 *
                          std::min(cold_updates / std::max(cold_visits, 1.0), 1.0);
  return held.superseded() + removable + std::min(unpruned, prunable);
}

int updates_between_prunes(const Table& table) {
  const postgres::PageLayout& layout = table.layout();
  const int spare_bytes = layout.free_bytes(layout.rows_per_page(), layout.rows_per_page()) - layout.least_free_bytes();
  return std::max(spare_bytes, 0) / layout.tuple_bytes() + 1;
}

}  // namespace xactsim::sampling

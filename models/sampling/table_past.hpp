#pragma once

#include <array>
#include <map>
#include <optional>
#include <unordered_map>

#include "xactsim/postgres/past.hpp"
#include "xactsim/postgres/table_stats.hpp"
#include "xactsim/sim/time.hpp"

namespace xactsim::sampling {

using postgres::BlockNumber;
using postgres::RowCounts;
using postgres::Table;
using postgres::Xid;

/// How the real updates of a table are spread over its initial pages, which tells how the skipped ones were.
class UpdateSpread {
 public:
  /// A transaction has updated a page that `earlier` others had.
  void note(int earlier);
  /// Of all such updates, the share that falls on a page which a client is about to update for the first time: Good and
  /// Turing's estimate, from how many pages have had one and how many two.
  double share_of_new_page(const Table& table) const;
  /// How many pages `skipped` more updates of rows would reach, if `real` have been noted.
  double pages_reached(const Table& table, double skipped, double real) const;
  double page_updates() const { return page_updates_; }

 private:
  double page_updates_ = 0;
  std::array<double, 3> pages_with_{};  ///< One update, two, and more.
};

/// How many dead versions lookups pass. Few real ones say little about a row, so each count is drawn towards the mean,
/// by as much as chance explains their spread (Buhlmann's credibility).
class PassedVersions {
 public:
  /// Notes a lookup, and returns how many it was to be expected to pass.
  double expected_after(double passed);
  double lookups() const { return lookups_; }

 private:
  double lookups_ = 0;
  double mean_ = 0;
  double variance_ = 0;
};

/// What it takes to pass one more version: the slope of what recent lookups took over the versions that they passed.
class CostOfVersion {
 public:
  void note(double versions, double cost);
  /// Empty until a lookup has been noted.
  std::optional<double> value() const;

 private:
  double weight_ = 0;
  double versions_ = 0;  ///< These two are means.
  double cost_ = 0;
  double variance_ = 0;
  double covariance_ = 0;
};

/// What the real lookups of one kind have met.
struct Lookups {
  PassedVersions passed;
  CostOfVersion time_s;  ///< Of those that found all their pages in the buffers.
  CostOfVersion blks_read;
};

/// What has really been done to one of a table's initial pages.
struct PagePast {
  Xid last_updater = postgres::kInvalidXid;
  std::uint8_t updaters = 0;  ///< How many transactions have updated rows on it, up to 3.
  bool was_pruned = false;
};

/// What the skipped writes have done to one table.
struct TablePast {
  RowCounts all;
  RowCounts since_vacuum;  ///< Since the last began.
  RowCounts held;          ///< Those that an open transaction may still need.
  RowCounts real_noted;    ///< The real writes, as of the last note.
  double real_held = 0;    ///< The really superseded versions that are held, as of then.
  double removable = 0;    ///< The dead line pointers that the others have left.
  double real_removable = 0;
  double slots_taken = 0;  ///< By versions that needed room on another page, less what vacuum has freed.
  double added_pages = 0;
  double unfrozen_pages = 0;  ///< Those that a vacuum has read, but was too early to freeze.
  sim::Instant vacuumed_at;

  /// What shows that the load depends on how many rows there are: a read that is more than finding one row by a unique
  /// key, and an insertion whose unique key may be taken.
  std::int64_t searches = 0;
  std::int64_t scattered_keys = 0;
  std::map<std::pair<int, int>, postgres::Datum> last_keys;  ///< That were inserted, by backend and column.

  std::unordered_map<BlockNumber, PagePast> pages;
  UpdateSpread spread;
  double cold_visits = 0;  ///< To pages that have never been pruned.
  double cold_updates = 0;
  Lookups scans;
  Lookups unique_checks;  ///< They mostly come to pages that a scan has just read.
  double most_held = 0;   ///< Of superseded versions, real ones too.

  double dead_versions(const Table& table) const;
};

/// How many updates a freshly loaded page takes before it is worth pruning.
int updates_between_prunes(const Table& table);

}  // namespace xactsim::sampling

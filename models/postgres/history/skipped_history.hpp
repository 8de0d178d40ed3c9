// What the writes that sampling skips would have left behind.
//
// No row and no xid of the server stands for them, so its logic stays exact. They are kept as counts. Vacuum and the
// statistics add those to the real ones, and a backend that comes to a page or a row pays for what it would have found
// there: a page to prune, an old xid to look up, dead versions to pass. Its lookups in the SLRUs are real, on pages of
// their own. skipped_history.cpp keeps the counts, and visits.cpp charges for them.
#pragma once

#include <deque>
#include <vector>

#include "xactsim/postgres/heap/buffer.hpp"
#include "xactsim/postgres/history/table_past.hpp"
#include "xactsim/sim/random.hpp"

namespace xactsim::postgres {

struct Page;

/// What a vacuum has to do beyond the real pages.
struct PastToVacuum {
  double pages = 0;
  double clean_share = 0;  ///< Of those, which it will dirty.
  double pages_with_dead = 0;
  double index_entries = 0;
  double added_pages = 0;
  bool has_unfrozen_pages = false;
  double removable = 0;
  double real_removable = 0;
};

/// The real versions that an index scan has passed on its way to the next row.
struct VersionsPassed {
  std::int64_t count = 0;
  sim::Duration cpu_before{};
};

class SkippedHistory {
 public:
  SkippedHistory(Server& server, std::uint64_t seed);

  /// Says that `xids` and, by table, `rows` were skipped since the last call. Call it after each stretch of real
  /// writes too, with none.
  void note(double xids, const std::vector<RowCounts>& rows);
  bool has_skipped() const { return skipped_xids_ > 0; }
  /// Whether a lookup has met more versions than can be stood in for, so that the run must be repeated without
  /// skipping.
  bool is_overtaxed() const { return is_overtaxed_; }

  /// The part of `versions_checked` that was not really checked.
  std::int64_t versions_charged() const { return versions_charged_; }

  /// Converts between a real xid and its number if the skipped ones count too.
  std::int64_t with_skipped(Xid xid) const;
  Xid without_skipped(std::int64_t number) const;
  const TablePast& of(TableId table);

  PastToVacuum begin_vacuum(const Table& table, bool is_aggressive);
  void end_vacuum(const Table& table, const PastToVacuum& work, bool cleaned_indexes);

  /// Before a row of the page is updated. The page may turn out to have room, left by a row that has moved off it.
  void note_update(Table& table, BlockNumber block, Xid updater);
  /// Whether `visit_page` is due, in place of pruning.
  bool may_have_left_work(const Table& table, BlockNumber block, const Page* page) {
    return skipped_xids_ > 0 && is_cold(table, block, page);
  }
  sim::Task<> visit_page(Backend& backend, Table& table, BlockNumber block, const Pin& pin);

  bool may_hold_versions() const { return !held_.empty() && skipped_xids_ > 0; }
  sim::Task<> pass_versions(Backend& backend, const Table& table, const Snapshot& snapshot, VersionsPassed passed);
  /// The same for a search without a snapshot.
  void charge_held_versions(Backend& backend, const Table& table, std::int64_t passed);
  /// The added pages and versions that a sequential scan goes through.
  sim::Task<> scan_heap(Backend& backend, const Table& table, const Snapshot& snapshot);
  /// How many killed index entries lie where there are `real` ones.
  double killed_entries(const Table& table, double real);

 private:
  struct Stretch {
    struct Change {
      TableId table;
      RowCounts skipped;
      double real_superseded;
      double real_left;
    };
    Xid held_below;  ///< It is held while the horizon is before this.
    double xids;
    std::vector<Change> changes;
  };
  struct Leap {
    Xid before;  ///< The real xid that followed it.
    std::int64_t skipped_so_far;
  };

  /// Null for a temporary table.
  TablePast* past_of(const Table& table);
  void release_what_is_past();
  /// Takes them out of `rows`.
  void add_aborted(TablePast& past, RowCounts& rows) const;
  void add_rows(TableId id, const RowCounts& rows);
  /// Beyond the real ones.
  double pages_needed(TableId id) const;
  bool is_cold(const Table& table, BlockNumber block, const Page* page);
  double updates_per_cold_page(const Table& table, double skipped_updates) const;
  double skipped_per_real_held(TableId table) const;
  sim::Task<> look_up_commit(Backend& backend, double age_xids);
  bool looks_up_versions(const Snapshot& snapshot) const;
  sim::Task<> look_up_versions(Backend& backend, const Snapshot& snapshot, std::int64_t count);
  void charge_versions(Backend& backend, const TablePast& past, std::int64_t count);
  std::int64_t draw_count(double mean);

  Server& server_;
  sim::Random random_;
  std::vector<TablePast> tables_;
  std::deque<Stretch> held_;
  std::vector<Leap> leaps_;
  Xid next_xid_noted_;
  double skipped_xids_ = 0;
  double held_xids_ = 0;
  std::int64_t versions_charged_ = 0;
  bool is_overtaxed_ = false;
};

}  // namespace xactsim::postgres

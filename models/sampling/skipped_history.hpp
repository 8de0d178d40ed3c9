// What the writes that sampling skips would have left behind.
//
// No row and no xid of the server stands for them, so what transactions see stays exact. They are kept as counts.
// Vacuum and the statistics add those to the real ones, and a backend that comes to a page or a row pays for what it
// would have found there: a page to prune, an old xid to look up, dead versions to pass. Its lookups in the SLRUs are
// real, on pages of their own. skipped_history.cpp keeps the counts, and visits.cpp charges for them.
#pragma once

#include <deque>
#include <vector>

#include "xactsim/postgres/past.hpp"
#include "xactsim/sampling/table_past.hpp"
#include "xactsim/sim/random.hpp"

namespace xactsim::sampling {

using postgres::Backend;
using postgres::Server;
using postgres::Snapshot;
using postgres::TableId;

class SkippedHistory final : public postgres::Past {
 public:
  /// It is of no effect until it is made the server's `past`.
  SkippedHistory(Server& server, std::uint64_t seed);

  /// Says that `xids` and, by table, `rows` were skipped since the last call. Call it after each stretch of real
  /// writes too, with none.
  void note(double xids, const std::vector<RowCounts>& rows);
  bool has_skipped() const { return xids_.total() > 0; }
  /// Whether a lookup has met more versions than can be stood in for, so that the run must be repeated without
  /// skipping.
  bool is_overtaxed() const { return is_overtaxed_; }
  /// Whether the standby was seen to lag between two windows.
  bool has_left_standby_behind() const { return has_left_standby_behind_; }
  void note_standby_lag() { has_left_standby_behind_ |= !is_ageing_; }

  /// The part of `versions_checked` that was not really checked.
  std::int64_t versions_charged() const { return versions_charged_; }

  const TablePast& of(TableId table) const { return tables_[table]; }
  /// While it is set, the load runs only for the history that it leaves, and nothing is measured.
  void set_ageing(bool is_ageing) { is_ageing_ = is_ageing; }
  bool is_ageing() const { return is_ageing_; }

  postgres::PastInTable left_in(const Table& table) override;
  postgres::PastToVacuum begin_vacuum(const Table& table, bool is_aggressive) override;
  void end_vacuum(const Table& table, const postgres::PastToVacuum& work, bool cleaned_indexes) override;
  void note_insert(const Backend& backend, Table& table, const postgres::Values& values) override;
  /// The page may turn out to have room, left by a row that has moved off it.
  void note_update(Table& table, BlockNumber block, Xid updater) override;
  void note_prune(const Table& table, BlockNumber block) override;
  void note_search(const Table& table) override;
  std::optional<sim::Task<>> visit_page(Backend& backend, Table& table, BlockNumber block,
                                        const postgres::Pin& pin) override;
  sim::Task<> scan_heap(Backend& backend, const Table& table, const Snapshot& snapshot) override;
  sim::Task<> scan_index(Backend& backend, const Table& table, const Snapshot& snapshot,
                         postgres::IndexStep step) override;
  sim::Task<> check_unique(Backend& backend, const Table& table, postgres::IndexStep step) override;
  sim::Task<> vacuum_pages(Backend& backend, const Table& table, double share) override;
  BlockNumber added_pages(const Table& table) const override;
  double leaves_per_real_leaf(const Table& table) override;
  double killed_entries(const Table& table, double real) override;
  bool may_try_latest_first(Backend& backend) const override;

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

  /// Null for a temporary table.
  TablePast* past_of(const Table& table);
  void release_what_is_past();
  /// Takes them out of `rows`.
  void add_aborted(TablePast& past, RowCounts& rows) const;
  void add_rows(TableId id, const RowCounts& rows);
  /// Beyond the real ones.
  double pages_needed(TableId id) const;
  bool is_cold(const Table& table, BlockNumber block);
  bool is_timed(Backend& backend) const { return !is_ageing_ || !backend.process().fast_forward(); }
  bool may_hold_versions() const { return !held_.empty() && has_skipped(); }
  sim::Task<> visit_cold_page(Backend& backend, Table& table, BlockNumber block, const postgres::Pin& pin);
  sim::Task<> pass_versions(Backend& backend, const Table& table, const Snapshot& snapshot, postgres::IndexStep step);
  double updates_per_cold_page(const Table& table, double skipped_updates) const;
  double skipped_per_real_held(TableId table) const;
  sim::Task<> look_up_commit(Backend& backend, double age_xids);
  bool looks_up_versions(const Snapshot& snapshot) const;
  sim::Task<> look_up_versions(Backend& backend, const Snapshot& snapshot, std::int64_t count);
  /// How many of so many held versions name a MultiXact.
  double under_multixacts(const TablePast& past, double versions) const;
  /// Nobody hints such a version, so each visit finds its updater and asks how that ended. `row` decides which they
  /// are.
  sim::Task<> look_up_updaters(Backend& backend, double count, std::uint64_t row);
  sim::Task<> pass_in_check(Backend& backend, const Table& table, TablePast& past, postgres::IndexStep step);
  sim::Task<> charge_versions(Backend& backend, const Lookups& lookups, std::int64_t count);

  Server& server_;
  sim::Random random_;
  std::vector<TablePast> tables_;
  std::deque<Stretch> held_;
  Xid next_xid_noted_;
  double held_xids_ = 0;
  RowCounts held_in_all_;
  std::int64_t versions_charged_ = 0;
  bool is_overtaxed_ = false;
  bool is_ageing_ = false;
  bool has_left_standby_behind_ = false;
};

}  // namespace xactsim::sampling

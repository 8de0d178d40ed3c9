#pragma once

#include <optional>

#include "xactsim/postgres/heap/buffer.hpp"
#include "xactsim/postgres/heap/catalog.hpp"
#include "xactsim/postgres/leaps.hpp"
#include "xactsim/sim/task.hpp"

namespace xactsim::postgres {

class Snapshot;
class Table;

/// What a table holds beyond its real pages.
struct PastInTable {
  double live_rows = 0;
  double dead_versions = 0;
  double pages = 0;
  /// If not, the figure is good enough to steer vacuum by, but not to be reported.
  bool knows_dead_versions = true;
  bool knows_pages = true;
  bool knows_index_pages = true;
};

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

/// What an index scan has done on its way to the next row, or a search for duplicates in all.
struct IndexStep {
  std::int64_t versions_passed = 0;
  sim::Duration cpu_before{};
  std::int64_t blks_read_before = 0;
  bool is_empty_end = false;  ///< It had found rows before, and now finds no more.
  const Key* key = nullptr;
  Tid among_equals{};  ///< Which of the key's rows it is, unless there is only one.
};

/// Stands in for work that was not simulated. The server tells it what backends do, and it charges them for what that
/// work would have left in their way. This base class is the server's default: nothing was left out.
class Past {
 public:
  virtual ~Past() = default;
  static Past& none() {
    static Past past;
    return past;
  }

  /// The xids that were used unseen, the MultiXacts, and by MultiXact their members.
  const Leaps& xids() const { return xids_; }
  const Leaps& multixacts() const { return multixacts_; }
  const Leaps& multixact_members() const { return multixact_members_; }

  virtual PastInTable left_in(const Table& /*table*/) { return {}; }
  virtual PastToVacuum begin_vacuum(const Table& /*table*/, bool /*is_aggressive*/) { return {}; }
  virtual void end_vacuum(const Table& /*table*/, const PastToVacuum& /*work*/, bool /*cleaned_indexes*/) {}

  virtual void note_insert(const Backend& /*backend*/, Table& /*table*/, const Values& /*values*/) {}
  /// Before the room for the new version is looked for.
  virtual void note_update(Table& /*table*/, BlockNumber /*block*/, Xid /*updater*/) {}
  virtual void note_prune(const Table& /*table*/, BlockNumber /*block*/) {}
  /// A read that is more than finding one row by a unique key.
  virtual void note_search(const Table& /*table*/) {}

  /// If there is a task, it runs in place of pruning on access.
  virtual std::optional<sim::Task<>> visit_page(Backend& /*backend*/, Table& /*table*/, BlockNumber /*block*/,
                                                const Pin& /*pin*/) {
    return std::nullopt;
  }
  virtual sim::Task<> scan_heap(Backend& /*backend*/, const Table& /*table*/, const Snapshot& /*snapshot*/) {
    return sim::Task<>::ready();
  }
  virtual sim::Task<> scan_index(Backend& /*backend*/, const Table& /*table*/, const Snapshot& /*snapshot*/,
                                 IndexStep /*step*/) {
    return sim::Task<>::ready();
  }
  /// After a search for duplicates that has passed real versions.
  virtual sim::Task<> check_unique(Backend& /*backend*/, const Table& /*table*/, IndexStep /*step*/) {
    return sim::Task<>::ready();
  }
  /// A vacuum has come to this share of the pages beyond the real ones.
  virtual sim::Task<> vacuum_pages(Backend& /*backend*/, const Table& /*table*/, double /*share*/) {
    return sim::Task<>::ready();
  }
  /// How many pages the table has beyond its real ones.
  virtual BlockNumber added_pages(const Table& /*table*/) const { return 0; }
  /// How many leaves each real one of the table's indexes stands for.
  virtual double leaves_per_real_leaf(const Table& /*table*/) { return 1; }
  /// How many killed index entries lie where there are `real` ones.
  virtual double killed_entries(const Table& /*table*/, double real) { return real; }
  /// Whether a search for one row may try its latest version first, because nobody counts the backend's time.
  virtual bool may_try_latest_first(Backend& /*backend*/) const { return false; }

 protected:
  Leaps xids_;
  Leaps multixacts_;
  Leaps multixact_members_;
};

}  // namespace xactsim::postgres

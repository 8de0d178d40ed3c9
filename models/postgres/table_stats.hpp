#pragma once

#include <cstdint>
#include <vector>

#include "xactsim/postgres/heap/catalog.hpp"
#include "xactsim/postgres/xid.hpp"

namespace xactsim::postgres {

/// What transactions did to the rows of one table. They are doubles so that they can be scaled.
struct RowCounts {
  double inserted = 0;
  double updated = 0;
  double deleted = 0;
  double moved = 0;            ///< The updates that put the row on another page.
  double reindexed = 0;        ///< The updates that changed an indexed column.
  double not_hot = 0;          ///< Those that did either.
  double aborted = 0;          ///< New versions that were rolled back. They are in none of the above.
  double aborted_hot = 0;      ///< The part of those that pruning removes whole.
  double under_multixact = 0;  ///< The updates and deletes that left a MultiXact as the old version's xmax.
  double multixacts = 0;       ///< Those that were made, whatever became of the transaction.
  double multixact_members = 0;

  double growth() const { return inserted - deleted; }
  double superseded() const { return updated + deleted; }
  /// Those that leave a dead line pointer, which only vacuum frees.
  double left_for_vacuum() const { return not_hot + deleted + aborted - aborted_hot; }
  void add(const RowCounts& other, double weight = 1);
};

/// A row of pg_stat_user_tables, with the table's part of pg_class, for the rows that were really written.
struct TableStats {
  RowCounts rows;
  double dead = 0;  ///< Dead versions and dead line pointers.
  double inserted_since_vacuum = 0;
  double changed_since_analyze = 0;
  double reltuples = 0;
  std::int64_t vacuums = 0;
  XidPosition relfrozenxid;
  XidPosition relminmxid;
  std::int64_t unfrozen_pages = 0;  ///< Of the initial ones: all-visible, but with ids from before the start.
  double forced_vacuum_s = 0;  ///< What vacuums to prevent wraparound have spent on those, and what one still needs.
  double forced_vacuum_left_s = 0;
  bool blocked_by_forced_vacuum = false;  ///< Somebody has waited for longer than another autovacuum would allow.
};

/// A transaction's counts, which reach the statistics when it is known how it ends.
class PendingRowCounts {
 public:
  /// `xid` is that of the innermost level.
  RowCounts& of(TableId table, Xid xid);
  /// Books those of `xid` and its descendants. `also` may be null.
  void finish(Xid xid, bool committed, std::vector<TableStats>& tables, std::vector<RowCounts>* also);

 private:
  struct Entry {
    TableId table;
    Xid xid;
    RowCounts counts;
  };
  std::vector<Entry> entries_;
};

}  // namespace xactsim::postgres

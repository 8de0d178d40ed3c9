#include "xactsim/postgres/table_stats.hpp"

namespace xactsim::postgres {

void RowCounts::add(const RowCounts& other, double weight) {
  using R = RowCounts;
  for (const auto count : {&R::inserted, &R::updated, &R::deleted, &R::moved, &R::reindexed, &R::not_hot, &R::aborted,
                           &R::aborted_hot, &R::under_multixact, &R::multixacts, &R::multixact_members}) {
    this->*count += other.*count * weight;
  }
}

RowCounts& PendingRowCounts::of(TableId table, Xid xid) {
  for (auto entry = entries_.rbegin(); entry != entries_.rend() && entry->xid == xid; ++entry) {
    if (entry->table == table) {
      return entry->counts;
    }
  }
  return entries_.emplace_back(Entry{table, xid, {}}).counts;
}

void PendingRowCounts::finish(Xid xid, bool committed, std::vector<TableStats>& tables, std::vector<RowCounts>* also) {
  for (; !entries_.empty() && entries_.back().xid >= xid; entries_.pop_back()) {
    const Entry& entry = entries_.back();
    if (entry.table >= tables.size()) {  // A temporary table.
      continue;
    }
    const RowCounts counts = committed ? entry.counts
                                       : RowCounts{.aborted = entry.counts.inserted + entry.counts.updated,
                                                   .aborted_hot = entry.counts.updated - entry.counts.not_hot,
                                                   .multixacts = entry.counts.multixacts,
                                                   .multixact_members = entry.counts.multixact_members};
    TableStats& stats = tables[entry.table];
    stats.rows.add(counts);
    stats.dead += counts.superseded() + counts.aborted;
    stats.inserted_since_vacuum += counts.inserted;
    stats.changed_since_analyze += counts.inserted + counts.superseded();
    if (also != nullptr) {
      (*also)[entry.table].add(counts);
    }
  }
}

}  // namespace xactsim::postgres

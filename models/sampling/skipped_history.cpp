#include "xactsim/sampling/skipped_history.hpp"

#include <algorithm>
#include <cmath>

#include "xactsim/postgres/heap/table.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::sampling {

using namespace postgres;

SkippedHistory::SkippedHistory(Server& server, std::uint64_t seed)
    : server_{server}, random_{seed, 0x9a57}, tables_(server.table_stats.size()), next_xid_noted_{server.xids.next()} {}

void SkippedHistory::note(double xids, const std::vector<RowCounts>& rows) {
  const Xid next = server_.xids.next();
  // A transaction that began with the stretch has the stretch's first xid as its xmin.
  Stretch stretch{std::min(next, std::exchange(next_xid_noted_, next) + 1), xids, {}};
  release_what_is_past();
  for (TableId id = 0; id < tables_.size(); ++id) {
    TablePast& past = tables_[id];
    const RowCounts& real = server_.table_stats[id].rows;
    const RowCounts before = std::exchange(past.real_noted, real);
    Stretch::Change change{id, rows.empty() ? RowCounts{} : rows[id], real.superseded() - before.superseded(),
                           real.left_for_vacuum() - before.left_for_vacuum()};
    if (change.real_superseded > 0 || change.skipped.multixacts != 0 ||
        change.skipped.inserted + change.skipped.superseded() + change.skipped.aborted != 0) {
      multixacts_.add(server_.multixacts.next_id(), change.skipped.multixacts);
      multixact_members_.add(server_.multixacts.next_id(), change.skipped.multixact_members);
      add_aborted(past, change.skipped);
      add_rows(id, change.skipped);
      past.real_held += change.real_superseded;
      stretch.changes.push_back(change);
    }
  }
  xids_.add(next, xids);
  held_xids_ += xids;
  held_.push_back(std::move(stretch));
  release_what_is_past();
  for (TableId id = 0; id < tables_.size(); ++id) {
    tables_[id].added_pages = std::max(tables_[id].added_pages, pages_needed(id));
    tables_[id].most_held = std::max(tables_[id].most_held, tables_[id].held.superseded() + tables_[id].real_held);
  }
}

double SkippedHistory::pages_needed(TableId id) const {
  const TablePast& past = tables_[id];
  const Table& table = server_.table(id);
  // Held updates stay on their pages only until the room that the fillfactor left is gone.
  const double room = static_cast<double>(table.implicit().initial_blocks()) * table.layout().spare_rows_per_page();
  const double slots = past.slots_taken + std::max(past.held.updated - past.held.moved - room, 0.0);
  // Pruning frees a version's bytes, but its line pointer may have to wait for vacuum, and a page has only so many.
  const TableStats& real = server_.table_stats[id];
  const double skipped_pointers = past.all.growth() + past.held.superseded() + past.removable;
  const double pointers =
      static_cast<double>(table.def().row_count()) + real.rows.growth() + real.dead + skipped_pointers;
  return std::max(
      {past.slots_taken / table.layout().rows_per_page(),
       slots / (table.layout().rows_per_page() + table.layout().spare_rows_per_page()),
       std::min(pointers / PageLayout::kMaxItems - table.block_count(), skipped_pointers / PageLayout::kMaxItems)});
}

// Vacuum removes them whatever the horizon, but nobody else prunes a page while that is held back.
void SkippedHistory::add_aborted(TablePast& past, RowCounts& rows) const {
  const double pruned = held_.size() > 1 ? 0 : rows.aborted_hot;
  past.removable += rows.aborted - pruned;
  past.slots_taken += rows.aborted - pruned;
  rows.aborted = rows.aborted_hot = 0;
}

void SkippedHistory::add_rows(TableId id, const RowCounts& rows) {
  TablePast& past = tables_[id];
  for (RowCounts* counts : {&past.all, &past.since_vacuum, &past.held, &held_in_all_}) {
    counts->add(rows);
  }
  past.slots_taken += rows.inserted + rows.moved;
  TableStats& stats = server_.table_stats[id];
  stats.inserted_since_vacuum += rows.inserted;
  stats.changed_since_analyze += rows.inserted + rows.superseded();
}

void SkippedHistory::release_what_is_past() {
  for (; !held_.empty() && server_.strategy().horizon() >= held_.front().held_below; held_.pop_front()) {
    held_xids_ -= held_.front().xids;
    for (const Stretch::Change& change : held_.front().changes) {
      TablePast& past = tables_[change.table];
      past.held.add(change.skipped, -1);
      held_in_all_.add(change.skipped, -1);
      past.real_held -= change.real_superseded;
      past.removable += change.skipped.left_for_vacuum();
      past.real_removable += change.real_left;
    }
  }
}

// How many versions pruning has left, and how many updates found no room on their pages, depends on the order of all
// the visits. Inserts, dead line pointers and what an old transaction holds can be counted.
PastInTable SkippedHistory::left_in(const Table& table) {
  constexpr double kMostGuessed = 0.1;
  const TablePast* past = past_of(table);
  if (past == nullptr) {
    return {};
  }
  PastInTable left{past->all.growth(), past->dead_versions(table), past->added_pages};
  // A leaf is built with a tenth of it free, so not many rows need to move before the leaves split.
  constexpr double kMostMoved = 0.03;
  left.knows_index_pages = past->all.inserted + past->all.reindexed < 1 &&
                           past->all.moved <= kMostMoved * static_cast<double>(table.def().row_count());
  if (past->all.superseded() + past->removable < 1) {
    return left;
  }
  const TableStats& real = server_.table_stats[table.id()];
  RowCounts all = past->all;
  all.add(real.rows);
  const double pointers = all.reindexed + all.deleted;
  const double dead = std::max(past->held.superseded() + past->real_held, real.vacuums == 0 ? pointers : 0);
  const double rows_per_page = table.layout().rows_per_page();
  const double pages = table.implicit().initial_blocks() + (all.inserted + past->most_held) / rows_per_page;
  left.knows_dead_versions = dead >= (1 - kMostGuessed) * (real.dead + left.dead_versions);
  left.knows_pages = pages >= (1 - kMostGuessed) * (table.block_count() + left.pages) &&
                     (all.reindexed - past->most_held) / rows_per_page <= kMostGuessed * pages;
  return left;
}

TablePast* SkippedHistory::past_of(const Table& table) {
  release_what_is_past();
  return table.id() < tables_.size() ? &tables_[table.id()] : nullptr;
}

PastToVacuum SkippedHistory::begin_vacuum(const Table& table, bool is_aggressive) {
  TablePast* past = past_of(table);
  if (past == nullptr || !has_skipped()) {
    return {};
  }
  const RowCounts fresh = std::exchange(past->since_vacuum, {});
  const sim::Instant now = server_.machine.simulator().now();
  const sim::Instant before = std::exchange(past->vacuumed_at, now);
  const double rows_per_page = table.layout().rows_per_page();
  const double real_updates = server_.table_stats[table.id()].rows.updated;
  const double updated_pages =
      past->spread.pages_reached(table, std::max(fresh.updated, past->held.updated), real_updates);
  const double filled_pages =
      std::min(std::max(fresh.inserted + fresh.moved, past->held.superseded() + past->removable) / rows_per_page,
               past->added_pages);
  // A page is clean if all its writes came before the last checkpoint.
  const double early_share = std::max(sim::to_seconds(server_.checkpointer.redo_time() - before), 0.0) /
                             std::max(sim::to_seconds(now - before), 1e-9);
  const double clean_pages =
      filled_pages * early_share + updated_pages -
      past->spread.pages_reached(table, std::max(fresh.updated * (1 - early_share), past->held.updated), real_updates);
  PastToVacuum work{
      .pages = updated_pages + filled_pages,
      .clean_share = early_share > 0 ? std::clamp(clean_pages / (updated_pages + filled_pages + 1), 0.0, 1.0) : 0,
      .pages_with_dead = std::clamp(past->removable, 0.0, updated_pages + filled_pages),
      .index_entries = past->all.growth() + past->held.left_for_vacuum() + past->removable,
      .added_pages = past->added_pages,
      .has_unfrozen_pages = past->all.inserted + past->all.updated > 0,
      .removable = past->removable,
      .real_removable = past->real_removable};
  const double unfrozen = std::min(past->unfrozen_pages + work.pages, table.block_count() + past->added_pages);
  past->unfrozen_pages = is_aggressive ? work.pages : unfrozen;
  if (is_aggressive && unfrozen > work.pages) {
    work.clean_share = 1 - (1 - work.clean_share) * work.pages / unfrozen;
    work.pages = unfrozen;
  }
  return work;
}

void SkippedHistory::end_vacuum(const Table& table, const PastToVacuum& work, bool cleaned_indexes) {
  TablePast* past = past_of(table);
  if (past != nullptr && cleaned_indexes) {
    past->removable -= work.removable;
    past->real_removable -= work.real_removable;
    past->slots_taken = std::max(past->slots_taken - work.removable, std::max(past->all.growth(), 0.0));
  }
}

BlockNumber SkippedHistory::added_pages(const Table& table) const {
  return table.id() < tables_.size() ? static_cast<BlockNumber>(tables_[table.id()].added_pages) : 0;
}

// Only the entries of held versions count, since a full leaf gets rid of the other dead ones.
double SkippedHistory::leaves_per_real_leaf(const Table& table) {
  // More would be the versions of a few hot rows, which lookups pay for as they pass them.
  constexpr double kMost = 16;
  if (table.id() >= tables_.size()) {
    return 1;
  }
  const TableStats& real = server_.table_stats[table.id()];
  const double entries = static_cast<double>(table.def().row_count()) + real.rows.growth() + real.dead;
  return std::clamp(1 + tables_[table.id()].held.not_hot / std::max(entries, 1.0), 1.0, kMost);
}

double SkippedHistory::killed_entries(const Table& table, double real) {
  const TablePast* past = has_skipped() ? past_of(table) : nullptr;
  if (past == nullptr) {
    return real;
  }
  const double lately = server_.table_stats[table.id()].rows.left_for_vacuum() - past->real_noted.left_for_vacuum();
  return real * (1 + std::max(past->removable, 0.0) / std::max(past->real_removable + lately, real));
}

}  // namespace xactsim::sampling

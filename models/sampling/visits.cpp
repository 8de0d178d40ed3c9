// What a backend pays, at a page or a row, for the writes that were skipped.
#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <tuple>

#include "xactsim/postgres/hash_bytes.hpp"
#include "xactsim/postgres/heap/table.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/sampling/skipped_history.hpp"

namespace xactsim::sampling {

using namespace postgres;

namespace {

/// Skipped xids and MultiXacts are looked up from here on, where no real one comes.
constexpr Xid kFirstSkippedXid = Xid{1} << 44;
/// With more lookups in one step, simulating them would take as long as not skipping.
constexpr std::int64_t kMostLookups = 1000;
constexpr std::uint64_t kPruneRecordBytes = 57;

double chance_of_any(double mean) { return -std::expm1(-mean); }

std::uint64_t name_of_row(const Table& table, const Key& key, Tid among_equals) {
  std::size_t name = page_tag(table.id(), among_equals.block);
  boost::hash_combine(name, among_equals.offset);
  for (const Datum& part : key) {
    boost::hash_combine(name, part.is_object() ? hash_bytes(part.as().text()) : part.as_integer());
  }
  return name;
}

void note_costs(Backend& backend, const IndexStep& step, Lookups& lookups) {
  const auto versions = static_cast<double>(step.versions_passed);
  const std::int64_t blks_read = backend.blks_read - step.blks_read_before;
  lookups.blks_read.note(versions, static_cast<double>(blks_read));
  if (blks_read == 0) {
    lookups.time_s.note(versions, sim::to_seconds(backend.process().cpu_time() - step.cpu_before));
  }
}

}  // namespace

double SkippedHistory::updates_per_cold_page(const Table& table, double skipped_updates) const {
  const UpdateSpread& spread = tables_[table.id()].spread;
  const double real_updates = std::max(server_.table_stats[table.id()].rows.updated, spread.page_updates());
  return real_updates > 0
             ? std::max(skipped_updates, 0.0) * spread.page_updates() / real_updates * spread.share_of_new_page(table)
             : 0;
}

// Keys that a session takes from its cache of a sequence lag behind the others', but they rise, and so are new.
void SkippedHistory::note_insert(const Backend& backend, Table& table, const Values& values) {
  if (table.id() >= tables_.size()) {
    return;
  }
  TablePast& past = tables_[table.id()];
  bool is_scattered = false;
  for (Index& index : table.indexes()) {
    const int column = index.def().columns.empty() ? -1 : index.def().columns.front();
    if (index.def().unique && column >= 0 && values[column].is_number()) {
      const Datum& key = values[column];
      const Datum before = std::exchange(past.last_keys[{backend.id(), column}], key);
      is_scattered |= (before.is_null() || compare(key, before) <= 0) &&
                      !index.shape().is_last(index.shape().leaf_of({key}, postgres::kLastTid));
    }
  }
  past.scattered_keys += is_scattered ? 1 : 0;
}

void SkippedHistory::note_search(const Table& table) {
  if (table.id() < tables_.size()) {
    ++tables_[table.id()].searches;
  }
}

void SkippedHistory::note_prune(const Table& table, BlockNumber block) {
  if (table.id() < tables_.size() && block < table.implicit().initial_blocks()) {
    tables_[table.id()].pages[block].was_pruned = true;
  }
}

void SkippedHistory::note_update(Table& table, BlockNumber block, Xid updater) {
  if (table.id() >= tables_.size() || block >= table.implicit().initial_blocks()) {
    return;
  }
  const bool was_cold = is_cold(table, block);
  TablePast& past = tables_[table.id()];
  PagePast& seen = past.pages[block];
  if (std::exchange(seen.last_updater, updater) == updater) {
    return;
  }
  Page& page = table.page(block);
  past.cold_updates += was_cold ? 1 : 0;
  if (was_cold && seen.updaters == 0 && table.free_bytes(page) < table.layout().tuple_bytes() &&
      random_.uniform() < chance_of_any(updates_per_cold_page(table, past.all.updated)) -
                              chance_of_any(updates_per_cold_page(table, past.held.updated))) {
    --page.tuple_count;
  }
  past.spread.note(seen.updaters);
  seen.updaters = static_cast<std::uint8_t>(std::min(seen.updaters + 1, 3));
}

/// Whether its real past is too short to have left it as a long one would.
bool SkippedHistory::is_cold(const Table& table, BlockNumber block) {
  if (!has_skipped() || table.id() >= tables_.size() || block >= table.implicit().initial_blocks()) {
    return false;
  }
  const TablePast& past = tables_[table.id()];
  const Page* page = table.written_page(block);
  if (page != nullptr) {
    const auto seen = past.pages.find(block);
    if (page->full || (seen != past.pages.end() && seen->second.was_pruned)) {
      return false;
    }
  }
  release_what_is_past();
  const bool is_due_anyway =
      page != nullptr && page->prune_xid != kInvalidXid && table.free_bytes(*page) < table.layout().least_free_bytes();
  return past.all.updated >= 1 && !is_due_anyway;
}

std::optional<sim::Task<>> SkippedHistory::visit_page(Backend& backend, Table& table, BlockNumber block,
                                                      const Pin& pin) {
  return is_cold(table, block) ? std::optional{visit_cold_page(backend, table, block, pin)} : std::nullopt;
}

sim::Task<> SkippedHistory::look_up_commit(Backend& backend, double age_xids) {
  // Until they outgrow the buffers, all the pages that they would have filled are still there.
  const std::int64_t buffers = slru_sizes(server_.config.version, server_.config.settings).transaction;
  const bool all_fit = xids_.total() < static_cast<double>(buffers * Clog::kXidsPerPage);
  co_await server_.clog.get_status(
      backend,
      all_fit ? server_.xids.next() - 1 : kFirstSkippedXid + static_cast<Xid>(std::fmod(age_xids, xids_.total())));
}

// Each update is hinted and pruned once, by the next visitor, so the chance of being that one follows from how many
// visits there are to an update, and the xid's age from how far apart the visits are.
sim::Task<> SkippedHistory::visit_cold_page(Backend& backend, Table& table, BlockNumber block, const Pin& pin) {
  TablePast& past = tables_[table.id()];
  const double is_next = std::min((past.cold_updates + 1) / ++past.cold_visits, 1.0);
  const double updates = updates_per_cold_page(table, past.since_vacuum.updated);
  // A page with a version that is still held can't be pruned, and pass_versions() charges for it.
  if (updates <= 0 || random_.uniform() < chance_of_any(updates_per_cold_page(table, past.held.updated))) {
    co_return;
  }
  const double gap_xids = xids_.total() / updates_per_cold_page(table, past.all.updated);
  const auto draw_gap = [&] { return -gap_xids * std::log1p(-random_.uniform()); };
  // A version with new index entries lies elsewhere, and waits for the next visit to its own row.
  const double rows = table.layout().rows_per_page();
  if (random_.uniform() < is_next * chance_of_any(updates / rows) * past.all.reindexed / past.all.updated) {
    co_await look_up_commit(backend, is_next * rows * draw_gap());
  }
  const int batch = updates_between_prunes(table);
  if (random_.uniform() * batch >= is_next * chance_of_any(updates / batch)) {
    co_return;
  }
  const bool locked = co_await pin.content_lock().conditional_acquire(backend, LwMode::exclusive);
  if (!locked) {
    co_return;
  }
  backend.charge(Cost::prune_tuple, table.item_count(block) + batch);
  double age_xids = is_next * draw_gap();
  for (int version = 0; version < batch; ++version, age_xids += draw_gap()) {
    co_await look_up_commit(backend, age_xids);
  }
  ++server_.stats.prunes;
  if (table.is_logged()) {
    co_await server_.wal.insert(backend, kPruneRecordBytes, {});
  }
  co_await pin.content_lock().release(backend);
}

double SkippedHistory::skipped_per_real_held(TableId table) const {
  const TablePast& past = tables_[table];
  const double real = past.real_held + server_.table_stats[table].rows.superseded() - past.real_noted.superseded();
  return std::max(past.held.superseded(), 0.0) / std::max(real, 1.0);
}

/// A snapshot asks its design only about xids from its xmin on.
bool SkippedHistory::looks_up_versions(const Snapshot& snapshot) const {
  return !held_.empty() && snapshot.data().xmin < held_.front().held_below &&
         (snapshot.data().suboverflowed || !server_.strategy().caches_subxids());
}

sim::Task<> SkippedHistory::look_up_versions(Backend& backend, const Snapshot& snapshot, std::int64_t count) {
  is_overtaxed_ |= count > kMostLookups || (count > 0 && !server_.strategy().takes_any_xid());
  for (; count > 0 && !is_overtaxed_; --count) {
    const Xid xid = kFirstSkippedXid + static_cast<Xid>(held_xids_ * random_.uniform());
    // As the old version's xmax, and as the new one's xmin.
    co_await server_.strategy().xid_in_snapshot(backend, snapshot.data(), xid);
    co_await server_.strategy().xid_in_snapshot(backend, snapshot.data(), xid);
  }
}

double SkippedHistory::under_multixacts(const TablePast& past, double versions) const {
  return past.held.under_multixact < 1 ? 0 : versions * past.held.under_multixact / past.held.superseded();
}

// A transaction that comes back to a row meets the same ones, which its own cache may have.
sim::Task<> SkippedHistory::look_up_updaters(Backend& backend, double count, std::uint64_t row) {
  is_overtaxed_ |= count > kMostLookups;
  sim::Random of_row{row};
  MultiXactLog& log = server_.multixacts;
  const SlruSizes buffers = slru_sizes(server_.config.version, server_.config.settings);
  // Until they outgrow the buffers, all the pages that they would have filled are still there.
  const bool all_fit =
      held_in_all_.multixacts < static_cast<double>(buffers.multixact_offset * log.offsets_per_page()) &&
      held_in_all_.multixact_members < static_cast<double>(buffers.multixact_member * MultiXactLog::kMembersPerPage);
  const double range = all_fit ? std::min<double>(held_in_all_.multixacts, MultiXactLog::kMembersPerPage / 2.0)
                               : held_in_all_.multixacts;
  const double members_each = all_fit ? 1 : held_in_all_.multixact_members / held_in_all_.multixacts;
  for (count -= of_row.uniform(); count > 0 && !is_overtaxed_; --count) {
    const double place = of_row.uniform();
    const Xmax xmax{{kFirstSkippedXid + static_cast<MultiXactId>(place * range), TupleLockMode::exclusive, true}, true};
    co_await log.read(backend, xmax, kFirstSkippedXid + static_cast<std::uint64_t>(place * range * members_each));
    co_await look_up_commit(backend, place * held_xids_);
  }
}

sim::Task<> SkippedHistory::charge_versions(Backend& backend, const Lookups& lookups, std::int64_t count) {
  server_.stats.blks_hit += count;
  server_.stats.versions_checked += count;
  versions_charged_ += count;
  backend.versions_passed += count;
  for (const WaitEvent tranche : {WaitEvent::buffer_mapping, WaitEvent::buffer_content}) {
    server_.stats.lwlocks[static_cast<std::size_t>(tranche)].shared += count;
  }
  // The time that real versions took is shared among the steps in proportion to their costs.
  constexpr std::array<std::tuple<Symbol, Cost, int>, 5> kSteps{{{Symbol::visibility, Cost::tuple_check, 1},
                                                                 {Symbol::index, Cost::index_entry, 1},
                                                                 {Symbol::buffer_pin, Cost::buffer_lookup, 1},
                                                                 {Symbol::lwlock_attempt, Cost::atomic, 2},
                                                                 {Symbol::lwlock_release, Cost::atomic, 1}}};
  double usual_s = 0;
  for (const auto& [symbol, cost, times] : kSteps) {
    usual_s += times * sim::to_seconds(server_.machine.time_of(cost));
  }
  const double scale = static_cast<double>(count) * lookups.time_s.value().value_or(usual_s) / usual_s;
  for (const auto& [symbol, cost, times] : kSteps) {
    backend.process().charge_again(symbol,
                                   sim::from_seconds(scale * times * sim::to_seconds(server_.machine.time_of(cost))));
  }
  const double chance_of_miss =
      backend.process().fast_forward() ? 0 : std::min(lookups.blks_read.value().value_or(0), 1.0);
  for (auto misses = static_cast<std::int64_t>(chance_of_miss * static_cast<double>(count) + random_.uniform());
       misses > 0; --misses) {
    co_await server_.shared_buffers.miss_unkept_page(backend);
  }
}

bool SkippedHistory::may_try_latest_first(Backend& backend) const {
  // Behind a younger horizon, it would leave entries that the usual way kills.
  constexpr Xid kManyHeldXids = 1000;
  return (backend.is_parked && may_hold_versions()) ||
         (is_ageing_ && backend.process().fast_forward() &&
          server_.strategy().horizon() + kManyHeldXids < server_.proc_array.xmax());
}

sim::Task<> SkippedHistory::scan_index(Backend& backend, const Table& table, const Snapshot& snapshot, IndexStep step) {
  const bool is_charged = may_hold_versions() && !backend.is_parked && (!step.is_empty_end || step.versions_passed > 0);
  return is_charged ? pass_versions(backend, table, snapshot, step) : sim::Task<>::ready();
}

sim::Task<> SkippedHistory::pass_versions(Backend& backend, const Table& table, const Snapshot& snapshot,
                                          IndexStep step) {
  TablePast* past = past_of(table);
  if (past == nullptr || past->held.superseded() < 1) {
    co_return;
  }
  const bool looks_up = looks_up_versions(snapshot);
  if (step.versions_passed > 0 && !looks_up && under_multixacts(*past, 1) == 0 && !backend.process().fast_forward()) {
    note_costs(backend, step, past->scans);
  }
  const double expected =
      past->scans.passed.expected_after(static_cast<double>(step.versions_passed)) * skipped_per_real_held(table.id());
  const std::int64_t count = random_.poisson(expected);
  // Their pages push the real ones out of the CPU's caches.
  server_.buffers.searches += count;
  backend.caches.page_searches += count;
  co_await charge_versions(backend, past->scans, count);
  if (const double updaters = under_multixacts(*past, expected); updaters > 0 && is_timed(backend)) {
    co_await look_up_updaters(backend, updaters, name_of_row(table, *step.key, step.among_equals));
  }
  // Of a row with no real past, the last update may not be hinted yet.
  const double is_next = server_.table_stats[table.id()].rows.superseded() / past->scans.passed.lookups();
  if (count > 0 && step.versions_passed == 0 && random_.uniform() < is_next) {
    // A vacuum hints the versions that it may not remove, too.
    const double age_xids = held_xids_ * random_.uniform() / static_cast<double>(count);
    if (age_xids * past->all.superseded() < xids_.total() * past->since_vacuum.superseded()) {
      co_await look_up_commit(backend, age_xids);
    }
  }
  if (looks_up) {
    co_await look_up_versions(backend, snapshot, count);
  }
  co_await backend.process().sync();
  backend.check_for_interrupts();
}

sim::Task<> SkippedHistory::check_unique(Backend& backend, const Table& table, IndexStep step) {
  TablePast* past = !backend.is_parked && may_hold_versions() ? past_of(table) : nullptr;
  return past != nullptr ? pass_in_check(backend, table, *past, step) : sim::Task<>::ready();
}

sim::Task<> SkippedHistory::pass_in_check(Backend& backend, const Table& table, TablePast& past, IndexStep step) {
  // One of them is the row's own old version, and no sign of more.
  --step.versions_passed;
  if (under_multixacts(past, 1) == 0 && !backend.process().fast_forward()) {
    note_costs(backend, step, past.unique_checks);
  }
  const double expected = past.unique_checks.passed.expected_after(static_cast<double>(step.versions_passed)) *
                          skipped_per_real_held(table.id());
  co_await charge_versions(backend, past.unique_checks, random_.poisson(expected));
  if (const double updaters = under_multixacts(past, expected); updaters > 0 && is_timed(backend)) {
    co_await look_up_updaters(backend, updaters, name_of_row(table, *step.key, {}));
  }
}

sim::Task<> SkippedHistory::vacuum_pages(Backend& backend, const Table& table, double share) {
  const TablePast* past = backend.process().fast_forward() ? nullptr : past_of(table);
  const double updaters = past != nullptr ? under_multixacts(*past, share * past->held.superseded()) : 0;
  return updaters > 0 ? look_up_updaters(backend, std::min<double>(updaters, kMostLookups), random_())
                      : sim::Task<>::ready();
}

sim::Task<> SkippedHistory::scan_heap(Backend& backend, const Table& table, const Snapshot& snapshot) {
  note_search(table);
  const TablePast* past = has_skipped() ? past_of(table) : nullptr;
  if (past == nullptr) {
    co_return;
  }
  const std::int64_t dead = std::llround(std::max(past->held.superseded(), 0.0));
  const std::int64_t live = std::llround(std::max(past->all.growth(), 0.0));
  server_.stats.versions_checked += dead + live;
  versions_charged_ += dead + live;
  backend.versions_passed += dead;
  backend.charge(Cost::buffer_lookup, std::llround(past->added_pages));
  backend.charge(Cost::tuple_check, dead + live);
  backend.charge(Cost::row, live);
  if (looks_up_versions(snapshot)) {
    co_await look_up_versions(backend, snapshot, dead);
  }
  if (const double updaters = under_multixacts(*past, static_cast<double>(dead)); updaters > 0 && is_timed(backend)) {
    co_await look_up_updaters(backend, updaters, table.id());
  }
}

}  // namespace xactsim::sampling

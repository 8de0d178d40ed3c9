#include "xactsim/postgres/vacuum/vacuum.hpp"

#include <algorithm>
#include <cmath>

#include "xactsim/postgres/access/logging.hpp"
#include "xactsim/postgres/access/prune.hpp"
#include "xactsim/postgres/access/visibility.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/postgres/transam/xid_status.hpp"
#include "xactsim/postgres/vacuum/freeze.hpp"
#include "xactsim/postgres/vacuum/old_pages.hpp"
#include "xactsim/postgres/vacuum/table_status.hpp"
#include "xactsim/postgres/vacuum/truncate.hpp"
#include "xactsim/postgres/vacuum/visibility_map.hpp"

namespace xactsim::postgres {
namespace {

class TableVacuum {
 public:
  TableVacuum(Backend& backend, Table& table, const VacuumOptions& options)
      : backend_{backend},
        server_{backend.server()},
        table_{table},
        is_temporary_{!server_.has_table(table.id())},
        stats_{is_temporary_ ? stats_of_temporary_ : server_.table_stats[table.id()]},
        options_{options},
        throttle_{backend, options.limits} {}

  sim::Task<> run() {
    co_await set_cutoffs();
    const PastToVacuum past = server_.past->begin_vacuum(table_, is_aggressive_);
    extent_.pages = table_.block_count();
    stats_.unfrozen_pages = std::min<std::int64_t>(stats_.unfrozen_pages, extent_.pages);
    if (is_aggressive_) {
      co_await freeze_old_pages();
    }
    saw_every_id_ = stats_.unfrozen_pages == 0;
    const std::vector<BlockNumber> blocks = table_.written_blocks();
    for (std::size_t place = 0; place < blocks.size(); ++place) {
      co_await scan_page(blocks[place], std::span{blocks}.subspan(place + 1));
      extent_.nonempty_pages = holds_versions(table_, blocks[place]) ? blocks[place] + 1 : extent_.nonempty_pages;
    }
    // NOLINTNEXTLINE(modernize-loop-convert): others may add one while this sleeps
    for (std::size_t number = 0; number < table_.implicit().bulk_writes().size(); ++number) {
      co_await scan_bulk_write(table_.implicit().bulk_writes()[number]);
    }
    co_await scan_past(past);
    const bool cleans_indexes = wants_index_pass(past);
    if (cleans_indexes) {
      co_await clean_indexes(past);
    }
    server_.past->end_vacuum(table_, past, cleans_indexes);
    table_.rewind_free_space_map();
    // The pages that skipped writes have added would be the last.
    if (may_truncate() && past.added_pages < 1) {
      co_await truncate_if_worthwhile(backend_, table_, extent_, throttle_);
    }
    record(past);
    co_await server_.wraparound.advance(backend_);
  }

 private:
  sim::Task<> set_cutoffs() {
    // Vacuum's own snapshot holds nobody back.
    co_await backend_.transaction().latest_snapshot();
    const Xid horizon = co_await update_horizon(backend_);
    const Settings& settings = server_.config.settings;
    const Wraparound& wraparound = server_.wraparound;
    const std::int64_t multixact_max_age = wraparound.multixact_freeze_max_age();
    oldest_ = {horizon, server_.multixacts.oldest_in_use()};
    xid_limit_ = std::min(server_.past->xids().position_of(horizon),
                          server_.past->xids().position_of(server_.xids.next()) -
                              std::min(options_.freeze_min_age, settings.autovacuum_freeze_max_age / 2));
    const Leaps& multixacts = server_.past->multixacts();
    multixact_limit_ = std::min(multixacts.position_of(oldest_.multixact),
                                multixacts.position_of(server_.multixacts.next_id()) -
                                    std::min(options_.multixact_freeze_min_age, multixact_max_age / 2));
    cutoffs_ = {horizon, server_.past->xids().id_at(xid_limit_), multixacts.id_at(multixact_limit_)};
    const std::int64_t age = wraparound.xid_age(stats_);
    is_aggressive_ =
        age >= std::min(options_.freeze_table_age, settings.autovacuum_freeze_max_age * 95 / 100) ||
        wraparound.multixact_age(stats_) >= std::min(options_.multixact_freeze_table_age, multixact_max_age * 95 / 100);
    check_failsafe();
  }

  sim::Task<> scan_past(const PastToVacuum& past) {
    for (std::int64_t left = std::llround(past.pages); left > 0;) {
      // Few at a time where their lookups may meet those of others.
      const std::int64_t pages = std::min<std::int64_t>(left, backend_.process().fast_forward() ? 256 : 2);
      co_await server_.past->vacuum_pages(backend_, table_, static_cast<double>(pages) / past.pages);
      co_await throttle_.pass_in_bulk(static_cast<double>(pages), past.clean_share, Cost::prune_tuple,
                                      table_.layout().rows_per_page());
      left -= pages;
    }
  }

  void check_failsafe() {
    const Settings& settings = server_.config.settings;
    is_failsafe_ = server_.version.has_vacuum_shortcuts && !is_temporary_ &&
                   server_.wraparound.xid_age(stats_) >
                       std::max(settings.vacuum_failsafe_age, settings.autovacuum_freeze_max_age * 105 / 100);
    if (is_failsafe_) {
      throttle_.lift();
    }
  }

  sim::Task<> freeze_old_pages() {
    constexpr std::int64_t kPagesAtOnce = 256;
    for (sim::Instant unopposed_at = backend_.now(); stats_.unfrozen_pages > 0;) {
      const std::int64_t pages = std::min(stats_.unfrozen_pages, kPagesAtOnce);
      const sim::Instant began = backend_.now();
      co_await freeze_in_bulk(backend_, table_, pages, throttle_);
      stats_.unfrozen_pages -= pages;
      if (options_.is_forced) {
        const double took_s = sim::to_seconds(backend_.now() - began);
        stats_.forced_vacuum_s += took_s;
        stats_.forced_vacuum_left_s = took_s * static_cast<double>(stats_.unfrozen_pages) / static_cast<double>(pages);
        unopposed_at = server_.locks.waiters_for(LockTag::of_relation(table_.id())) > 0 ? unopposed_at : backend_.now();
        stats_.blocked_by_forced_vacuum |= backend_.now() - unopposed_at > backend_.settings.deadlock_timeout;
      }
      check_failsafe();
    }
  }

  /// Only an aggressive vacuum waits for other backends' pins.
  sim::Task<bool> lock_for_cleanup(const Pin& pin) {
    for (;;) {
      co_await pin.content_lock().acquire(backend_, LwMode::exclusive);
      if (pin.is_sole()) {
        co_return true;
      }
      co_await pin.content_lock().release(backend_);
      if (!is_aggressive_) {
        co_return false;
      }
      co_await backend_.process().sleep(std::chrono::milliseconds{1});
      co_await throttle_.pass(0);
    }
  }

  sim::Task<> scan_page(BlockNumber block, std::span<const BlockNumber> ahead) {
    Page& page = table_.page(block);
    if (page.all_frozen || (page.all_visible && !is_aggressive_)) {
      saw_every_id_ &= page.all_frozen;
      co_return;
    }
    table_.prefetch_pages(ahead);
    // Older entries of the logs may have been truncated away meanwhile. Its own horizon stays as it was.
    LocalCaches& caches = backend_.caches;
    caches.horizon_computed_at = caches.recent_xmin = std::max(caches.recent_xmin, server_.strategy().horizon());
    bool dirties = page.lsn <= server_.checkpointer.redo_lsn();
    {
      const Pin pin{backend_, table_.id(), block};
      const bool is_locked = co_await lock_for_cleanup(pin);
      saw_every_id_ &= is_locked;
      if (is_locked) {
        const bool changed = co_await prune_and_freeze(block);
        dirties &= changed;
        co_await pin.content_lock().release(backend_);
      }
    }
    offer_room(block);
    co_await throttle_.pass(1, dirties ? 1 : 0);
  }

  sim::Task<bool> prune_and_freeze(BlockNumber block) {
    bool changed = co_await prune_page(backend_, table_, block);
    PageSurvey survey = survey_page(table_, block, cutoffs_, oldest_);
    recently_dead_ += survey.recently_dead;
    pages_with_dead_ += survey.dead.empty() ? 0 : 1;
    dead_.insert(dead_.end(), survey.dead.begin(), survey.dead.end());
    if (survey.all_visible && !survey.dead.empty()) {
      visible_once_cleaned_.push_back(block);
    }
    if (!survey.freezing.frozen.empty()) {
      changed = true;
      HeapChange change = std::move(survey.freezing);
      co_await change_table(backend_, table_, std::move(change));
    }
    const bool is_marked = co_await mark_if_all_visible(backend_, table_, block, survey);
    co_return changed || is_marked;
  }

  void offer_room(BlockNumber block) {
    if (table_.free_bytes(block) >= table_.layout().tuple_bytes() + table_.layout().reserve_bytes()) {
      table_.free_space_map().insert(block);
    }
  }

  /// Its versions share two headers. They are hinted, which is as good as frozen for what is done with the logs.
  sim::Task<> scan_bulk_write(const BulkWrite& write) {
    if (write.is_pruned || write.old_header.xmax_hint == Hint::invalid) {
      co_return;
    }
    const double pages = write.end - write.first;
    co_await throttle_.pass_in_bulk(write.assign ? 2 * pages : pages, 0, Cost::prune_tuple,
                                    table_.layout().rows_per_page());
    BulkWrite& shared = *table_.implicit().bulk_write_at(write.first);
    const TupleRef old_version{table_, {write.first, 0}, shared.old_header};
    const TupleRef new_version{table_, {write.first, 0}, shared.new_header};
    const VacuumVerdict verdict = co_await satisfies_vacuum(backend_, old_version);
    co_await satisfies_vacuum(backend_, new_version);
    if (verdict.kind == VacuumVerdict::Kind::dead && shared.new_header.xmin_hint == Hint::committed) {
      pages_with_dead_ += pages;
      dead_in_bulk_ += pages * (table_.layout().rows_per_page() - write.hot_per_page);
      HeapChange change = Pruning{.block = write.first, .latest_removed = verdict.deleter, .of_bulk_write = true};
      co_await change_table(backend_, table_, std::move(change));
    } else if (shared.old_header.xmax_hint != Hint::invalid) {
      oldest_.xid = std::min(oldest_.xid, write.new_header.xmin);
      recently_dead_ += verdict.deleter != kInvalidXid ? pages * table_.layout().rows_per_page() : 0;
    }
  }

  bool wants_index_pass(const PastToVacuum& past) const {
    constexpr double kBypassShareOfPages = 0.02;
    const double pages = pages_with_dead_ + past.pages_with_dead;
    const bool may_bypass = server_.version.has_vacuum_shortcuts && !table_.def().indexes.empty();
    const bool are_few = pages < kBypassShareOfPages * (table_.block_count() + past.added_pages);
    const bool bypasses = may_bypass && (is_failsafe_ || are_few);
    return pages > 0 && !bypasses;
  }

  sim::Task<> clean_indexes(const PastToVacuum& past) {
    const double entries = static_cast<double>(table_.def().row_count()) + stats_.rows.growth() + recently_dead_ +
                           static_cast<double>(dead_.size()) + dead_in_bulk_ + past.index_entries;
    const double leaves = std::max(entries, 0.0) / BTreeShape::kEntriesPerLeaf + 1;
    const auto indexes = static_cast<double>(table_.def().indexes.size());
    co_await throttle_.pass_in_bulk(indexes * leaves, 0, Cost::index_entry, BTreeShape::kEntriesPerLeaf);
    co_await throttle_.pass_in_bulk(indexes > 0 ? pages_with_dead_ + past.pages_with_dead : 0, 0, Cost::prune_tuple, 1);
    HeapChange change = IndexCleanup{dead_};
    co_await change_table(backend_, table_, std::move(change));
    for (const Tid tid : std::exchange(dead_, {})) {
      offer_room(tid.block);
    }
    for (const BlockNumber block : visible_once_cleaned_) {
      // Others may have written to it since, and this pass freezes nothing.
      OldestKept ignored;
      const PageSurvey survey = survey_page(table_, block, {.oldest_xmin = cutoffs_.oldest_xmin}, ignored);
      co_await mark_if_all_visible(backend_, table_, block, survey);
    }
  }

  bool may_truncate() const {
    const bool by_default = table_.def().vacuum_truncate.value_or(server_.config.settings.vacuum_truncate != 0);
    return !is_failsafe_ && options_.truncates.value_or(by_default);
  }

  void record(const PastToVacuum& past) {
    if (is_temporary_) {
      return;
    }
    stats_.dead = recently_dead_ + static_cast<double>(dead_.size());
    stats_.inserted_since_vacuum = 0;
    stats_.reltuples = static_cast<double>(status_of_table(server_, table_.id()).live_rows);
    ++stats_.vacuums;
    if (!saw_every_id_ || (past.has_unfrozen_pages && !is_aggressive_)) {
      return;
    }
    XidPosition xid = server_.past->xids().position_of(oldest_.xid);
    XidPosition multixact = server_.past->multixacts().position_of(oldest_.multixact);
    if (!server_.version.tracks_oldest_xid || past.has_unfrozen_pages) {
      xid = std::min(xid, xid_limit_);
      multixact = std::min(multixact, multixact_limit_);
    }
    stats_.relfrozenxid = std::max(stats_.relfrozenxid, xid);
    stats_.relminmxid = std::max(stats_.relminmxid, multixact);
  }

  Backend& backend_;
  Server& server_;
  Table& table_;
  bool is_temporary_;
  TableStats stats_of_temporary_;
  TableStats& stats_;
  VacuumOptions options_;
  VacuumThrottle throttle_;

  FreezeCutoffs cutoffs_;
  XidPosition xid_limit_;
  XidPosition multixact_limit_;
  bool is_aggressive_ = false;
  bool is_failsafe_ = false;

  OldestKept oldest_;
  bool saw_every_id_ = true;
  TableExtent extent_;
  std::vector<Tid> dead_;
  std::vector<BlockNumber> visible_once_cleaned_;
  double dead_in_bulk_ = 0;
  double pages_with_dead_ = 0;
  double recently_dead_ = 0;
};

}  // namespace

VacuumOptions vacuum_options(const Settings& settings, bool freezes) {
  const VacuumThrottle::Limits limits{std::chrono::microseconds{settings.vacuum_cost_delay_us},
                                      static_cast<double>(settings.vacuum_cost_limit)};
  return freezes ? VacuumOptions{limits}
                 : VacuumOptions{limits, settings.vacuum_freeze_min_age, settings.vacuum_multixact_freeze_min_age,
                                 settings.vacuum_freeze_table_age, settings.vacuum_multixact_freeze_table_age};
}

sim::Task<> vacuum(Backend& backend, Table& table, VacuumOptions options) {
  TableVacuum work{backend, table, options};
  co_await work.run();
}

sim::Task<> analyze(Backend& backend, Table& table, VacuumThrottle::Limits limits) {
  // At the default statistics target, it reads this many pages and keeps this many rows.
  constexpr double kSampleSize = 30'000;
  Server& server = backend.server();
  if (!server.has_table(table.id())) {
    co_return;
  }
  const Snapshot snapshot = co_await backend.transaction().latest_snapshot();
  const TableStatus status = status_of_table(server, table.id());
  VacuumThrottle throttle{backend, limits};
  co_await throttle.pass_in_bulk(std::min(static_cast<double>(status.size_bytes) / PageLayout::kPageBytes, kSampleSize),
                                 0, Cost::tuple_check, table.layout().rows_per_page());
  const double rows = std::clamp(static_cast<double>(status.live_rows), 1.0, kSampleSize);
  const auto columns = static_cast<double>(std::max<std::size_t>(table.def().column_ends.size(), 1));
  backend.process().charge_to(Symbol::utility, Cost::xip_sort, std::llround(columns * rows * std::log2(rows)));
  co_await throttle.pass(0);
  TableStats& stats = server.table_stats[table.id()];
  stats.reltuples = static_cast<double>(status.live_rows);
  stats.changed_since_analyze = 0;
}

}  // namespace xactsim::postgres

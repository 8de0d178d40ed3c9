#include "xactsim/postgres/access/prune.hpp"

#include <array>
#include <vector>

#include "xactsim/postgres/access/logging.hpp"
#include "xactsim/postgres/access/visibility.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/postgres/transam/xid_status.hpp"
#include "xactsim/postgres/vacuum/visibility_map.hpp"

namespace xactsim::postgres {
namespace {

struct JudgedItem {
  OffsetNumber offset;
  ItemView view;
  VacuumVerdict verdict;
  bool in_chain = false;

  bool is_dead() const { return verdict.kind == VacuumVerdict::Kind::dead; }
  bool leads_on() const { return verdict.kind != VacuumVerdict::Kind::live && view.is_hot_updated(); }
};

/// A page's items, but for the rows that are as they were loaded: those are frozen, and in no chain.
class JudgedPage {
 public:
  JudgedPage(Table& table, const Page& page, BlockNumber block) {
    items.reserve(page.items.size());
    table.for_each_changed(page, block, [this](OffsetNumber offset, const ItemView& view) {
      __builtin_prefetch(view.header);
      items.push_back({offset, view});
      places_[offset] = static_cast<std::uint16_t>(items.size());
    });
  }
  /// Null for one that is left out.
  JudgedItem* find(OffsetNumber offset) { return places_[offset] > 0 ? &items[places_[offset] - 1] : nullptr; }
  JudgedItem* start_of_chain(JudgedItem& root) {
    return root.view.state == ItemState::redirect ? find(root.view.ctid.offset) : &root;
  }

  std::vector<JudgedItem> items;

 private:
  std::array<std::uint16_t, PageLayout::kMaxItems> places_{};  ///< From 1.
};

/// What satisfies_vacuum() would find without a lookup, but faster. False if it takes one.
bool judge_by_hints(const Backend& backend, JudgedItem& item) {
  const TupleHeader& header = *item.view.header;
  if (header.xmin_hint != Hint::committed || header.xmax_hint == Hint::invalid) {
    return header.xmin_hint == Hint::committed;
  }
  const std::optional<bool> removable =
      header.xmax_hint == Hint::committed && header.xmax.updates && !header.xmax.is_multi
          ? is_known_removable(backend, header.xmax.xid)
          : std::nullopt;
  if (removable) {
    item.verdict = {*removable ? VacuumVerdict::Kind::dead : VacuumVerdict::Kind::recently_dead, header.xmax.xid};
  }
  return removable.has_value();
}

/// Models heap_prune_chain(). Everything up to the last dead version goes; the root stays for the indexes to find.
void prune_chain(const MultiXactLog& multixacts, JudgedPage& page, JudgedItem& root, Pruning& pruning) {
  boost::container::small_vector<JudgedItem*, 16> chain;
  std::size_t doomed = 0;
  Xid expected_xmin = kInvalidXid;
  for (JudgedItem* item = page.start_of_chain(root); item != nullptr; item = page.find(item->view.ctid.offset)) {
    if (item->view.state != ItemState::normal || item->in_chain ||
        (expected_xmin != kInvalidXid && item->view.header->xmin != expected_xmin)) {
      break;
    }
    item->in_chain = true;
    chain.push_back(item);
    doomed = item->is_dead() ? chain.size() : doomed;
    if (!item->leads_on()) {
      break;
    }
    expected_xmin = multixacts.known_updater(item->view.header->xmax);
  }
  if (doomed == 0) {
    return;
  }
  for (std::size_t i = 0; i < doomed; ++i) {
    pruning.latest_removed = std::max(pruning.latest_removed, chain[i]->verdict.deleter);
    chain[i]->verdict.kind = VacuumVerdict::Kind::dead;
    if (chain[i] != &root) {
      pruning.items.push_back({chain[i]->offset, ItemState::unused});
    }
  }
  pruning.items.push_back(doomed == chain.size()
                              ? Pruning::Item{root.offset, ItemState::dead}
                              : Pruning::Item{root.offset, ItemState::redirect, chain[doomed]->offset});
}

sim::Task<> prune_if_alone(Backend& backend, Table& table, BlockNumber block, const Pin& pin, bool only_reads) {
  const bool locked = co_await pin.content_lock().conditional_acquire(backend, LwMode::exclusive);
  if (locked) {
    if (pin.is_sole()) {
      const bool pruned = co_await prune_page(backend, table, block);
      // Marking alone is not worth dirtying a page for, or logging its image.
      if (only_reads && backend.server().version.marks_visible_on_access &&
          (pruned || table.lsn_of(block) > backend.server().checkpointer.redo_lsn())) {
        co_await mark_on_access(backend, table, block);
      }
    }
    co_await pin.content_lock().release(backend);
  }
}

sim::Task<> prune_if_removable(Backend& backend, Table& table, BlockNumber block, const Pin& pin, bool only_reads) {
  const Page& page = table.page(block);
  const bool removable = co_await is_removable(backend, page.prune_xid);
  if (removable && (page.full || table.free_bytes(page) < table.layout().least_free_bytes())) {
    co_await prune_if_alone(backend, table, block, pin, only_reads);
  }
}

sim::Task<> prune_if_due(Backend& backend, Table& table, BlockNumber block, const Pin& pin, bool only_reads) {
  if (std::optional<sim::Task<>> visit = backend.server().past->visit_page(backend, table, block, pin)) {
    return std::move(*visit);
  }
  const Page* page = table.written_page(block);
  const bool is_candidate = page != nullptr && page->prune_xid != kInvalidXid && !backend.in_recovery() &&
                            is_known_removable(backend, page->prune_xid) != false;
  return is_candidate ? prune_if_removable(backend, table, block, pin, only_reads) : sim::Task<>::ready();
}

sim::Task<> prune_with_new_horizon(Backend& backend, Table& table, BlockNumber block, const Pin& pin, bool only_reads) {
  co_await update_horizon(backend);
  co_await prune_if_due(backend, table, block, pin, only_reads);
}

}  // namespace

sim::Task<bool> prune_page(Backend& backend, Table& table, BlockNumber block) {
  Page& page = table.page(block);
  backend.charge(Cost::prune_tuple, page.item_count);
  JudgedPage judged{table, page, block};
  // Before 14 each chain is judged as it is walked, so that an updater is looked up once and not twice.
  const bool walks_chains = !backend.server().version.judges_page_first;
  for (JudgedItem& first : judged.items) {
    const bool is_root = walks_chains && !first.view.heap_only;
    JudgedItem* item = is_root ? judged.start_of_chain(first) : &first;
    for (std::size_t left = judged.items.size(); item != nullptr && item->view.state == ItemState::normal; --left) {
      if (!item->is_dead() && !judge_by_hints(backend, *item)) {
        const TupleRef tuple{table, {block, item->offset}, *item->view.header};
        item->verdict = co_await satisfies_vacuum(backend, tuple);
      }
      item = is_root && left > 0 && item->leads_on() ? judged.find(item->view.ctid.offset) : nullptr;
    }
  }

  Pruning pruning{block};
  for (JudgedItem& item : judged.items) {
    if (item.view.state == ItemState::redirect || (item.view.state == ItemState::normal && !item.view.heap_only)) {
      prune_chain(backend.server().multixacts, judged, item, pruning);
    }
  }
  page.full = false;
  backend.server().past->note_prune(table, block);
  page.prune_xid = kInvalidXid;
  const bool awaits_inserters = backend.server().version.marks_visible_on_access;
  for (const JudgedItem& item : judged.items) {
    if (item.is_dead() && !item.in_chain && !item.view.is_hot_updated()) {
      pruning.items.push_back({item.offset, ItemState::unused});  // Left by an aborted update.
    } else if (!item.is_dead() && item.verdict.deleter != kInvalidXid) {
      page.note_prunable(item.verdict.deleter);
    } else if (awaits_inserters && item.view.state == ItemState::normal && !item.is_dead() &&
               item.view.header->xmin_hint == Hint::none && item.view.header->xmin >= backend.caches.recent_xmin) {
      page.note_prunable(item.view.header->xmin);
    }
  }
  if (pruning.items.empty()) {
    co_return false;
  }
  Server& server = backend.server();
  ++server.stats.prunes;
  if (server.has_table(table.id())) {
    for (const Pruning::Item& pruned : pruning.items) {
      server.table_stats[table.id()].dead += (pruned.state == ItemState::dead ? 1 : 0) -
                                             (judged.find(pruned.offset)->view.state == ItemState::normal ? 1 : 0);
    }
  }
  HeapChange change = std::move(pruning);
  co_await change_table(backend, table, std::move(change));
  co_return true;
}

sim::Task<> prune_on_access(Backend& backend, Table& table, BlockNumber block, const Pin& pin, bool only_reads) {
  return backend.caches.horizon_expired && !backend.in_recovery()
             ? prune_with_new_horizon(backend, table, block, pin, only_reads)
             : prune_if_due(backend, table, block, pin, only_reads);
}

}  // namespace xactsim::postgres

#include "xactsim/strategies/minimized.hpp"

#include "xactsim/postgres/server.hpp"
#include "xactsim/strategies/designs.hpp"
#include "xactsim/strategies/slru_parents.hpp"

namespace xactsim::strategies {

using namespace postgres;

Minimized::Minimized(Server& server, std::unique_ptr<ParentMap> parents, bool searches_subxip_when_overflowed)
    : XidListStrategy{server, std::move(parents), searches_subxip_when_overflowed},
      on_overflow_{server.config.strategy.switch_or("on_overflow", 1) != 0},
      on_serializable_{server.config.strategy.switch_or("on_serializable", 1) != 0},
      on_clog_page_{server.config.strategy.switch_or("on_clog_page", 1) != 0},
      whole_stack_{server.config.strategy.switch_or("whole_stack", 0) != 0} {}

Minimized::Minimized(Server& server)
    : Minimized{server, std::make_unique<SlruParents>(server),
                server.config.strategy.switch_or("search_subxip", 1) != 0} {}

sim::Task<> Minimized::assign(Backend& backend, NewSubxid subxid) {
  // Across a clog page it can be seen as sub-committed, and its reader then needs the parent.
  const bool crosses_clog_page = subxid.xid / Clog::kXidsPerPage != subxid.top / Clog::kXidsPerPage;
  const bool is_needed = (on_overflow_ && backend.proc.overflowed) || (on_clog_page_ && crosses_clog_page) ||
                         (on_serializable_ && backend.transaction().isolation() == Isolation::serializable);
  if (!is_needed) {
    return sim::Task<>::ready();
  }
  return whole_stack_ ? record_ancestors(backend, subxid.xid) : set_parent(backend, subxid.xid, subxid.top);
}

/// A walk from the subxid must not end early, so each level above it needs its immediate parent too.
sim::Task<> Minimized::record_ancestors(Backend& backend, Xid subxid) {
  /// The levels that are open and not later than this were its ancestors, and so have theirs.
  struct LastRecorded {
    Xid xid = kInvalidXid;
  };
  const Xid recorded = std::exchange(backend.design_state.get<LastRecorded>().xid, subxid);
  const std::span<const Xid> levels = backend.transaction().open_levels();
  for (std::size_t level = 1; level < levels.size() && levels[level] != kInvalidXid; ++level) {
    if (levels[level] > recorded) {
      co_await set_parent(backend, levels[level], levels[level - 1]);
    }
  }
}

/// A released subxid may have no recorded parent, but then it is in its backend's cache.
/// The proposal does not say how it finds the top xid; this is our reading.
sim::Task<Xid> Minimized::xid_to_wait_for(Backend& backend, Xid xid) {
  co_await server_.proc_array.lock.acquire(backend, LwMode::shared);
  const Backend* owner = find_in_proc_array(backend, xid);
  Xid top = owner != nullptr ? owner->proc.xid : kInvalidXid;
  co_await server_.proc_array.lock.release(backend);
  if (top == kInvalidXid) {
    top = co_await topmost(backend, xid);
  }
  co_return top;
}

Design minimized_design() {
  return {.name = "minimized",
          .summary = "a flat parent, written only on overflow, under SERIALIZABLE or across a clog page",
          .factory = [](Server& server) { return std::make_unique<TakingAnyXid<Minimized>>(server); },
          .switches = {needed_switch("search_subxip", "an overflowed snapshot keeps and searches the cached subxids"),
                       needed_switch("on_overflow", "record a parent once the backend's cache has overflowed"),
                       needed_switch("on_serializable", "record a parent under SERIALIZABLE"),
                       needed_switch("on_clog_page", "record a parent on another clog page than the top xid's"),
                       {"whole_stack",
                        "record the immediate parent of the subxid and of each ancestor, not the top xid", true, 0}}};
}

}  // namespace xactsim::strategies

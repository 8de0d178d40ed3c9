#include "xactsim/strategies/minimized.hpp"

#include "xactsim/postgres/server.hpp"
#include "xactsim/strategies/designs.hpp"
#include "xactsim/strategies/slru_parents.hpp"

namespace xactsim::strategies {

using namespace postgres;

sim::Task<> Minimized::assign(Backend& backend, NewSubxid subxid) {
  // Across a clog page it can be seen as sub-committed, and its reader then needs the parent.
  const bool crosses_clog_page = subxid.xid / Clog::kXidsPerPage != subxid.top / Clog::kXidsPerPage;
  const bool is_needed =
      backend.proc.overflowed || backend.transaction().isolation() == Isolation::serializable || crosses_clog_page;
  return is_needed ? set_parent(backend, subxid.xid, subxid.top) : sim::Task<>::ready();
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
          .factory =
              [](Server& server) {
                const bool search_subxip = server.config.strategy.switches.at("search_subxip") != 0;
                return std::make_unique<Minimized>(server, std::make_unique<SlruParents>(server), search_subxip);
              },
          .switches = {
              {"search_subxip", "an overflowed snapshot keeps and searches the cached subxids; false is a known bug"}}};
}

}  // namespace xactsim::strategies

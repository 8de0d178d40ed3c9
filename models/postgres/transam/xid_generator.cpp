#include "xactsim/postgres/transam/xid_generator.hpp"

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {

sim::Task<Xid> XidGenerator::assign(Backend& backend, bool is_subxid) {
  Server& server = backend.server();
  co_await lock.acquire(backend, LwMode::exclusive);
  const Xid xid = next_;
  backend.charge(Cost::xid_assign);
  backend.process().store(server.proc_array.variables_line, Symbol::end_transaction);
  co_await server.clog.extend(backend, xid);
  co_await server.commit_ts.extend(backend, xid);
  co_await server.strategy(Hook::extend).extend(backend, xid);
  next_ = next_after(xid);
  ++(is_subxid ? server.stats.subxids : server.stats.top_xids);
  if (!is_subxid) {
    server.proc_array.publish_xid(backend, xid);
  } else if (server.strategy().caches_subxids()) {
    server.proc_array.publish_subxid(backend, xid);
  }
  if (server.observer != nullptr) {
    server.observer->xid_assigned(backend, xid, backend.proc.xid);
  }
  co_await lock.release(backend);
  co_return xid;
}

sim::Task<> XidGenerator::observe(Backend& startup, Xid xid) {
  Server& server = startup.server();
  for (; next_ <= xid; next_ = next_after(next_)) {
    co_await server.clog.extend(startup, next_);
    co_await server.strategy().extend(startup, next_);
  }
}

sim::Task<> XidGenerator::skip_to(Backend& backend, Xid target) {
  // No log has more on a page, so each makes the page that `target` is on.
  next_ = std::max(next_, normal_from(target - Clog::kXidsPerPage));
  co_await observe(backend, target - 1);
  Server& server = backend.server();
  server.proc_array.note_completion(target - 1);
  server.strategy().skip_to(target);
  if (backend.in_recovery()) {
    co_await server.strategy().redo_running_xacts(backend, target);
  }
}

}  // namespace xactsim::postgres

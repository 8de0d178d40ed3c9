#include "xactsim/postgres/transam/commit_ts.hpp"

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

constexpr Xid kTimestampsPerPage = 819;
constexpr std::uint64_t kZeroPageRecordBytes = 30;

}  // namespace

sim::Task<> CommitTs::extend(Backend& backend, Xid xid) {
  const bool is_due =
      backend.server().config.settings.track_commit_timestamp != 0 && starts_page(xid, kTimestampsPerPage);
  return is_due ? begin_page(backend) : sim::Task<>::ready();
}

sim::Task<> CommitTs::begin_page(Backend& backend) {
  backend.charge(Cost::page_write);  // The page that gives way is dirty, and is written without the lock.
  co_await slru_lock_.acquire(backend, LwMode::exclusive);
  backend.charge(Cost::slru_zero_page);
  co_await backend.server().wal.insert(backend, kZeroPageRecordBytes, {});
  co_await slru_lock_.release(backend);
}

sim::Task<> CommitTs::set(Backend& backend, const Outcome& outcome) {
  co_await slru_lock_.acquire(backend, LwMode::exclusive);
  backend.charge(Cost::slru_entry, 1 + std::ssize(outcome.children));
  backend.process().store(page_line_, Symbol::slru);
  co_await slru_lock_.release(backend);
  co_await lock_.acquire(backend, LwMode::exclusive);
  backend.process().store(last_commit_line_, Symbol::slru);
  backend.process().store(backend.server().proc_array.variables_line, Symbol::slru);
  co_await lock_.release(backend);
}

}  // namespace xactsim::postgres

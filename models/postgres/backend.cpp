#include "xactsim/postgres/backend.hpp"

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {

Backend::Backend(Server& server, int id)
    : server_{server},
      id_{id},
      in_recovery_{server.role == Role::standby},
      process_{server.machine},
      transaction_{*this} {
  using std::chrono::milliseconds;
  caches.wal_insert_lock = static_cast<std::size_t>(id);
  const Settings& defaults = server.config.settings;
  settings = {.default_isolation = static_cast<Isolation>(defaults.default_transaction_isolation),
              .synchronous_commit = defaults.synchronous_commit != 0,
              .statement_timeout = milliseconds{defaults.statement_timeout_ms},
              .lock_timeout = milliseconds{defaults.lock_timeout_ms},
              .idle_in_transaction_timeout = milliseconds{defaults.idle_in_transaction_session_timeout_ms}};
}

void Backend::end_wait() {
  const WaitEvent event = std::exchange(wait_event_, WaitEvent::none);
  if (event == WaitEvent::none) {
    return;
  }
  const sim::Duration waited = now() - waiting_since_;
  if (id_ >= 0) {
    server_.stats.wait_s[static_cast<std::size_t>(event)] += sim::to_seconds(waited);
  }
  if (event == WaitEvent::lock_tuple || event == WaitEvent::lock_transactionid) {
    row_lock_wait_ += waited;
  }
  if (server_.observer != nullptr) {
    server_.observer->waited(*this, event, waiting_since_, now());
  }
}

sim::Task<> Backend::sleep(sim::Duration span, WaitEvent event) {
  begin_wait(event);
  co_await process_.sleep(span);
  end_wait();
}

sim::Task<> Backend::pg_sleep(sim::Duration span) {
  co_await sleep(std::clamp(statement_deadline_ - now(), sim::Duration::zero(), std::max(span, sim::Duration::zero())),
                 WaitEvent::pg_sleep);
  check_for_interrupts();
}

void Backend::throw_interrupt() {
  if (std::exchange(proc.recovery_conflict, false)) {
    throw SqlError{sqlstate::kSerializationFailure, "canceling statement due to conflict with recovery"};
  }
  statement_deadline_ = sim::Instant::never();
  throw SqlError{sqlstate::kQueryCanceled, "canceling statement due to statement timeout"};
}

}  // namespace xactsim::postgres

#include "xactsim/workload/clients/connection.hpp"

#include <algorithm>

#include "xactsim/postgres/server.hpp"
#include "xactsim/workload/pgbench/cursor.hpp"

namespace xactsim::workload {

using postgres::WaitEvent;

Connection::Connection(const GroupPlan& plan, pgsql::Database& database, postgres::Backend& backend, int number,
                       std::uint64_t seed)
    : plan_{plan},
      backend_{backend},
      database_{database},
      seed_{seed},
      server_settings_{backend.settings},
      session_{new_session()},
      number_{number},
      sleeper_{backend.process().machine().simulator()} {
  backend.on_cancel = [this] { sleeper_.notify_all(); };
  if (plan.reconnects) {
    backend.server().proc_array.remove_connection();
    is_open_ = false;
  } else {
    backend.begin_wait(WaitEvent::client_read);
  }
}

pgsql::Session Connection::new_session() {
  backend_.settings = server_settings_;
  pgsql::Session session{database_, backend_, [this](sim::Duration span) { return pg_sleep(span); }, seed_};
  backend_.settings.statement_timeout = plan_.group.timeouts.statement;
  backend_.settings.lock_timeout = plan_.group.timeouts.lock;
  backend_.settings.idle_in_transaction_timeout = plan_.group.timeouts.idle_in_transaction;
  session.apply(plan_.group.remedies);
  return session;
}

pgsql::Habits Connection::habits() const {
  pgsql::Habits all = earlier_habits_;
  all.add(session_.habits());
  return all;
}

// One exchange makes the socket, and one more brings the first ReadyForQuery.
sim::Task<> Connection::open() {
  postgres::Postmaster& postmaster = backend_.server().postmaster;
  co_await round_trip();
  co_await rest();
  co_await postmaster.fork();
  co_await wake();
  co_await postmaster.admit(backend_);
  is_open_ = true;
  earlier_habits_ = habits();
  session_ = new_session();
  co_await round_trip();
}

sim::Task<> Connection::rest(WaitEvent event) {
  if (!resting_) {
    resting_ = true;
    co_await backend_.process().leave();
    backend_.begin_wait(is_open_ ? event : WaitEvent::none);
  }
}

sim::Task<> Connection::wake() {
  if (resting_) {
    resting_ = false;
    co_await backend_.process().start();
    backend_.end_wait();
  }
}

sim::Task<> Connection::close() {
  if (!std::exchange(is_open_, false)) {
    co_return;
  }
  co_await wake();
  co_await session_.close();
  if (plan_.reconnects) {
    co_await backend_.server().postmaster.shift_proc_array(backend_);
  }
  co_await postgres::Cluster::disconnect(backend_);
  if (plan_.reconnects) {
    resting_ = true;
    backend_.server().postmaster.reap();
  }
  script = nullptr;
}

void Connection::begin_pass(sim::Duration stretch_by) {
  slept = {};
  stretch = stretch_by;
  exchanges = 0;
  row_lock_wait_before_ = backend_.row_lock_wait();
}

sim::Task<> Connection::round_trip() {
  ++exchanges;
  if (stretch > sim::Duration::zero() && backend_.process().fast_forward()) {
    co_await backend_.sleep(stretch, WaitEvent::client_read);
  }
  backend_.process().end_statement(backend_.transaction().nesting_level() == 0);
  sim::Duration away = plan_.group.round_trip;
  if (plan_.group.remote) {
    away += backend_.process().machine().time_of(machine::Cost::client_statement);
  } else {
    co_await backend_.round_trip();
  }
  if (away > sim::Duration::zero()) {
    co_await idle(away);
  } else if (backend_.process().fast_forward()) {
    // Otherwise the statement would take its row locks when the transaction began, and hold them for too long.
    co_await backend_.process().catch_up();
  }
}

void Connection::note_sleep(sim::Duration span) {
  slept += span;
  if (span >= std::chrono::seconds{1} && backend_.transaction().nesting_level() > 0) {
    holds_until = backend_.now() + span;
  }
}

sim::Duration Connection::part_to_sleep(sim::Duration span) {
  const auto blocks_others = [](const postgres::HeldLock& lock) {
    return lock.mode > postgres::LockMode::row_exclusive;
  };
  if (span <= sim::Duration::zero() || std::ranges::none_of(backend_.proc.locks, blocks_others)) {
    return span;
  }
  has_slept_with_locks = true;
  const sim::Duration later = sim::from_seconds(sim::to_seconds(span) * (1 - plan_.group.hold_share));
  postponed += later;
  return span - later;
}

sim::Task<> Connection::idle(sim::Duration span) {
  const sim::Duration timeout = backend_.settings.idle_in_transaction_timeout;
  const sim::Instant deadline = backend_.transaction_deadline();
  span = deadline < backend_.now() + span ? std::max(deadline - backend_.now(), sim::Duration::zero()) : span;
  const bool times_out = timeout > sim::Duration::zero() && span > timeout && session_.in_block();
  span = times_out ? timeout : span;
  note_sleep(span);
  if (plan_.group.stop) {
    co_await sleep_unless_interrupted(span, WaitEvent::client_read);
  } else {
    co_await backend_.sleep(span, WaitEvent::client_read);
  }
  if (backend_.proc.recovery_conflict || backend_.now() >= deadline) {
    throw backend_.take_interrupt();
  }
  if (times_out) {
    throw postgres::SqlError{kIdleInTransactionTimeout, "the session was idle in a transaction for too long"};
  }
}

sim::Task<> Connection::pg_sleep(sim::Duration span) {
  span = part_to_sleep(std::clamp<sim::Duration>(span, sim::Duration::zero(), pgbench::kLongestSleep)) + on_sleep();
  span += span > sim::Duration::zero() ? oversleep() : sim::Duration::zero();
  note_sleep(span);
  if (plan_.group.stop) {
    co_await sleep_unless_interrupted(std::min(span, backend_.statement_deadline() - backend_.now()),
                                      WaitEvent::pg_sleep);
    backend_.check_for_interrupts();
  } else {
    co_await backend_.pg_sleep(span);
  }
}

sim::Task<> Connection::sleep_unless_interrupted(sim::Duration span, WaitEvent event) {
  const sim::Instant until = backend_.now() + span;
  co_await rest(event);
  backend_.process().machine().simulator().call_at(until, [this, alarm = ++alarms_set_] {
    if (alarm == alarms_set_) {
      sleeper_.notify_all();
    }
  });
  co_await sleeper_.wait_unless(interrupted_);
  co_await wake();
  if (interrupted_) {
    throw postgres::SqlError{kAdminShutdown, "the client has disconnected"};
  }
}

void Connection::interrupt() {
  interrupted_ = true;
  sleeper_.notify_all();
}

sim::Task<> Connection::execute(const PlannedStatement& statement, std::span<const postgres::Datum> variables,
                                bool sync) {
  return plan_.autosave == nullptr ? session_.execute(*statement.command, plan_.protocol, variables, sync)
                                   : execute_adapted(statement, variables, sync);
}

// pgjdbc sends its savepoint in the same message as the statement. In conservative mode it guards only statements
// that return rows, since only their cached plans can go stale in the way that it wants to retry.
sim::Task<> Connection::execute_adapted(const PlannedStatement& statement, std::span<const postgres::Datum> variables,
                                        bool sync) {
  const Group& group = plan_.group;
  if (!session_.in_block()) {
    savepoints_made_ = 0;
    open_savepoints_.clear();
  }
  const bool autosaves =
      session_.in_block() && statement.kind == StatementKind::kOrdinary &&
      (group.autosave == Autosave::kAlways || (group.autosave == Autosave::kConservative && statement.returns_rows));
  const bool makes_savepoint = autosaves || statement.kind == StatementKind::kSavepoint;
  if (makes_savepoint && group.commit_every && ++savepoints_made_ > *group.commit_every) {
    co_await session_.execute(*plan_.commit_and_begin, Protocol::kSimple, variables);
    savepoints_made_ = 1;
    open_savepoints_.clear();
  }
  if (autosaves) {
    co_await session_.execute(*plan_.autosave, Protocol::kSimple, variables);
  }
  if (!group.commit_every || follow_savepoints(statement)) {
    co_await session_.execute(*statement.command, plan_.protocol, variables, sync);
  }
  results_.assign(session_.results().begin(), session_.results().end());
  if (autosaves && group.cleanup_savepoints && session_.in_block()) {
    co_await session_.execute(*plan_.release_autosave, Protocol::kSimple, variables);
  }
}

std::span<const pgsql::StatementReply> Connection::results() const {
  return plan_.autosave == nullptr ? session_.results() : results_;
}

bool Connection::follow_savepoints(const PlannedStatement& statement) {
  if (statement.kind == StatementKind::kSavepoint) {
    open_savepoints_.emplace_back(statement.savepoint);
  } else if (statement.kind == StatementKind::kRelease || statement.kind == StatementKind::kRollbackTo) {
    const auto found = std::find(open_savepoints_.rbegin(), open_savepoints_.rend(), statement.savepoint);
    if (found == open_savepoints_.rend()) {
      return false;
    }
    open_savepoints_.erase(found.base() - (statement.kind == StatementKind::kRelease ? 1 : 0), open_savepoints_.end());
  }
  return true;
}

}  // namespace xactsim::workload

#include "xactsim/workload/clients/client.hpp"

#include "xactsim/postgres/server.hpp"
#include "xactsim/workload/clients/client_group.hpp"

namespace xactsim::workload {

Client::Client(ClientGroup& group, int id) : group_{group}, config_{group.config()}, id_{id}, runner_{group, id} {}

bool Client::has_work() const {
  return !group_.stopping() && (!config_.transactions || passes_ < *config_.transactions);
}

sim::Task<> Client::run() {
  const bool takes_turns = config_.rate || config_.pool || config_.think > sim::Duration::zero();
  co_await group_.simulator().delay(group_.start_delay(id_));
  while (has_work()) {
    if (takes_turns || connection_ == nullptr || group_.parked()) {
      const bool has_turn = co_await await_turn();
      if (!has_turn) {
        continue;
      }
    } else {
      due_ = connection_->backend().now();
      began_late_ = false;
    }
    started_ = connection_->backend().now();
    connection_->begin_pass(group_.stretch());
    if (connection_->backend().server().proc_array.connections() > 1) {
      connection_->backend().process().draw_speed();
    }
    group_.begin_transaction();
    retries_ = 0;
    runner_.choose_script();
    Ending ending = co_await runner_.attempt(*connection_);
    if (ending == Ending::kFailed) {
      ending = co_await recover();
    }
    co_await connection_->backend().process().catch_up();
    count(ending);
    if (ending == Ending::kAbandoned) {
      co_await connection_->session().rollback();
      break;
    }
    if (group_.pace() > sim::Duration::zero()) {
      co_await keep_pace();
    }
    const sim::Duration slept = connection_->slept;
    if (group_.plan().reconnects) {
      co_await connection_->close();
      co_await give_up_connection();
    }
    if (passes_ == 1 && group_.stagger(id_, slept) > sim::Duration::zero()) {
      co_await wait_until(group_.simulator().now() + group_.stagger(id_, slept));
    }
  }
  if (connection_ != nullptr && !config_.pool) {
    co_await connection_->session().close();
  }
  group_.client_done(runner_.become_ready());
  co_await give_up_connection();
  co_await group_.close_connection_of(id_);
}

sim::Task<bool> Client::await_turn() {
  sim::Simulator& simulator = group_.simulator();
  if (group_.parked()) {
    co_await give_up_connection();
    co_await group_.unparked();
  }
  const bool is_scheduled = config_.rate && !group_.parked();
  sim::Instant free_at = simulator.now();
  if (config_.think > sim::Duration::zero()) {
    free_at += runner_.random().exponential(config_.think);
  }
  due_ = is_scheduled ? group_.take_slot() : free_at;
  if (config_.latency_limit && free_at - due_ > *config_.latency_limit) {
    ++group_.tally().skipped;
    ++passes_;
    log(free_at, free_at, "skipped");
    co_return false;
  }
  const sim::Instant asks_at = std::max(due_, free_at);
  began_late_ = asks_at > due_;
  co_await wait_until(asks_at);
  if (connection_ == nullptr) {
    co_await group_.connection_free();
    began_late_ = began_late_ || simulator.now() > asks_at;
    take_connection();
    co_await connection_->wake();
  }
  if (is_scheduled) {
    group_.tally().schedule_lag.add(asks_at - due_);
  }
  if (config_.pool) {
    group_.tally().pool_wait.add(simulator.now() - asks_at);
  }
  co_return !group_.stopping();
}

sim::Task<> Client::wait_until(sim::Instant moment) {
  const bool must_wait = moment > group_.simulator().now();
  if (must_wait || config_.pool) {
    co_await give_up_connection();
  }
  if (must_wait) {
    co_await group_.simulator().until(moment);
  }
}

void Client::take_connection() {
  connection_ = &group_.take_connection(id_);
  connection_->on_sleep = [this] { return runner_.enter_sleep(); };
}

sim::Task<> Client::give_up_connection() {
  if (connection_ != nullptr) {
    co_await connection_->rest();
    group_.give_back(*std::exchange(connection_, nullptr));
  }
}

sim::Task<Ending> Client::recover() {
  Ending ending = Ending::kFailed;
  while (ending == Ending::kFailed) {
    if (connection_->session().in_block()) {
      co_await connection_->backend().round_trip();
    }
    co_await connection_->session().rollback();
    co_await connection_->backend().process().catch_up();
    if (!may_retry(retries_ + 1)) {
      break;
    }
    ++retries_;
    ending = co_await runner_.attempt(*connection_);
  }
  group_.tally().retries += retries_;
  group_.tally().retried += retries_ > 0 ? 1 : 0;
  co_return ending;
}

bool Client::may_retry(int tries) const {
  return runner_.failure_is_transient() && (config_.max_tries == 0 || tries < config_.max_tries) &&
         (!config_.latency_limit || connection_->backend().now() - due_ <= *config_.latency_limit);
}

sim::Duration Client::time_awake() const { return connection_->backend().now() - started_ - connection_->slept; }

void Client::count(Ending ending) {
  group_.end_transaction();
  ++passes_;
  if (group_.stopping()) {
    return;
  }
  GroupTally& tally = group_.tally();
  tally.longest = std::max(tally.longest, time_awake());
  const sim::Duration own = time_awake() - connection_->waited_for_rows();
  tally.row_wait_s += sim::to_seconds(connection_->waited_for_rows());
  tally.own_s += sim::to_seconds(own);
  tally.statements += connection_->exchanges;
  group_.note_own_time(own - connection_->stretch * connection_->exchanges, connection_->exchanges);
  tally.slept_s += sim::to_seconds(connection_->slept);
  ScriptTally& script = tally.scripts[runner_.script()];
  if (ending == Ending::kCommitted) {
    const sim::Duration latency = connection_->backend().now() - due_;
    ++script.transactions;
    const bool is_hindered = began_late_ || retries_ > 0 || own < time_awake();
    (is_hindered ? script.hindered : script.unhindered).add(latency);
    tally.late += config_.latency_limit && latency > *config_.latency_limit ? 1 : 0;
    log(started_, connection_->backend().now(), "");
  } else {
    ++script.failed;
    const std::string cause = ending == Ending::kAbandoned ? "client_aborted" : runner_.failure_cause();
    ++tally.failures[cause];
    log(started_, connection_->backend().now(), cause);
  }
}

void Client::log(sim::Instant start, sim::Instant end, std::string_view failure) const {
  if (const TransactionLog* log = group_.log()) {
    (*log)({id_, passes_, runner_.script(), end, end - due_, start - due_, retries_, std::string{failure}});
  }
}

// A transaction that took longer than the pace earns the next ones time, so that the mean comes out right.
sim::Task<> Client::keep_pace() {
  postgres::Backend& backend = connection_->backend();
  ahead_of_pace_ = std::max(ahead_of_pace_ + group_.pace() - time_awake(), -10 * group_.pace());
  if (ahead_of_pace_ > sim::Duration::zero()) {
    const sim::Instant before = backend.now();
    co_await backend.sleep(ahead_of_pace_, postgres::WaitEvent::client_read);
    ahead_of_pace_ -= backend.now() - before;
  }
}

}  // namespace xactsim::workload

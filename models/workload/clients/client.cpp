#include "xactsim/workload/clients/client.hpp"

#include <fmt/core.h>

#include "xactsim/sim/error.hpp"
#include "xactsim/workload/clients/client_group.hpp"

namespace xactsim::workload {
namespace {

using pgbench::Opcode;
namespace sqlstate = postgres::sqlstate;

constexpr std::int64_t kMaxTimelessSteps = 5'000'000;

/// Empty for an error that is a fault of the script rather than a consequence of load.
std::string_view failure_cause(std::string_view state) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kCauses{{
      {sqlstate::kSerializationFailure, "serialization"},
      {sqlstate::kDeadlockDetected, "deadlock"},
      {sqlstate::kQueryCanceled, "statement_timeout"},
      {sqlstate::kLockNotAvailable, "lock_timeout"},
      {sqlstate::kOutOfMemory, "out_of_shared_memory"},
      {kIdleInTransactionTimeout, "idle_in_transaction_timeout"},
  }};
  const auto* found = std::find_if(kCauses.begin(), kCauses.end(), [state](const auto& c) { return c.first == state; });
  return found == kCauses.end() ? std::string_view{} : found->second;
}

}  // namespace

Client::Client(ClientGroup& group, int id)
    : group_{group}, plan_{group.plan()}, id_{id}, random_{group.stream(id)}, variables_{plan_.variables_of(id)} {}

bool Client::has_work() const {
  return !group_.stopping() && (!plan_.group.transactions || passes_ < *plan_.group.transactions);
}

sim::Task<> Client::run() {
  const Group& config = plan_.group;
  const bool takes_turns = config.rate || config.pool || config.think > sim::Duration::zero();
  co_await group_.simulator().delay(sim::Duration::zero());
  while (has_work()) {
    if (takes_turns || connection_ == nullptr || group_.parked()) {
      const bool has_turn = co_await await_turn();
      if (!has_turn) {
        continue;
      }
    } else {
      due_ = connection_->backend().now();
    }
    started_ = connection_->backend().now();
    group_.begin_transaction();
    script_ = plan_.choose_script(random_);
    const sim::Random at_start = random_;
    Ending ending = co_await attempt();
    if (ending == Ending::kFailed) {
      ending = co_await recover(at_start);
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
  }
  group_.client_done(!std::exchange(ready_, true));
  co_await give_up_connection();
  co_await group_.close_connection_of(id_);
}

sim::Task<bool> Client::await_turn() {
  const Group& config = plan_.group;
  sim::Simulator& simulator = group_.simulator();
  if (group_.parked()) {
    co_await give_up_connection();
    co_await group_.unparked();
    co_return false;
  }
  due_ = simulator.now();
  if (config.think > sim::Duration::zero()) {
    due_ += random_.exponential(config.think);
  }
  if (config.rate) {
    const sim::Instant free_at = due_;
    due_ = group_.take_slot();
    if (config.latency_limit && free_at - due_ > *config.latency_limit) {
      ++group_.tally().skipped;
      ++passes_;
      co_return false;
    }
    co_await wait_until(std::max(due_, free_at));
  } else {
    co_await wait_until(due_);
  }
  const sim::Instant free_at = simulator.now();
  if (connection_ == nullptr) {
    co_await group_.connection_free();
    take_connection();
    co_await connection_->wake();
  }
  if (config.rate) {
    group_.tally().schedule_lag.add(free_at - due_);
  }
  if (config.pool) {
    group_.tally().pool_wait.add(simulator.now() - free_at);
  }
  co_return !group_.stopping();
}

sim::Task<> Client::wait_until(sim::Instant moment) {
  const bool must_wait = moment > group_.simulator().now();
  if (must_wait || plan_.group.pool) {
    co_await give_up_connection();
  }
  if (must_wait) {
    co_await group_.simulator().until(moment);
  }
}

void Client::take_connection() {
  connection_ = &group_.take_connection(id_);
  connection_->on_sleep = [this] { return enter_sleep(); };
}

sim::Task<> Client::give_up_connection() {
  if (connection_ != nullptr) {
    co_await connection_->rest();
    group_.give_back(*std::exchange(connection_, nullptr));
  }
}

sim::Task<Client::Ending> Client::attempt() {
  const pgbench::Script& script = plan_.scripts[script_].script;
  postgres::Backend& backend = connection_->backend();
  cursor_.start(script);
  connection_->script = &script;
  in_pipeline_ = false;
  round_trip_due_ = true;
  std::optional<StatementStart> running;
  try {
    while (const pgbench::Instruction* next = cursor_.next(variables_, random_)) {
      connection_->line = next->line;
      if (group_.stopping()) {
        co_return Ending::kAbandoned;
      }
      if (next->opcode != Opcode::kSql) {
        co_await run_meta_command(next->opcode);
      } else if (const PlannedStatement* statement = prepare(*next)) {
        if (std::exchange(round_trip_due_, !in_pipeline_)) {
          co_await connection_->round_trip();
        }
        running = StatementStart{script_, next->operand, backend.now(), backend.row_lock_wait()};
        co_await connection_->execute(*statement, variables_.data(), !in_pipeline_);
        group_.statement_ended(*connection_, *std::exchange(running, std::nullopt));
        if (!statement->captures.empty() && !capture(*statement, script.commands[next->operand])) {
          co_return Ending::kAbandoned;
        }
      }
    }
  } catch (const postgres::SqlError& error) {
    if (running) {
      group_.statement_ended(*connection_, *running);
    }
    co_return note_error(error);
  }
  check_script_end();
  co_return Ending::kCommitted;
}

Client::Ending Client::note_error(const postgres::SqlError& error) {
  if (group_.stopping()) {
    return Ending::kAbandoned;
  }
  sqlstate_ = error.sqlstate();
  if (failure_cause(sqlstate_).empty()) {
    group_.warn(where(), fmt::format("ERROR {}: {}; such transactions are counted as failed, where pgbench would "
                                     "abort the client",
                                     sqlstate_, error.what()));
  }
  return Ending::kFailed;
}

sim::Task<Client::Ending> Client::recover(sim::Random at_start) {
  Ending ending = Ending::kFailed;
  int retries = 0;
  while (ending == Ending::kFailed) {
    if (connection_->session().in_block()) {
      co_await connection_->backend().round_trip();
    }
    co_await connection_->session().rollback();
    co_await connection_->backend().process().catch_up();
    if (!may_retry(retries + 1)) {
      break;
    }
    ++retries;
    random_ = at_start;  // So that the new try draws the same keys.
    ending = co_await attempt();
  }
  group_.tally().retries += retries;
  group_.tally().retried += retries > 0 ? 1 : 0;
  co_return ending;
}

bool Client::may_retry(int tries) const {
  const Group& config = plan_.group;
  return (sqlstate_ == sqlstate::kSerializationFailure || sqlstate_ == sqlstate::kDeadlockDetected) &&
         (config.max_tries == 0 || tries < config.max_tries) &&
         (!config.latency_limit || connection_->backend().now() - due_ <= *config.latency_limit);
}

const PlannedStatement* Client::prepare(const pgbench::Instruction& instruction) {
  const PlannedStatement& statement = plan_.scripts[script_].statements[instruction.operand];
  if (plan_.group.drop_savepoints && !statement.savepoint.empty()) {
    return nullptr;
  }
  if (in_pipeline_ && !statement.captures.empty()) {
    fail("\\gset and \\aset are not allowed in a pipeline");
  }
  for (const pgbench::Slot slot : statement.reads) {
    if (!variables_.is_set(slot)) {
      fail(fmt::format("the variable \"{}\" has no value yet", plan_.names.name(slot)));
    }
  }
  if (connection_->backend().transaction().nesting_level() == 0) {
    connection_->transaction_start = connection_->backend().now();
  }
  return &statement;
}

bool Client::capture(const PlannedStatement& statement, const pgbench::SqlCommand& command) {
  const std::span<const sql::StatementResult> results = connection_->results();
  if (!command.capture->all_statements && results.back().rows != 1) {
    group_.client_aborted(where(), fmt::format("\\gset expected one row, got {}", results.back().rows));
    return false;
  }
  for (std::size_t index = 0; index < results.size(); ++index) {
    const std::vector<pgbench::Slot>& slots = statement.captures[index];
    for (std::size_t column = 0; results[index].rows > 0 && column < slots.size(); ++column) {
      const postgres::Datum& value = results[index].last_row[column];
      if (value.is_unknown() && plan_.names.is_read(slots[column])) {
        group_.warn(where(), fmt::format("the model does not compute \"{}\", so a test of it is taken as true",
                                         plan_.names.name(slots[column])));
      }
      variables_.set_datum(slots[column], value);
    }
  }
  return true;
}

sim::Task<> Client::steer_pipeline(Opcode opcode) {
  const bool starts = opcode == Opcode::kStartPipeline;
  if (starts == in_pipeline_) {
    fail(starts ? "\\startpipeline within a pipeline" : "there is no pipeline here: \\startpipeline must come first");
  }
  in_pipeline_ = opcode != Opcode::kEndPipeline;
  round_trip_due_ = round_trip_due_ || !in_pipeline_;
  return starts ? sim::Task<>::ready() : connection_->session().sync();
}

sim::Task<> Client::run_meta_command(Opcode opcode) {
  if (opcode != Opcode::kSleep) {
    return steer_pipeline(opcode);
  }
  const sim::Duration span = cursor_.sleep_time() + enter_sleep();
  return span > sim::Duration::zero() ? connection_->idle(span) : sim::Task<>::ready();
}

sim::Duration Client::enter_sleep() {
  if (std::exchange(ready_, true)) {
    return sim::Duration::zero();
  }
  group_.simulator().call_at(connection_->backend().now(), [this] { group_.client_ready(); });
  return plan_.group.age;
}

void Client::check_script_end() {
  if (in_pipeline_) {
    fail("the script ends within a pipeline: add \\endpipeline");
  }
  if (connection_->session().in_block()) {
    fail("the script ends within a transaction block: add COMMIT or ROLLBACK, after a \\sleep if it should stay open");
  }
  const sim::Instant now = connection_->backend().now();
  timeless_steps_ = std::exchange(last_end_, now) == now ? timeless_steps_ + 1 + cursor_.repeats() : 0;
  if (timeless_steps_ > kMaxTimelessSteps) {
    fail("the script loops without simulated time passing: it needs a SQL command or a \\sleep");
  }
}

sim::SourceLocation Client::where() const { return {plan_.scripts[script_].script.file, cursor_.line()}; }

void Client::fail(const std::string& message) const { throw sim::InputError{where(), message}; }

void Client::count(Ending ending) {
  group_.end_transaction();
  ++passes_;
  if (group_.stopping()) {
    return;
  }
  GroupTally& tally = group_.tally();
  ScriptTally& script = tally.scripts[script_];
  if (ending == Ending::kCommitted) {
    const sim::Duration latency = connection_->backend().now() - due_;
    ++script.transactions;
    script.latency.add(latency);
    tally.late += plan_.group.latency_limit && latency > *plan_.group.latency_limit ? 1 : 0;
  } else {
    const std::string_view cause = ending == Ending::kAbandoned ? "client_aborted" : failure_cause(sqlstate_);
    ++script.failed;
    ++tally.failures[cause.empty() ? sqlstate_ : std::string{cause}];
  }
}

// A transaction that took longer than the pace earns the next ones time, so that the mean comes out right.
sim::Task<> Client::keep_pace() {
  postgres::Backend& backend = connection_->backend();
  ahead_of_pace_ = std::max(ahead_of_pace_ + group_.pace() - (backend.now() - started_), -10 * group_.pace());
  if (ahead_of_pace_ > sim::Duration::zero()) {
    const sim::Instant before = backend.now();
    co_await backend.sleep(ahead_of_pace_, postgres::WaitEvent::client_read);
    ahead_of_pace_ -= backend.now() - before;
  }
}

}  // namespace xactsim::workload

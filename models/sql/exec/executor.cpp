#include "xactsim/sql/exec/executor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/postgres/server.hpp"
#include "xactsim/sql/exec/portal.hpp"
#include "xactsim/sql/routine/routines.hpp"

namespace xactsim::pgsql {
namespace {

// SQL's random() must not repeat the streams that pgbench's clients draw from the same seed.
constexpr std::uint64_t kFirstSqlStream = std::uint64_t{1} << 40;
constexpr std::size_t kMaxFrames = 200;
constexpr std::size_t kMaxCells = 16'000'000;

void check_prepared(const Executor& executor, const std::string& name, bool wanted) {
  if ((std::ranges::count(executor.prepared, name) > 0) != wanted) {
    throw postgres::SqlError{wanted ? "26000" : "42P05", fmt::format("prepared statement \"{}\" {}", name,
                                                                     wanted ? "does not exist" : "already exists")};
  }
}

Task<> discard_all(Executor& executor) {
  executor.prepared.clear();
  executor.cursors.clear();
  apply_setting(executor, "all", Datum{}, false);
  while (!executor.private_tables.empty()) {
    co_await drop_private_table(executor, executor.private_tables.begin()->first);
  }
  co_await release_advisory_locks(executor.backend);
}

Task<> set_constraints(Executor& executor, const std::vector<std::string>& names, bool defers) {
  TransactionBlock& block = executor.block;
  // Checks that a subtransaction has made are due again if it is rolled back.
  if (block.in_subtransaction()) {
    block.on_rollback([&block, deferrals = block.deferrals, events = block.deferred_triggers] {
      block.deferrals = deferrals;
      block.deferred_triggers = events;
    });
  }
  if (names.empty()) {
    block.deferrals = {{"", defers}};
  }
  for (const std::string& name : names) {
    block.deferrals[name] = defers;
  }
  std::vector<TriggerEvent> due;
  for (TriggerEvent& event : std::exchange(block.deferred_triggers, {})) {
    (block.defers(*event.constraint).value_or(true) ? block.deferred_triggers : due).push_back(std::move(event));
  }
  return fire_triggers(executor, std::move(due));
}

Task<> run_session_statement(Frame& frame, const SessionStatement& statement) {
  using enum SessionStatement::Kind;
  Executor& executor = frame.executor;
  if (statement.kind == kPrepare) {
    check_prepared(executor, statement.name, false);
    executor.prepared.push_back(statement.name);
    executor.backend.charge(Cost::parse);
  } else if (statement.kind == kDeallocate && statement.name.empty()) {
    executor.prepared.clear();
  } else if (statement.kind == kDeallocate) {
    check_prepared(executor, statement.name, true);
    std::erase(executor.prepared, statement.name);
  } else if (statement.kind == kNotify) {
    note_notification(executor);
  } else if (statement.kind == kDiscard) {
    prevent_in_block(frame, "DISCARD ALL");
    return discard_all(executor);
  } else if (statement.kind == kImmediate || statement.kind == kDeferred) {
    return set_constraints(executor, statement.constraints, statement.kind == kDeferred);
  } else if (statement.kind == kShow && executor.listener != nullptr) {
    warn_once(frame, &statement, "SHOW returns no row in the model");
  }
  return Task<>::ready();
}

/// A hint's work. Others go on meanwhile and find the statement's locks and snapshot held, and a timeout can end it.
Task<> compute(postgres::Backend& backend, sim::Duration work) {
  constexpr sim::Duration kShortestStep = std::chrono::milliseconds{1};
  for (sim::Duration done{}; done < work;) {
    // Steps grow, so that an interrupt is 1% late at most and an hour takes few events.
    const sim::Duration step = std::min(work - done, std::max(kShortestStep, done / 100));
    backend.process().charge_time(postgres::Symbol::executor, step);
    done += step;
    co_await backend.process().catch_up();
    backend.check_for_interrupts();
  }
}

Task<> run_call(Frame& frame, const CallStatement& statement, bool is_top_level, Output output,
                sim::Duration extra_cpu) {
  Executor& executor = frame.executor;
  postgres::Snapshot snapshot;
  const bool may_commit =
      is_top_level && executor.block.state() == TransactionBlock::State::kImplicit && !executor.in_implicit_block;
  if (is_top_level) {
    snapshot = co_await frame.backend.transaction().snapshot();
    executor.block.note_query();
  }
  const Override<const postgres::Snapshot*> active{frame.snapshot, is_top_level ? &snapshot : frame.snapshot};
  const Override<postgres::Snapshot*> portal{executor.portal_snapshot,
                                             may_commit ? &snapshot : executor.portal_snapshot};
  co_await call_routine(frame, *statement.call.routine, statement.call.arguments, *output.rows);
  co_await compute(frame.backend, extra_cpu);
}

Task<std::int64_t> run_utility(Frame& frame, const Statement& statement, bool is_top_level, Output output) {
  frame.backend.charge(Cost::utility);
  output.rows->reset(0);
  sim::Duration extra_cpu = statement.extra_cpu;
  if (const auto* control = std::get_if<TransactionStatement>(&statement.body)) {
    if (!is_top_level) {
      throw postgres::SqlError{"0A000", "transaction commands are not allowed in a function"};
    }
    if (extra_cpu > sim::Duration::zero()) {  // Before a COMMIT lets the locks go.
      co_await compute(frame.backend, std::exchange(extra_cpu, {}));
    }
    co_await frame.executor.block.run(*control, evaluate(control->savepoint, frame));
  } else if (const auto* set = std::get_if<SetStatement>(&statement.body)) {
    if (is_top_level && stands_alone(frame.executor) && !set->settings.empty() && (set->local || set->is_transaction)) {
      frame.executor.notice("WARNING", fmt::format("SET {} can only be used in transaction blocks",
                                                   set->local ? "LOCAL" : "TRANSACTION"));
    }
    for (const auto& [name, value] : set->settings) {
      apply_setting(frame.executor, name, evaluate(value, frame), set->local);
    }
  } else if (const auto* call = std::get_if<CallStatement>(&statement.body)) {
    frame.backend.charge(is_top_level ? Cost::parse : Cost::bind);
    co_await run_call(frame, *call, is_top_level, output, std::exchange(extra_cpu, {}));
  } else if (const auto* on_tables = std::get_if<TableStatement>(&statement.body)) {
    if (is_top_level && on_tables->kind == TableStatement::Kind::kLock && stands_alone(frame.executor)) {
      throw postgres::SqlError{"25P01", "LOCK TABLE can only be used in transaction blocks"};
    }
    co_await run_table_statement(frame, *on_tables);
  } else if (const auto* cursor = std::get_if<CursorStatement>(&statement.body)) {
    co_await run_cursor_statement(frame, *cursor, output);
  } else {
    co_await run_session_statement(frame, std::get<SessionStatement>(statement.body));
  }
  if (extra_cpu > sim::Duration::zero()) {
    co_await compute(frame.backend, extra_cpu);
  }
  co_return output.rows->count;
}

void tell_listener(Frame& frame, const Statement& statement, Rows& rows) {
  const auto* planned = std::get_if<QueryStatement>(&statement.body);
  if (planned != nullptr && rows.count > 1 && !planned->query->is_ordered) {
    const Query& query = *planned->query;
    const auto by_key = [](const Source& source) {
      return source.path.index && (source.path.lower || source.path.upper || source.path.members);
    };
    if (query.from.size() > 1 || query.grouped || query.distinct || std::ranges::any_of(query.from, by_key)) {
      frame.where = &statement.where;
      warn_once(frame, &statement,
                "the order of these rows depends on the plan, which may be another on a real server");
    }
  }
  frame.executor.listener->statement_ended(result_columns(statement), rows.cells);
  rows.cells.erase(rows.cells.begin(),
                   rows.cells.end() - static_cast<std::ptrdiff_t>(std::min(rows.width, rows.cells.size())));
}

/// The last row stands for all.
void charge_sending(postgres::Backend& backend, const Rows& rows) {
  if (rows.count == 0 || rows.cells.empty()) {
    return;
  }
  std::size_t bytes = 0;
  for (const Datum& value : rows.cells) {
    bytes += value.is_text() ? value.as_text().size() : 0;
  }
  backend.charge(Cost::row_send, rows.count - 1);
  backend.charge(Cost::value_send, rows.count * (std::ssize(rows.cells) - 1));
  if (bytes > 0) {
    backend.process().charge_part(Cost::kilobyte_send,
                                  static_cast<double>(bytes) / 1024 * static_cast<double>(rows.count));
  }
}

/// Models unique_key_recheck().
Task<> recheck_unique(postgres::Backend& backend, const TriggerEvent& event) {
  const postgres::Values row(event.arguments.begin(), event.arguments.end());
  const bool is_repeated =
      co_await postgres::has_duplicate(backend, *event.table, *event.unique_index, row, postgres::WaitPolicy::block);
  if (is_repeated) {
    throw postgres::duplicate_key_error(*event.table, *event.unique_index);
  }
}

Task<> bind_parameters(Frame& frame, const QueryStatement& statement) {
  check_prepared(frame.executor, statement.prepared_name, true);
  frame.backend.charge(Cost::utility);
  for (const Assignment& parameter : statement.parameters) {
    Datum value = co_await value_of(frame, parameter.value);
    frame.slots[parameter.slot] = std::move(value);
  }
}

}  // namespace

Frame::Frame(Executor& owner) : executor{owner}, backend{owner.backend} { clock = &owner.clock; }

Site& Frame::enter(const sim::SourceLocation& where, Site*& known) const {
  if (known == nullptr) {
    const sim::SourceLocation caller = executor.top_site != nullptr ? executor.top_site->where : sim::SourceLocation{};
    known = &executor.program.sites.try_emplace({where.file, where.line}, Site{{}, where, caller}).first->second;
  }
  backend.blame = known;
  return *known;
}

Frame& FrameLease::take(Executor& executor) {
  if (executor.frames_in_use_ == kMaxFrames) {
    throw postgres::SqlError{"54001", "stack depth limit exceeded"};
  }
  if (executor.frames_in_use_ == executor.frames_.size()) {
    executor.frames_.push_back(std::make_unique<Frame>(executor));
  }
  return *executor.frames_[executor.frames_in_use_++];
}

FrameLease::FrameLease(Executor& executor, const FrameLayout& layout, std::span<const Datum> variables)
    : frame{take(executor)} {
  if (frame.slots.size() < layout.slots) {
    frame.slots.resize(layout.slots);
  }
  if (frame.rows.size() < layout.cursors) {
    frame.rows.resize(layout.cursors);
    frame.filled_by.resize(layout.cursors);
    frame.positions.resize(layout.cursors);
  }
  frame.variables = variables;
  frame.snapshot = nullptr;
  frame.is_of_routine = frame.enforces_key = frame.probes_index = false;
  frame.plans_made = &executor.plans_made;
}

std::span<Datum> Output::add_row(const sim::SourceLocation& where) const {
  if (!last_only && rows->cells.size() + rows->width > kMaxCells) {
    refuse(where.file, where.line, fmt::format("a query here keeps over {} values in memory; narrow it", kMaxCells));
  }
  ++rows->count;
  rows->cells.resize((last_only ? 0 : rows->cells.size()) + rows->width);
  return std::span{rows->cells}.last(rows->width);
}

Executor::Executor(Program& program, postgres::Backend& backend, SleepHook sleep, std::uint64_t seed)
    : program{program},
      backend{backend},
      sleep{std::move(sleep)},
      random{seed, kFirstSqlStream + program.sessions++},
      block{*this, backend.transaction()},
      initial_settings{backend.settings} {}

Executor::~Executor() = default;

Task<> Executor::execute(const Command& command, Protocol protocol, std::span<const Datum> variables, bool sync) {
  pasted.reset();
  const Command* current = &command;
  while (auto next = pasted_command(program, *current, variables, protocol)) {
    pasted = std::move(next);
    current = pasted.get();
  }
  results = {};
  clock.statement_start = current_time();
  steps_in_command = 0;
  writing_exception_block = nullptr;
  result_store_.resize(std::max({result_store_.size(), current->statements.size(), command.traits.columns.size()}));
  in_implicit_block = current->statements.size() > 1;
  has_several_statements = in_implicit_block || !sync;
  continues_pipeline = block.state() == TransactionBlock::State::kImplicit;
  backend.charge(Cost::message);
  std::exception_ptr failure;
  try {
    const FrameLease lease{*this, current->layout, variables};
    StatementReply* result = result_store_.data();
    for (const Statement* statement : current->statements) {
      top_site = nullptr;
      top_site = &lease.frame.enter(statement->where, statement->site);
      backend.begin_statement();
      backend.check_for_interrupts();
      block.begin_statement(*statement);
      const Output output{.rows = &last_row_, .last_only = listener == nullptr};
      co_await run_statement(lease.frame, *statement, static_cast<Preparation>(protocol), output);
      if (listener != nullptr) {
        // The last statement's rows are followed by its commit, whose error takes their place.
        if (statement == current->statements.back() && sync) {
          co_await this->sync();
        }
        tell_listener(lease.frame, *statement, last_row_);
      }
      charge_sending(backend, last_row_);
      result->rows = last_row_.count;
      std::swap((result++)->last_row, last_row_.cells);
    }
  } catch (const postgres::SqlError&) {
    failure = std::current_exception();
  }
  if (failure) {
    co_await block.fail();
    std::rethrow_exception(failure);
  }
  if (sync) {
    co_await this->sync();
  }
  results = std::span{result_store_}.first(command.traits.columns.size());
}

std::int64_t Executor::current_time() const {
  return program.schema.clock_start() +
         std::chrono::floor<std::chrono::microseconds>(backend.now().since_start()).count();
}

Task<> Executor::sync() {
  std::exception_ptr failure;
  try {
    if (block.state() == TransactionBlock::State::kImplicit) {
      co_await block.commit();
    }
  } catch (const postgres::SqlError&) {
    failure = std::current_exception();
  }
  if (failure) {
    co_await block.fail();
    std::rethrow_exception(failure);
  }
}

Task<std::int64_t> run_statement(Frame& frame, const Statement& statement, Preparation preparation, Output output) {
  frame.where = &statement.where;
  if (!frame.enforces_key) {
    frame.enter(statement.where, statement.site).calls += frame.backend.is_parked ? 0 : 1;
  }
  const auto* query = std::get_if<QueryStatement>(&statement.body);
  return query != nullptr ? run_query_statement(frame, *query, preparation, output, statement.extra_cpu)
                          : run_utility(frame, statement, preparation < Preparation::kInRoutine, output);
}

Task<std::int64_t> run_query_statement(Frame& frame, const QueryStatement& statement, Preparation preparation,
                                       Output output, sim::Duration extra_cpu) {
  Executor& executor = frame.executor;
  postgres::Transaction& transaction = frame.backend.transaction();
  executor.block.note_query();
  ++frame.statement;
  // Parse analysis and Bind each take a snapshot of their own, before the one that the query reads with.
  const int early_snapshots = preparation == Preparation::kExtended ? 2 : preparation < Preparation::kInRoutine ? 1 : 0;
  for (int i = 0; i < early_snapshots; ++i) {
    co_await transaction.snapshot();
  }
  if (!statement.prepared_name.empty()) {
    co_await bind_parameters(frame, statement);
  }
  co_await prepare_statement(frame, statement, preparation);
  postgres::Snapshot snapshot;
  if (preparation == Preparation::kInStableRoutine && frame.snapshot != nullptr && *frame.snapshot) {
    snapshot = *frame.snapshot;
  } else {
    transaction.command_counter_increment();
    snapshot = co_await transaction.snapshot();
  }
  postgres::Snapshot crosscheck;
  if (statement.sees_new_rows && transaction.isolation() != postgres::Isolation::read_committed) {
    crosscheck = snapshot;
    snapshot = co_await transaction.latest_snapshot();
  }
  const Override<const postgres::Snapshot*> checked{frame.crosscheck, crosscheck ? &crosscheck : nullptr};
  const Override<const postgres::Snapshot*> active{frame.snapshot, &snapshot};
  const Override<postgres::Snapshot*> atomic{executor.portal_snapshot, nullptr};
  IndexLocks index_locks;
  const Override<IndexLocks*> own_locks{frame.index_locks, &index_locks};
  const auto earlier_triggers = std::ssize(executor.after_triggers);
  const std::int64_t nodes = frame.probes_index ? 0 : plan_nodes(statement);
  frame.backend.process().charge_start(Cost::executor_start, nodes);
  if (output.portal != nullptr) {
    output.portal->suspend(frame, *statement.query, snapshot);
    co_return 0;
  }
  const std::int64_t processed = co_await run_query(frame, *statement.query, output);
  if (extra_cpu > sim::Duration::zero()) {
    co_await compute(frame.backend, extra_cpu);
  }
  frame.backend.process().charge_end(Cost::executor_start, nodes);
  if (std::ssize(executor.after_triggers) > earlier_triggers) {
    std::vector<TriggerEvent> due(std::make_move_iterator(executor.after_triggers.begin() + earlier_triggers),
                                  std::make_move_iterator(executor.after_triggers.end()));
    executor.after_triggers.resize(static_cast<std::size_t>(earlier_triggers));
    co_await fire_triggers(executor, std::move(due));
  }
  for (; !index_locks.empty(); index_locks.pop_back()) {
    co_await frame.backend.server().locks.release(frame.backend, index_locks.back(), postgres::LockMode::row_exclusive);
  }
  frame.backend.check_for_interrupts();
  co_return processed;
}

Task<> fire_triggers(Executor& executor, std::vector<TriggerEvent> events) {
  const FrameLease lease{executor, FrameLayout{}, {}};
  const Override<postgres::Snapshot*> atomic{executor.portal_snapshot, nullptr};
  Rows ignored;
  constexpr int kProbesInBatch = 64;
  const bool probes_keys = executor.backend.server().version.probes_foreign_keys;
  postgres::Snapshot of_batch;
  int probes = 0;
  for (TriggerEvent& event : events) {
    // The checks of foreign keys that follow one another share a snapshot.
    const bool is_probe = probes_keys && !event.unique_index && event.routine->seeks_parent;
    probes = is_probe ? probes % kProbesInBatch + 1 : 0;
    if (probes == 1) {
      executor.backend.transaction().command_counter_increment();
      of_batch = {};
      of_batch = co_await executor.backend.transaction().snapshot();
    }
    lease.frame.snapshot = is_probe ? &of_batch : nullptr;
    if (event.unique_index) {
      co_await recheck_unique(executor.backend, event);
    } else if (event.table == nullptr || !postgres::is_superseded_by_self(executor.backend, *event.table, event.tid)) {
      co_await call_routine(lease.frame, *event.routine, std::move(event.arguments), ignored);
    }
  }
}

}  // namespace xactsim::pgsql

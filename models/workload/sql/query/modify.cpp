// Models executor/nodeModifyTable.c.
#include <fmt/core.h>

#include <algorithm>

#include "xactsim/workload/sql/query/join.hpp"

namespace xactsim::workload::sql {
namespace {

using postgres::TmResult;

bool has_row_triggers(const RowAction& action) { return !action.before_row.empty() || !action.after_row.empty(); }

/// An UPDATE's assignments as a function that owns all it reads, for rows that are written as a range.
std::function<void(postgres::Values&)> deferred_assignments(const Frame& frame, const Modification& plan) {
  struct State {
    std::vector<Assignment> assignments;
    std::vector<Datum> variables;
    Registers registers;
  };
  const auto state = std::make_shared<State>(
      State{plan.when_matched[0].assignments, {frame.variables.begin(), frame.variables.end()}, {frame.slots}});
  state->registers.variables = state->variables;
  return [state, old_row = plan.old_row, new_row = plan.new_row](postgres::Values& row) {
    std::ranges::copy(row, state->registers.slots.begin() + old_row);
    for (const Assignment& assignment : state->assignments) {
      try {
        row[assignment.slot - new_row] = evaluate(assignment.value, state->registers);
      } catch (const postgres::SqlError&) {
        row[assignment.slot - new_row] = Datum::unknown();
      }
    }
  };
}

class Writer {
 public:
  Writer(Frame& frame, const Query& query, Output output)
      : frame_{frame},
        query_{query},
        plan_{*query.modification},
        columns_{plan_.table->columns},
        table_{open_table(frame, *plan_.table)},
        output_{output},
        join_{frame, query} {}

  Task<std::int64_t> run() {
    co_await fire_for_statement(&RowAction::before_statement);
    if (can_write_range()) {
      postgres::RangeWrite write{.kind = postgres::RangeWrite::Kind::erase};
      if (plan_.when_matched[0].kind == WriteKind::kUpdate) {
        write = {.assign = deferred_assignments(frame_, plan_)};
      }
      written_ = co_await join_.write_untouched(std::move(write));
      if (written_ > 0 && !plan_.checks.empty()) {
        warn_once(frame_, &plan_, "CHECK constraints are not tested on rows that are written as one range");
      }
    }
    for (bool found = co_await join_.next(); found; found = co_await join_.next()) {
      Task<> write = plan_.target && join_.tid(*plan_.target) ? change_row() : add_row();
      co_await write;
    }
    co_await fire_for_statement(&RowAction::after_statement);
    co_return written_;
  }

 private:
  std::span<Datum> row_at(Slot first) { return std::span{frame_.slots}.subspan(first, columns_.size()); }
  [[nodiscard]] postgres::CommandId command() const { return frame_.snapshot->command_id(); }
  [[nodiscard]] bool is_read_committed() const {
    return frame_.backend.transaction().isolation() == postgres::Isolation::read_committed;
  }
  static postgres::TupleLockMode lock_mode_for(const RowAction& action) {
    return action.kind == WriteKind::kDelete || action.sets_key ? postgres::TupleLockMode::exclusive
                                                                : postgres::TupleLockMode::no_key_exclusive;
  }

  [[nodiscard]] bool can_write_range() const {
    if (!query_.is_plain_range || !plan_.target || plan_.when_matched.size() != 1 || !query_.targets.empty() ||
        !plan_.generated.empty()) {
      return false;
    }
    const RowAction& action = plan_.when_matched[0];
    return action.kind != WriteKind::kNothing && !action.condition && !has_row_triggers(action) &&
           std::ranges::none_of(action.assignments, [&](const Assignment& assignment) {
             return assignment.value.waits || columns_[assignment.slot - plan_.new_row].indexed;
           });
  }

  /// NEW, OLD and TG_OP. A row that the event does not have is all nulls.
  std::vector<Datum> trigger_arguments(WriteKind kind, bool for_row) {
    std::vector<Datum> arguments(2 * columns_.size());
    if (for_row && kind != WriteKind::kDelete) {
      std::ranges::copy(row_at(plan_.new_row), arguments.begin());
    }
    if (for_row && kind != WriteKind::kInsert) {
      std::ranges::copy(row_at(plan_.old_row), arguments.begin() + std::ssize(columns_));
    }
    arguments.push_back(Datum::text(kind == WriteKind::kInsert   ? "INSERT"
                                    : kind == WriteKind::kUpdate ? "UPDATE"
                                                                 : "DELETE"));
    return arguments;
  }

  void queue(const std::vector<TriggerCall>& triggers, WriteKind kind, bool for_row) {
    Executor& executor = frame_.executor;
    for (const TriggerCall& trigger : triggers) {
      const bool deferred = trigger.deferrable && executor.block.defers_constraints.value_or(trigger.deferred);
      (deferred ? executor.block.deferred_triggers : executor.after_triggers)
          .push_back({trigger.routine, trigger_arguments(kind, for_row)});
    }
  }

  Task<> fire_for_statement(std::vector<TriggerCall> RowAction::*when) {
    std::vector<TriggerEvent> events;
    const auto collect = [&](const RowAction& action) {
      for (const TriggerCall& trigger : action.*when) {
        (when == &RowAction::after_statement ? frame_.executor.after_triggers : events)
            .push_back({trigger.routine, trigger_arguments(action.kind, false)});
      }
    };
    std::ranges::for_each(plan_.when_not_matched, collect);
    std::ranges::for_each(plan_.when_matched, collect);
    if (plan_.on_conflict) {
      collect(*plan_.on_conflict);
    }
    return events.empty() ? Task<>::ready() : fire_triggers(frame_.executor, std::move(events));
  }

  /// False if one returns null. Each leaves its NEW in the new row.
  Task<bool> fire_before_row(const RowAction& action) {
    Rows result;
    for (const TriggerCall& trigger : action.before_row) {
      std::vector<Datum> arguments = trigger_arguments(action.kind, true);
      co_await call_routine(frame_, *trigger.routine, std::move(arguments), result);
      if (result.count == 0 || result.cells[0].is_null()) {
        co_return false;
      }
      std::ranges::copy(result.row(0).subspan(1), row_at(plan_.new_row).begin());
    }
    co_return true;
  }

  Task<const RowAction*> first_that_applies(std::span<const RowAction> actions) {
    for (const RowAction& action : actions) {
      bool applies = true;
      if (action.condition) {
        applies = co_await holds(frame_, *action.condition);
      }
      if (applies) {
        co_return action.kind == WriteKind::kNothing ? nullptr : &action;
      }
    }
    co_return nullptr;
  }

  /// Leaves the row to be written in the new row's slots. False if a trigger suppresses it.
  Task<bool> build_row(const RowAction& action) {
    if (action.kind == WriteKind::kUpdate) {
      std::ranges::copy(row_at(plan_.old_row), row_at(plan_.new_row).begin());
    }
    for (const Assignment& assignment : action.assignments) {
      co_await settle(frame_, assignment.value);
      frame_.slots[assignment.slot] = evaluate(assignment.value, frame_);
    }
    bool proceeds = true;
    if (!action.before_row.empty()) {
      proceeds = co_await fire_before_row(action);
    }
    if (!proceeds || action.kind == WriteKind::kDelete) {
      co_return proceeds;
    }
    for (const Assignment& generated : plan_.generated) {
      co_await settle(frame_, generated.value);
      frame_.slots[generated.slot] = evaluate(generated.value, frame_);
    }
    for (const Expr& check : plan_.checks) {
      co_await settle(frame_, check);
    }
    check_constraints();
    co_return true;
  }

  void check_constraints() {
    const std::string& table = plan_.table->name.name;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      Datum& value = frame_.slots[plan_.new_row + i];
      if (value.is_null() && columns_[i].not_null) {
        throw postgres::SqlError{
            "23502", fmt::format("null value in column \"{}\" of relation \"{}\" violates not-null constraint",
                                 columns_[i].name, table)};
      }
      // An indexed column set to an unknown value, such as now(), is taken to change, which rules out HOT.
      if (value.is_unknown() && columns_[i].indexed) {
        value = Datum::integer(frame_.executor.program.next_stand_in++);
      }
    }
    if (std::ranges::any_of(plan_.checks, [&](const Expr& check) { return is_false(evaluate(check, frame_)); })) {
      throw postgres::SqlError{"23514", fmt::format("new row for relation \"{}\" violates a check constraint", table)};
    }
  }

  postgres::Values new_values() {
    const std::span<Datum> row = row_at(plan_.new_row);
    return {row.begin(), row.end()};
  }

  /// Counts a written row, queues its triggers and returns it.
  Task<> finish_row(const RowAction& action) {
    ++written_;
    queue(action.after_row, action.kind, true);
    return query_.targets.empty() ? Task<>::ready() : return_row(action);
  }

  Task<> return_row(const RowAction& action) {
    if (action.kind != WriteKind::kDelete) {
      std::ranges::copy(row_at(plan_.new_row), row_at(plan_.old_row).begin());
    }
    for (const Expr& target : query_.targets) {
      co_await settle(frame_, target);
    }
    std::ranges::transform(query_.targets, output_.add_row(query_.where).begin(),
                           [&](const Expr& target) { return evaluate(target, frame_); });
  }

  Task<> change_row() {
    const std::size_t target = *plan_.target;
    while (true) {
      const RowAction* action = co_await first_that_applies(plan_.when_matched);
      bool goes_on = action != nullptr;
      if (goes_on && !action->before_row.empty()) {
        // Models GetTupleForTrigger(): a trigger must see the version that will be replaced.
        const RowLock lock{lock_mode_for(*action), postgres::WaitPolicy::block};
        goes_on = co_await join_.lock_row(target, lock);
      }
      if (goes_on) {
        goes_on = co_await build_row(*action);
      }
      if (!goes_on) {
        co_return;
      }
      postgres::UpdateResult outcome{.mode = postgres::TupleLockMode::exclusive};
      if (action->kind == WriteKind::kDelete) {
        outcome.result = co_await postgres::heap_delete(frame_.backend, table_, *join_.tid(target), command());
      } else {
        outcome = co_await postgres::heap_update(frame_.backend, table_, *join_.tid(target), new_values(), command());
      }
      if (outcome.result == TmResult::ok) {
        co_await finish_row(*action);
        co_return;
      }
      if (outcome.result != TmResult::self_modified && !is_read_committed()) {
        throw_serialization_failure();
      }
      if (outcome.result == TmResult::updated) {
        const RowLock lock{outcome.mode, postgres::WaitPolicy::block};
        goes_on = co_await join_.lock_row(target, lock);
      }
      if (outcome.result != TmResult::updated || !goes_on) {
        co_return;
      }
    }
  }

  Task<> add_row() {
    const RowAction* action = co_await first_that_applies(plan_.when_not_matched);
    bool is_pending = action != nullptr;
    if (is_pending) {
      is_pending = co_await build_row(*action);
    }
    if (is_pending && plan_.on_conflict) {
      is_pending = co_await insert_or_resolve();
    } else if (is_pending) {
      co_await postgres::heap_insert(frame_.backend, table_, new_values());
    }
    if (is_pending) {
      co_await finish_row(*action);
    }
  }

  /// ON CONFLICT. True if the row was inserted.
  Task<bool> insert_or_resolve() {
    const postgres::Values proposed = new_values();
    while (true) {
      std::optional<postgres::Tid> conflict;
      std::size_t index = 0;
      for (std::size_t i = 0; i < plan_.arbiters.size() && !conflict; ++i) {
        index = plan_.arbiters[i];
        conflict = co_await postgres::find_conflict(frame_.backend, table_, static_cast<int>(index), proposed);
      }
      if (!conflict) {
        const std::optional<postgres::Tid> inserted =
            co_await postgres::heap_insert_speculative(frame_.backend, table_, proposed);
        if (inserted) {
          co_return true;
        }
        // It may have collided in a unique index that is no arbiter, which is an error.
        co_await check_other_keys(proposed);
        continue;
      }
      const bool is_resolved = co_await resolve_conflict(*conflict, index, proposed);
      if (is_resolved) {
        co_return false;
      }
    }
  }

  Task<> check_other_keys(const postgres::Values& proposed) {
    const std::vector<postgres::IndexDef>& indexes = plan_.table->storage.indexes;
    for (std::size_t i = 0; i < indexes.size(); ++i) {
      if (indexes[i].unique && std::ranges::count(plan_.arbiters, i) == 0) {
        const std::optional<postgres::Tid> other =
            co_await postgres::find_conflict(frame_.backend, table_, static_cast<int>(i), proposed);
        if (other) {
          throw postgres::SqlError{
              postgres::sqlstate::kUniqueViolation,
              fmt::format("duplicate key value violates unique constraint \"{}\"", indexes[i].name)};
        }
      }
    }
  }

  /// Models ExecCheckTupleVisible(): above READ COMMITTED, the row in the way must be one that the snapshot sees.
  Task<> check_visible(postgres::Tid conflict, std::size_t index, const postgres::Values& proposed) {
    postgres::KeyRange range;
    for (const int column : plan_.table->storage.indexes[index].columns) {
      range.equal.push_back(proposed[column]);
    }
    postgres::Transaction& transaction = frame_.backend.transaction();
    transaction.command_counter_increment();  // So that it sees this command's own rows.
    const postgres::Snapshot snapshot = co_await transaction.snapshot();
    postgres::Scan scan{frame_.backend, table_, snapshot, static_cast<int>(index), std::move(range)};
    const bool found = co_await scan.next();
    if (!found || scan.tid() != conflict) {
      throw_serialization_failure();
    }
  }

  /// False if the row in the way has changed, so that the insert must start again.
  Task<bool> resolve_conflict(postgres::Tid conflict, std::size_t index, const postgres::Values& proposed) {
    const RowAction& action = *plan_.on_conflict;
    if (action.kind == WriteKind::kUpdate) {
      const postgres::LockRequest request{.mode = lock_mode_for(action), .command = command()};
      const postgres::LockResult locked = co_await postgres::heap_lock_tuple(frame_.backend, table_, conflict, request);
      if (locked.result == TmResult::self_modified) {
        throw postgres::SqlError{"21000", "ON CONFLICT DO UPDATE command cannot affect row a second time"};
      }
      if (locked.result != TmResult::ok && is_read_committed()) {
        co_return false;
      }
      if (locked.result != TmResult::ok) {
        throw_serialization_failure();
      }
    }
    if (!is_read_committed() && plan_.table->indexes[index].searchable) {
      co_await check_visible(conflict, index, proposed);
    }
    if (action.kind == WriteKind::kNothing) {
      co_return true;
    }
    std::ranges::copy(postgres::fetch_values(table_, conflict), row_at(plan_.old_row).begin());
    std::ranges::copy(proposed, row_at(plan_.excluded_row).begin());
    const RowAction* applies = co_await first_that_applies(std::span{&action, 1});
    bool goes_on = applies != nullptr;
    if (goes_on) {
      goes_on = co_await build_row(action);
    }
    if (goes_on) {
      co_await postgres::heap_update(frame_.backend, table_, conflict, new_values(), command());
      co_await finish_row(action);
    }
    co_return true;
  }

  Frame& frame_;
  const Query& query_;
  const Modification& plan_;
  const std::vector<Column>& columns_;
  postgres::Table& table_;
  Output output_;
  Join join_;
  std::int64_t written_ = 0;
};

}  // namespace

Task<std::int64_t> run_modification(Frame& frame, const Query& query, Output output) {
  Writer writer{frame, query, output};
  const std::int64_t written = co_await writer.run();
  co_return written;
}

}  // namespace xactsim::workload::sql

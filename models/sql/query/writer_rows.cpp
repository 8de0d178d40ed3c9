// What surrounds the writing of one row: assignments, triggers, constraints and RETURNING.
#include <fmt/core.h>

#include <algorithm>

#include "xactsim/sql/query/writer.hpp"

namespace xactsim::pgsql {

std::vector<Datum> Writer::trigger_arguments(WriteKind kind, bool for_row) {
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

void Writer::queue(const std::vector<TriggerCall>& triggers, WriteKind kind, bool for_row) {
  Executor& executor = frame_.executor;
  for (const TriggerCall& trigger : triggers) {
    const bool deferred = trigger.deferrable && executor.block.defers_constraints.value_or(trigger.deferred);
    (deferred ? executor.block.deferred_triggers : executor.after_triggers)
        .push_back({trigger.routine, trigger_arguments(kind, for_row)});
  }
}

Task<> Writer::fire_for_statement(std::vector<TriggerCall> RowAction::*when) {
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

Task<bool> Writer::fire_before_row(const RowAction& action) {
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

Task<const RowAction*> Writer::first_that_applies(std::span<const RowAction> actions) {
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

Task<bool> Writer::build_row(const RowAction& action) {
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

void Writer::check_constraints() {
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

postgres::Values Writer::new_values() {
  const std::span<Datum> row = row_at(plan_.new_row);
  return {row.begin(), row.end()};
}

Task<> Writer::finish_row(const RowAction& action) {
  ++written_;
  queue(action.after_row, action.kind, true);
  return query_.targets.empty() ? Task<>::ready() : return_row(action);
}

Task<> Writer::return_row(const RowAction& action) {
  if (action.kind != WriteKind::kDelete) {
    std::ranges::copy(row_at(plan_.new_row), row_at(plan_.old_row).begin());
  }
  for (const Expr& target : query_.targets) {
    co_await settle(frame_, target);
  }
  std::ranges::transform(query_.targets, output_.add_row(query_.where).begin(),
                         [&](const Expr& target) { return evaluate(target, frame_); });
}

}  // namespace xactsim::pgsql

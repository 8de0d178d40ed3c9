#include "xactsim/sql/query/writer.hpp"

#include <algorithm>

namespace xactsim::pgsql {
namespace {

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

}  // namespace

using postgres::TmResult;

Task<std::int64_t> Writer::run() {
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

bool Writer::can_write_range() const {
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

Task<> Writer::change_row() {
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

Task<> Writer::add_row() {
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

Task<std::int64_t> run_modification(Frame& frame, const Query& query, Output output) {
  Writer writer{frame, query, output};
  const std::int64_t written = co_await writer.run();
  co_return written;
}

}  // namespace xactsim::pgsql

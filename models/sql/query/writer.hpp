// One running INSERT, UPDATE, DELETE or MERGE. Models executor/nodeModifyTable.c.
#pragma once

#include <span>
#include <vector>

#include "xactsim/sql/query/join.hpp"

namespace xactsim::pgsql {

class Writer {
 public:
  Writer(Frame& frame, const Query& query, Output output)
      : frame_{frame},
        query_{query},
        plan_{*query.modification},
        target_{&plan_},
        table_{&open_table(frame, *plan_.table)},
        output_{output},
        join_{frame, query} {}

  /// Returns the number of rows written.
  Task<std::int64_t> run();

 private:
  /// What became of the row that a write had in view.
  enum class Fate : std::uint8_t { kSettled, kChanged, kGone };

  [[nodiscard]] const std::vector<Column>& columns() const { return target_->table->columns; }
  std::span<Datum> row_at(Slot first) { return std::span{frame_.slots}.subspan(first, columns().size()); }
  [[nodiscard]] postgres::CommandId command() const { return frame_.snapshot->command_id(); }
  [[nodiscard]] bool is_read_committed() const {
    return frame_.backend.transaction().isolation() == postgres::Isolation::read_committed;
  }
  static postgres::TupleLockMode lock_mode_for(const RowAction& action) {
    return action.kind == WriteKind::kDelete || action.sets_key ? postgres::TupleLockMode::exclusive
                                                                : postgres::TupleLockMode::no_key_exclusive;
  }

  [[nodiscard]] bool can_write_range(const Modification& plan) const;
  Task<> change_row();
  Task<Fate> try_action(const RowAction& action);
  /// Locks the row's newest version. kSettled if that is the one in view.
  Task<Fate> lock_target(const RowAction& action, postgres::TupleLockMode mode);
  /// Throws the error that a lost race calls for, if any does.
  void check_lost_race(const RowAction& action, postgres::TmResult result, postgres::Tid tid);
  Task<> crosscheck(postgres::Tid tid);
  Task<> add_row();

  // In writer_targets.cpp.
  /// Makes a table the one that is written. With `adds_entries`, its indexes are locked until the statement ends.
  Task<> enter(const Table& table, bool adds_entries);
  Task<> open_indexes();
  /// The partition for the new row; for a table that has none, itself.
  const Table& route();
  /// Deletes the row from its partition, and inserts the new row into another.
  Task<postgres::TmResult> move_row(const RowAction& action);

  // In writer_rows.cpp.
  /// NEW, OLD and TG_OP. A row that the event does not have is all nulls.
  std::vector<Datum> trigger_arguments(WriteKind kind, bool for_row);
  void queue(const std::vector<TriggerCall>& triggers, WriteKind kind, bool for_row);
  Task<> fire_for_statement(std::vector<TriggerCall> RowAction::*when);
  /// False if one returns null. Each leaves its NEW in the new row.
  Task<bool> fire_before_row(const RowAction& action);
  Task<const RowAction*> first_that_applies(std::span<const RowAction> actions);
  /// Leaves the row to be written in the new row's slots.
  Task<> assign_row(const RowAction& action);
  /// Lets triggers change it. False if one suppresses it.
  Task<bool> complete_row(const RowAction& action);
  /// Adds its generated columns, and tests its constraints.
  Task<> check_row();
  void check_constraints();
  postgres::Values new_values();
  /// Counts a written row, queues its triggers and returns it.
  Task<> finish_row(const RowAction& action);
  Task<> check_and_return_row(const RowAction& action);
  [[nodiscard]] bool is_due(const TriggerCall& trigger, WriteKind kind);

  // In writer_conflicts.cpp.
  /// ON CONFLICT. True if the row was inserted.
  Task<bool> insert_or_resolve();
  Task<> check_other_keys(const postgres::Values& proposed);
  /// Models ExecCheckTupleVisible(): above READ COMMITTED, the row in the way must be one that the snapshot sees.
  Task<> check_visible(postgres::Tid conflict, std::size_t index, const postgres::Values& proposed);
  /// False if the row in the way has changed, so that the insert must start again.
  Task<bool> resolve_conflict(postgres::Tid conflict, std::size_t index, const postgres::Values& proposed);

  Frame& frame_;
  const Query& query_;
  const Modification& plan_;
  const Modification* target_;  ///< That of the partition or heir being written, or else `plan_`.
  postgres::Table* table_;
  Output output_;
  Join join_;
  std::int64_t written_ = 0;
  postgres::Tid new_tid_;
  std::optional<postgres::Tid> old_tid_;
  boost::container::small_vector<const Modification*, 2> opened_;
};

[[noreturn]] void throw_outside_partition(const Table& table);

}  // namespace xactsim::pgsql

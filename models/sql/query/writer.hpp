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
        columns_{plan_.table->columns},
        table_{open_table(frame, *plan_.table)},
        output_{output},
        join_{frame, query} {}

  /// Returns the number of rows written.
  Task<std::int64_t> run();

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

  [[nodiscard]] bool can_write_range() const;
  Task<> change_row();
  Task<> add_row();

  // In writer_rows.cpp.
  /// NEW, OLD and TG_OP. A row that the event does not have is all nulls.
  std::vector<Datum> trigger_arguments(WriteKind kind, bool for_row);
  void queue(const std::vector<TriggerCall>& triggers, WriteKind kind, bool for_row);
  Task<> fire_for_statement(std::vector<TriggerCall> RowAction::*when);
  /// False if one returns null. Each leaves its NEW in the new row.
  Task<bool> fire_before_row(const RowAction& action);
  Task<const RowAction*> first_that_applies(std::span<const RowAction> actions);
  /// Leaves the row to be written in the new row's slots. False if a trigger suppresses it.
  Task<bool> build_row(const RowAction& action);
  void check_constraints();
  postgres::Values new_values();
  /// Counts a written row, queues its triggers and returns it.
  Task<> finish_row(const RowAction& action);
  Task<> return_row(const RowAction& action);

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
  const std::vector<Column>& columns_;
  postgres::Table& table_;
  Output output_;
  Join join_;
  std::int64_t written_ = 0;
};

}  // namespace xactsim::pgsql

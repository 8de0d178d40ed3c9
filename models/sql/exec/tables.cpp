#include <fmt/core.h>

#include "xactsim/sql/exec/executor.hpp"

namespace xactsim::pgsql {
namespace {

using postgres::LockMode;
using postgres::LockTag;

std::string private_name_of(const Frame& frame, const Table& table) {
  return to_text(evaluate(*table.private_name, frame));
}

[[noreturn]] void throw_undefined_table(const std::string& name) {
  throw postgres::SqlError{"42P01", fmt::format("relation \"{}\" does not exist", name)};
}

PrivateTable& private_table(Frame& frame, const Table& table) {
  const std::string name = private_name_of(frame, table);
  const auto found = frame.executor.private_tables.find(name);
  if (found == frame.executor.private_tables.end()) {
    throw_undefined_table(name);
  }
  if (found->second.table != &table) {
    refuse(frame.where->file, frame.where->line,
           fmt::format("temporary table {} is created in two ways; give each a name of its own", name));
  }
  return found->second;
}

/// Lets a rollback put the session's entry for `name` back as it is now.
void remember(Executor& executor, const std::string& name) {
  const auto found = executor.private_tables.find(name);
  if (found == executor.private_tables.end()) {
    executor.block.on_rollback([&executor, name] { executor.private_tables.erase(name); });
  } else {
    executor.block.on_rollback(
        [&executor, before = *found] { executor.private_tables.insert_or_assign(before.first, before.second); });
  }
}

Task<> create_table(Frame& frame, const TableStatement& statement) {
  Executor& executor = frame.executor;
  const Table& table = *statement.tables[0].table;
  const std::string name = table.private_name ? private_name_of(frame, table) : "";
  if (executor.private_tables.contains(name) && !statement.tolerant) {
    throw postgres::SqlError{"42P07", fmt::format("relation \"{}\" already exists", name)};
  }
  if (statement.tolerant && (!table.private_name || executor.private_tables.contains(name))) {
    co_return;
  }
  const postgres::TableId relation = co_await postgres::log_create_relation(frame.backend);
  for (std::size_t i = 0; i < table.indexes.size(); ++i) {
    co_await postgres::log_create_relation(frame.backend);
  }
  if (table.private_name) {
    remember(executor, name);
    executor.private_tables[name] = {&table, postgres::make_temp_table(frame.backend, table.storage), relation,
                                     statement.on_commit_drop, statement.on_commit_delete};
  }
  if (statement.fill) {
    Rows ignored;
    const Output output{.rows = &ignored};
    co_await run_query_statement(frame, *statement.fill, Preparation::kInRoutine, output);
  }
}

Task<> empty_private_table(Executor& executor, std::string name) {
  remember(executor, name);
  PrivateTable& entry = executor.private_tables.at(name);
  entry.storage = postgres::make_temp_table(executor.backend, entry.table->storage);
  executor.backend.charge(Cost::create_table);
  co_await executor.backend.transaction().lock(LockTag::of_relation(entry.relation), LockMode::access_exclusive);
}

/// TRUNCATE gives a table a new file. Deleting every row under the same lock looks the same from outside.
Task<> delete_all_rows(postgres::Backend& backend, postgres::Table& table) {
  backend.charge(Cost::create_table);
  backend.transaction().command_counter_increment();
  const postgres::Snapshot snapshot = co_await backend.transaction().latest_snapshot();
  postgres::Scan scan{backend, table, snapshot};
  postgres::RangeWrite erase{.kind = postgres::RangeWrite::Kind::erase};
  co_await scan.write_untouched(std::move(erase));
  for (bool found = co_await scan.next(); found; found = co_await scan.next()) {
    co_await postgres::heap_delete(backend, table, scan.tid(), snapshot.command_id());
  }
}

Task<> act_on_table(Frame& frame, const TableStatement& statement, const TableUse& use) {
  using enum TableStatement::Kind;
  const Table& table = *use.table;
  postgres::Transaction& transaction = frame.backend.transaction();
  const postgres::TableId relation = table.private_name ? private_table(frame, table).relation : table.id;
  co_await transaction.lock(LockTag::of_relation(relation), use.mode,
                            statement.nowait ? postgres::WaitPolicy::error : postgres::WaitPolicy::block);
  if (statement.kind == kTruncate && table.private_name) {
    co_await empty_private_table(frame.executor, private_name_of(frame, table));
  } else if (statement.kind == kTruncate || statement.kind == kDrop) {
    co_await delete_all_rows(frame.backend, open_table(frame, table));
  } else if (statement.kind == kVacuum) {
    co_await postgres::vacuum(frame.backend, open_table(frame, table));
  }
}

}  // namespace

postgres::Table& open_table(Frame& frame, const Table& table) {
  return table.private_name ? *private_table(frame, table).storage : postgres::open_table(frame.backend, table.id);
}

Task<> drop_private_table(Executor& executor, std::string name) {
  const postgres::TableId relation = executor.private_tables.at(name).relation;
  remember(executor, name);
  executor.private_tables.erase(name);
  co_await postgres::log_drop_relation(executor.backend, relation);
}

Task<> run_commit_actions(Executor& executor) {
  std::vector<std::string> dropped;
  for (auto& [name, entry] : executor.private_tables) {
    if (entry.on_commit_drop) {
      dropped.push_back(name);
    } else if (entry.on_commit_delete && postgres::capacity_in_rows(*entry.storage) > 0) {
      co_await empty_private_table(executor, name);
    }
  }
  for (const std::string& name : dropped) {
    co_await drop_private_table(executor, name);
  }
}

Task<> run_table_statement(Frame& frame, const TableStatement& statement) {
  using enum TableStatement::Kind;
  Executor& executor = frame.executor;
  const bool in_block = executor.block.state() == TransactionBlock::State::kOpen;
  if (statement.kind == kVacuum && in_block) {
    throw postgres::SqlError{"25001", "VACUUM cannot run inside a transaction block"};
  }
  if (statement.kind != kLock || (frame.backend.in_recovery() && statement.tables[0].mode > LockMode::row_exclusive)) {
    check_writable(executor);
  }
  if (statement.kind == kCreate) {
    co_await create_table(frame, statement);
    co_return;
  }
  for (const TableUse& use : statement.tables) {
    co_await act_on_table(frame, statement, use);
  }
  for (const Expr& expr : statement.private_names) {
    const std::string name = to_text(evaluate(expr, frame));
    if (executor.private_tables.contains(name)) {
      co_await drop_private_table(executor, name);
    } else if (!statement.tolerant) {
      throw_undefined_table(name);
    }
  }
  if (statement.kind == kAlter || statement.analyzes) {
    frame.backend.charge(Cost::create_table);
    co_await frame.backend.transaction().current_xid();
  }
}

}  // namespace xactsim::pgsql

// Takes one client through one pass of a script: its variables, its commands and their errors.
#pragma once

#include <cstdint>
#include <string>

#include "xactsim/sim/error.hpp"
#include "xactsim/workload/clients/connection.hpp"
#include "xactsim/workload/pgbench/cursor.hpp"

namespace xactsim::workload {

class ClientGroup;

enum class Ending : std::uint8_t {
  kCommitted,
  kFailed,     ///< By an error of the server's. The caller rolls back.
  kAbandoned,  ///< The client must leave: its group has stopped, or \gset found no single row.
};

class ScriptRunner {
 public:
  ScriptRunner(ClientGroup& group, int client_id);

  void choose_script();
  [[nodiscard]] std::size_t script() const { return script_; }
  [[nodiscard]] sim::Random& random() { return random_; }

  /// One pass of the chosen script. As in pgbench, another attempt draws the same random numbers.
  sim::Task<Ending> attempt(Connection& connection);

  // About the last attempt that failed.
  [[nodiscard]] bool failure_is_transient() const;
  [[nodiscard]] std::string failure_cause() const;

  /// False if the client was ready already.
  bool become_ready() { return !std::exchange(ready_, true); }
  /// Makes the client ready; returns how much longer this sleep lasts, for the group's age.
  sim::Duration enter_sleep();

 private:
  /// Null if the statement is not to be sent.
  const PlannedStatement* prepare(const pgbench::Instruction& instruction);
  /// False if \gset found no single row.
  bool capture(const PlannedStatement& statement, const pgbench::SqlCommand& command);
  sim::Task<> run_meta_command(pgbench::Opcode opcode);
  sim::Task<> steer_pipeline(pgbench::Opcode opcode);
  /// Whether the script goes on after a statement's error.
  bool catches(const postgres::SqlError& error);
  Ending note_error(const postgres::SqlError& error);
  void check_script_end();
  [[nodiscard]] sim::SourceLocation where() const;
  [[noreturn]] void fail(const std::string& message) const;

  ClientGroup& group_;
  const GroupPlan& plan_;
  sim::Random random_;
  sim::Random random_at_start_;
  pgbench::Variables variables_;
  pgbench::Cursor cursor_;
  Connection* connection_ = nullptr;
  std::size_t script_ = 0;
  std::string sqlstate_;
  bool in_pipeline_ = false;
  bool round_trip_due_ = true;
  bool ready_ = false;
  sim::Instant last_end_;
  std::int64_t timeless_steps_ = 0;  ///< Since simulated time last passed.
};

}  // namespace xactsim::workload

// One pgbench client, or one thread of an application: it runs its group's scripts over and over.
#pragma once

#include <cstdint>
#include <string>

#include "xactsim/sim/error.hpp"
#include "xactsim/workload/clients/connection.hpp"
#include "xactsim/workload/pgbench/cursor.hpp"

namespace xactsim::workload {

class ClientGroup;

class Client {
 public:
  Client(ClientGroup& group, int id);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  /// Its whole life.
  sim::Task<> run();

 private:
  enum class Ending : std::uint8_t { kCommitted, kFailed, kAbandoned };

  [[nodiscard]] bool has_work() const;
  /// Waits for the think time, the schedule and a connection. False if there is no transaction to run after all.
  sim::Task<bool> await_turn();
  sim::Task<> wait_until(sim::Instant moment);
  void take_connection();
  sim::Task<> give_up_connection();

  /// One pass of the script.
  sim::Task<Ending> attempt();
  Ending note_error(const postgres::SqlError& error);
  /// Rolls back after an error, and tries again for as long as pgbench would.
  sim::Task<Ending> recover(sim::Random at_start);
  [[nodiscard]] bool may_retry(int tries) const;

  /// Null if the statement is not to be sent.
  const PlannedStatement* prepare(const pgbench::Instruction& instruction);
  /// False if \gset found no single row, which ends a pgbench client.
  bool capture(const PlannedStatement& statement, const pgbench::SqlCommand& command);
  sim::Task<> steer_pipeline(pgbench::Opcode opcode);
  sim::Task<> run_meta_command(pgbench::Opcode opcode);
  /// Makes the client ready; returns how much longer this sleep lasts.
  sim::Duration enter_sleep();
  void check_script_end();
  [[nodiscard]] sim::SourceLocation where() const;
  [[noreturn]] void fail(const std::string& message) const;

  void count(Ending ending);
  sim::Task<> keep_pace();

  ClientGroup& group_;
  const GroupPlan& plan_;
  int id_;
  sim::Random random_;
  pgbench::Variables variables_;
  pgbench::Cursor cursor_;
  Connection* connection_ = nullptr;

  std::size_t script_ = 0;
  sim::Instant due_;      ///< Where the latency counts from: before any schedule lag and wait for the pool.
  sim::Instant started_;  ///< When it had a connection.
  std::string sqlstate_;  ///< Of the last error.
  bool in_pipeline_ = false;
  bool round_trip_due_ = true;

  std::int64_t passes_ = 0;
  sim::Instant last_end_;
  std::int64_t timeless_steps_ = 0;  ///< Since simulated time last passed.
  sim::Duration ahead_of_pace_{};
  bool ready_ = false;
};

}  // namespace xactsim::workload

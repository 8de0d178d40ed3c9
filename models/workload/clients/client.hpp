// One pgbench client, or one thread of an application: when it runs a transaction, and how that is counted.
#pragma once

#include <cstdint>

#include "xactsim/workload/clients/script_runner.hpp"

namespace xactsim::workload {

class Client {
 public:
  Client(ClientGroup& group, int id);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  /// Its whole life.
  sim::Task<> run();

 private:
  [[nodiscard]] bool has_work() const;
  /// Waits for the think time, the schedule and a connection. False if there is no transaction to run after all.
  sim::Task<bool> await_turn();
  sim::Task<> wait_until(sim::Instant moment);
  void take_connection();
  sim::Task<> give_up_connection();

  /// Rolls back after an error, and tries again for as long as pgbench would.
  sim::Task<Ending> recover();
  [[nodiscard]] bool may_retry(int tries) const;

  /// In the present transaction, less its sleeps.
  [[nodiscard]] sim::Duration time_awake() const;
  void count(Ending ending);
  void log(sim::Instant start, sim::Instant end, std::string_view failure) const;
  sim::Task<> keep_pace();

  ClientGroup& group_;
  const Group& config_;
  int id_;
  ScriptRunner runner_;
  Connection* connection_ = nullptr;
  sim::Instant due_;      ///< Where the latency counts from: before any schedule lag and wait for the pool.
  sim::Instant started_;  ///< When it had a connection.
  bool began_late_ = false;
  std::int64_t passes_ = 0;
  int retries_ = 0;  ///< Of this pass.
  sim::Duration ahead_of_pace_{};
};

}  // namespace xactsim::workload

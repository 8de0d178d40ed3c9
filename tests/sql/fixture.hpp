// A server with a schema and a few sessions, for tests that send SQL and read the answers.
#pragma once

#include <fmt/core.h>

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/postgres/cluster.hpp"
#include "xactsim/sim/error.hpp"
#include "xactsim/sql/sql.hpp"
#include "xactsim/sql/value/value.hpp"
#include "xactsim/strategies/registry.hpp"

namespace xactsim::pgsql::testing {

class SqlFixture {
 public:
  explicit SqlFixture(const std::string& schema, std::map<std::string, std::int64_t> rows = {})
      : database{{.ddl = {{"schema.sql", schema}}, .rows = std::move(rows)}} {
    postgres::ClusterConfig config{.primary = {.machine = {.cores = 4, .costs = machine::Costs::uniform(100)}}};
    config.primary.machine.costs[machine::Cost::atomic] = 5;  // As on real hardware: a written row takes dozens.
    config.primary.settings.autovacuum = 0;                   // As on the servers that the transcripts come from.
    strategies::Registry::built_in().designs().front().configure(config.primary.strategy);
    cluster_.emplace(simulator_, config, database.catalog(), 1);
    for (int i = 0; i < 3; ++i) {
      backends_.push_back(&cluster_->connect(postgres::Role::primary));
      sessions_.emplace_back(database, *backends_.back());
    }
    answers.resize(sessions_.size());
  }
  SqlFixture(const SqlFixture&) = delete;
  SqlFixture& operator=(const SqlFixture&) = delete;
  ~SqlFixture() { simulator_.abandon(); }

  /// Sends a command, and lets two simulated seconds pass. The answer is "ROWS [LAST|ROW]", "0", "error SQLSTATE",
  /// or "waiting", in which case the real one comes to `answers` later.
  std::string ask(const std::string& text, std::size_t session = 0, Protocol protocol = Protocol::kSimple) {
    const Command& command = database.compile({"test.sql", text}, [&](std::string_view name) {
      const auto found = slots_.find(std::string{name});
      return found == slots_.end() ? std::nullopt : std::optional{found->second};
    });
    answers[session] = "waiting";
    simulator_.spawn(send(command, session, protocol));
    simulator_.run(simulator_.now() + sim::from_seconds(2));
    return answers[session];
  }

  void set(const std::string& name, Datum value) {
    variables_[slots_.try_emplace(name, slots_.size()).first->second] = std::move(value);
  }

  [[nodiscard]] postgres::ServerStats stats() const { return cluster_->stats(postgres::Role::primary); }

  /// All the warnings so far, a line each.
  [[nodiscard]] std::string warnings() const {
    std::string text;
    for (const std::string& warning : database.warnings()) {
      text += warning + "\n";
    }
    return text;
  }

  Database database;
  std::vector<std::string> answers;

 private:
  static std::string describe(const StatementReply& result) {
    std::string row;
    for (const Datum& value : result.last_row) {
      row += &value == result.last_row.data() ? "" : "|";
      row += value.is_null() ? "NULL" : output_text(value);
    }
    return result.rows == 0 ? "0" : fmt::format("{} [{}]", result.rows, row);
  }

  sim::Task<> send(const Command& command, std::size_t session, Protocol protocol) {
    machine::Process& process = backends_[session]->process();
    co_await process.start();
    try {
      co_await sessions_[session].execute(command, protocol, variables_);
      answers[session] = describe(sessions_[session].results().back());
    } catch (const postgres::SqlError& error) {
      answers[session] = "error " + error.sqlstate();
    }
    co_await process.leave();
  }

  sim::Simulator simulator_;
  std::optional<postgres::Cluster> cluster_;
  std::vector<postgres::Backend*> backends_;
  std::deque<Session> sessions_;
  std::map<std::string, std::size_t> slots_;
  std::vector<Datum> variables_{8};
};

inline bool mentions(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

/// The message with which a schema, or a command on it, is refused; empty if neither is.
inline std::string refusal_of(const std::string& schema, const std::string& command = "SELECT 1") {
  try {
    SqlFixture{schema}.ask(command);
  } catch (const sim::InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace xactsim::pgsql::testing

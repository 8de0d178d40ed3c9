// Notices a log that would be misread: out of order, doubled, or holding only a part of the traffic.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/app/import/logs/log_reader.hpp"
#include "xactsim/app/import/logs/statement.hpp"

namespace xactsim::app::logs {

/// What is remembered of a session's last message.
struct SessionTrail {
  double time_s = 0;
  std::size_t message = 0;
  std::size_t pattern = 0;
  bool saw_boundary = false;  ///< Before its first BEGIN or COMMIT, a session may be anywhere in a transaction.
};

class LogFaults {
 public:
  /// For each entry that runs SQL. Throws sim::InputError as soon as the order is plainly wrong.
  void note_entry(const LogEntry& entry, std::optional<double> duration_s, SessionTrail& trail);
  void note_statement(const LoggedStatement& statement, bool in_block, SessionTrail& trail);

  /// Throws sim::InputError if the log cannot be read rightly. Otherwise returns the doubts that remain.
  std::vector<std::string> judge(const LogSummary& log) const;

  std::string path;  ///< Of the file in hand.

 private:
  void judge_order() const;
  [[noreturn]] void refuse(const std::string& cause) const;

  double last_time_s_ = 0;
  double gap_s_ = 0;  ///< Since the last message of the session in hand.
  double gaps_s_ = 0;
  double shortest_s_ = 1e9;
  double longest_jump_back_s_ = 0;
  std::int64_t entries_ = 0;
  std::int64_t timed_ = 0;
  std::int64_t forwards_ = 0;
  std::int64_t backwards_ = 0;
  std::int64_t doubled_ = 0;
  std::int64_t doubled_begins_ = 0;
  std::int64_t begins_ = 0;
  std::int64_t out_of_place_ = 0;
  std::int64_t lone_commits_ = 0;
  std::int64_t statements_ = 0;
  std::int64_t writes_ = 0;
  std::int64_t prompt_sequels_ = 0;  ///< Statements that follow a different one of their session at once.
  bool is_double_ = false;
  bool has_sessions_ = false;
};

/// The SQLSTATE of an error, from its message if the log does not give it.
std::string sqlstate_of(const LogEntry& error);
/// Whether an error comes of meeting other sessions, and not of the statement's own values.
bool comes_of_contention(std::string_view sqlstate);

}  // namespace xactsim::app::logs

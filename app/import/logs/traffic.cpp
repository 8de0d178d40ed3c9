#include "xactsim/app/import/logs/traffic.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <queue>
#include <utility>

#include "xactsim/app/import/logs/log_faults.hpp"
#include "xactsim/app/import/logs/shape_store.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::app::logs {
namespace {

using Role = LoggedStatement::Role;

constexpr std::size_t kOpenTransactionItems = 600'000;
constexpr std::size_t kRememberedSessions = 20'000;
constexpr std::size_t kRememberedLifetimes = 500'000;

/// A log message, taken apart.
struct Message {
  std::optional<double> duration_s;
  std::string_view protocol;  ///< Empty if the message runs no SQL.
  std::string_view sql;
};

Message parse_message(std::string_view text) {
  Message message;
  if (const std::size_t unit = text.find(" ms"); text.starts_with("duration: ") && unit != std::string_view::npos) {
    message.duration_s = std::clamp(parse_number(text.substr(10, unit - 10)).value_or(0) / 1000, 0.0, 1e7);
    text = trimmed(text.substr(unit + 3));
  }
  const std::size_t colon = text.find(": ");
  if (text.starts_with("statement: ")) {
    message.protocol = "simple";
  } else if (text.starts_with("execute ") && !text.starts_with("execute fetch from ") &&
             colon != std::string_view::npos) {
    message.protocol = text.starts_with("execute <unnamed>") ? "extended" : "prepared";
  }
  message.sql = message.protocol.empty() ? "" : text.substr(colon + 2);
  return message;
}

/// The columns in a DETAIL such as: Key (a, b)=(1, 2) already exists.
std::vector<std::string> key_columns(std::string_view detail) {
  std::vector<std::string> columns;
  if (detail.starts_with("Key (")) {
    for (const pgsql::Token& token : pgsql::tokenize(detail.substr(5, detail.find(')') - 5))) {
      if (token.is("(")) {
        return {};
      }
      if (token.is_name()) {
        columns.push_back(token.value());
      }
    }
  }
  return columns;
}

struct OpenSavepoint {
  std::string name;
  std::vector<std::pair<std::size_t, Role>> mentions;  ///< The statements that name it.
  bool is_outer = false;                               ///< It has been named while others were open within it.
};

struct Transaction : LoggedTransaction {
  std::vector<OpenSavepoint> open_savepoints;
  double writes = 0;
  double errors = 0;
  double busy_s = 0;
  bool in_block = false;
  bool failed = false;
};

struct LoggedSession {
  Transaction open;
  double idle_since_s = 0;
  bool worked = false;
  std::int64_t first_entry = 0;
  std::int64_t last_entry = 0;
  SessionTrail trail{};
  /// A statement that was logged as it began, and so may yet fail. Until then its transaction is not recorded.
  std::optional<LoggedStatement> running{};
  std::size_t running_sql = 0;
  std::vector<std::uint32_t> unconfirmed{};  ///< The patterns of its last message, for which an error may yet come.
  bool has_ended = false;                    ///< But for that.
  double end_s = 0;
};

class TrafficBuilder {
 public:
  void begin_file(const std::string& path) { faults_.path = path; }

  void add(const LogEntry& entry) {
    ++entries_;
    now_s_ = entry.time_s.value_or(now_s_);
    traffic_.whole_seconds = traffic_.whole_seconds && now_s_ == std::floor(now_s_);
    const Message message = entry.severity == "LOG" ? parse_message(entry.message) : Message{};
    if (!message.protocol.empty()) {
      traffic_.has_times = traffic_.has_times || entry.time_s;
      traffic_.has_sessions = traffic_.has_sessions || !entry.session.empty();
      LoggedSession& session = session_named(entry.session);
      faults_.note_entry(entry, message.duration_s, session.trail);
      add_sql(session, message, entry.detail, entry.is_local);
    } else if (entry.severity == "ERROR") {
      add_error(session_named(entry.session), entry);
    } else if (entry.message.starts_with("starting PostgreSQL ")) {
      traffic_.version = entry.message.substr(20, entry.message.find_first_not_of("0123456789", 20) - 20);
    } else if (const auto found = sessions_.find(entry.session); found != sessions_.end()) {
      if (entry.severity == "FATAL" || entry.message.starts_with("disconnection: ")) {
        end_session(found->second);
        sessions_.erase(found);
      } else if (message.duration_s && entry.message.ends_with(" ms")) {
        add_duration(found->second, *message.duration_s);
      }
    }
  }

  Traffic finish(LogSummary log) {
    for (auto& [name, session] : sessions_) {
      end_session(session);
    }
    traffic_.doubts = faults_.judge(log);
    traffic_.log = std::move(log);
    traffic_.peak_sessions = peak_overlap();
    traffic_.span_s = last_s_ - first_s_.value_or(last_s_);
    traffic_.mean_think_s = thinks_ == 0 ? 0 : std::max(0.0, think_s_ / static_cast<double>(thinks_));
    return std::move(traffic_);
  }

 private:
  LoggedSession& session_named(const std::string& name) {
    if (sessions_.size() >= kRememberedSessions) {
      forget_sessions(true);
      if (sessions_.size() >= kRememberedSessions / 2) {
        forget_sessions(false);
      }
    }
    LoggedSession& session = sessions_.try_emplace(name, LoggedSession{.first_entry = entries_}).first->second;
    session.last_entry = entries_;
    return session;
  }

  void forget_sessions(bool idle_only) {
    for (auto at = sessions_.begin(); at != sessions_.end();) {
      if (idle_only && at->second.open.in_block) {
        ++at;
      } else {
        end_session(at->second);
        at = sessions_.erase(at);
      }
    }
  }

  void end_session(LoggedSession& session) {
    // A short transaction was merely cut off with the log. A long one may be what holds everything up.
    settle(session);
    confirm(session);
    if (session.open.in_block && is_long(now_s_ - session.open.start_s)) {
      started_s_ = now_s_;
      close_block(session, false);
      settle(session);
    }
    take_open(session);
    if (session.worked && lifetimes_.size() < kRememberedLifetimes) {
      lifetimes_.emplace_back(session.first_entry, session.last_entry);
    }
  }

  std::int64_t peak_overlap() {
    std::sort(lifetimes_.begin(), lifetimes_.end());
    std::priority_queue<std::int64_t, std::vector<std::int64_t>, std::greater<>> ends;
    std::size_t peak = 0;
    for (const auto& [first, last] : lifetimes_) {
      while (!ends.empty() && ends.top() < first) {
        ends.pop();
      }
      ends.push(last);
      peak = std::max(peak, ends.size());
    }
    return static_cast<std::int64_t>(peak);
  }

  /// A client's times may be in the log's zone or in UTC, but the commonest time for it to send is the present.
  void take_zone_off(Cell& value) {
    if (value.kind == Cell::Kind::kTimestamp && value.hash != kClockHash) {
      const double shift_s = value.number - std::remainder(value.number, 900);
      if (std::abs(shift_s) <= 14 * 3600 && std::abs(value.number - shift_s) < 60) {
        ++zone_votes_[shift_s];
      }
      value.number -= std::ranges::max_element(zone_votes_, {}, [](const auto& votes) { return votes.second; })->first;
    }
  }

  /// Whole seconds may make an instant look like one.
  bool is_long(double open_s) const { return open_s > kLongTransactionSeconds + (traffic_.whole_seconds ? 1.5 : 0); }

  void add_sql(LoggedSession& session, const Message& message, std::string_view detail, bool is_local) {
    settle(session);
    confirm(session);
    started_s_ = now_s_ - message.duration_s.value_or(0);
    first_s_ = first_s_.value_or(started_s_);
    last_s_ = now_s_;
    traffic_.has_durations = traffic_.has_durations || message.duration_s;
    const std::optional<double> time_s = traffic_.has_times ? std::optional{now_s_} : std::nullopt;
    std::vector<LoggedStatement> statements = split_statements(message.sql, parse_parameters(detail, time_s), time_s);
    if (statements.size() == 1 && statements[0].role == Role::kExecute && detail.starts_with("prepare: ")) {
      statements = split_statements(detail.substr(9), statements[0].values, time_s, true);
    }
    // The statements of one message share a transaction, unless they say otherwise.
    const bool implicit_block = !session.open.in_block && statements.size() > 1 && statements[0].role == Role::kWork &&
                                std::ranges::all_of(statements, [](const LoggedStatement& statement) {
                                  return statement.role == Role::kWork || statement.role == Role::kLeftOut;
                                });
    if (implicit_block) {
      statements.insert(statements.begin(), {Role::kBegin, "BEGIN"});
      statements.push_back({Role::kCommit});
    }
    for (LoggedStatement& statement : statements) {
      settle(session);
      if (is_local) {
        std::ranges::for_each(statement.values, [this](Cell& value) { take_zone_off(value); });
      }
      faults_.note_statement(statement, session.open.in_block, session.trail);
      if (add_statement(session, statement) && !message.duration_s) {
        session.running = std::move(statement);
      }
      session.idle_since_s = started_s_;
    }
    session.running_sql = message.duration_s ? 0 : std::hash<std::string_view>{}(trimmed(message.sql));
    session.idle_since_s = now_s_;
    if (message.duration_s) {
      add_duration(session, *message.duration_s);
    }
    ++traffic_.statements_by_protocol[std::string{message.protocol}];
  }

  void confirm(LoggedSession& session) {
    for (const std::uint32_t pattern : session.unconfirmed) {
      traffic_.patterns[pattern].has_succeeded = true;
    }
    session.unconfirmed.clear();
  }

  void add_duration(LoggedSession& session, double duration_s) {
    confirm(session);
    traffic_.has_durations = true;
    session.idle_since_s = session.end_s = now_s_;
    session.open.busy_s += duration_s;
    if (!session.open.duration_s.empty() && !session.open.past_limits) {
      session.open.duration_s.back() += duration_s;
    }
  }

  /// A statement that fails has no duration, so only log_statement has logged it before its error.
  void add_error(LoggedSession& session, const LogEntry& entry) {
    const std::string sqlstate = sqlstate_of(entry);
    const bool was_logged =
        session.running_sql != 0 &&
        (entry.statement.empty() || session.running_sql == std::hash<std::string_view>{}(trimmed(entry.statement)));
    if (!was_logged && !entry.statement.empty()) {
      add_sql(session, {.protocol = "failed", .sql = entry.statement}, "", entry.is_local);
      traffic_.statements_by_protocol.erase("failed");
    }
    session.unconfirmed.clear();
    Transaction& open = session.open;
    if (session.running && !open.failed) {
      ++open.errors;
      traffic_.sqlstates.insert(sqlstate);
      const bool is_work = session.running->role == Role::kWork;
      if (is_work || session.running->role == Role::kCommit) {
        replace_last(open, is_work ? store_.pattern_of(*session.running, sqlstate)
                                   : store_.pattern_of({Role::kRollback, "ROLLBACK"}));
      }
      if (is_work && !open.past_limits) {
        traffic_.patterns[open.patterns.back()].error_columns = key_columns(entry.detail);
      }
    }
    open.failed = open.in_block;
    settle(session);
  }

  static void replace_last(Transaction& open, std::optional<std::uint32_t> pattern) {
    open.past_limits = open.past_limits || !pattern;
    if (!open.past_limits && pattern) {
      open.patterns.back() = *pattern;
    }
  }

  /// Returns whether the statement is now the last of the session's transaction.
  bool add_statement(LoggedSession& session, const LoggedStatement& statement) {
    Transaction& open = session.open;
    ++traffic_.statements;
    if (const auto number = statement.role == Role::kFunction ? store_.pattern_of(statement) : std::nullopt) {
      session.unconfirmed.push_back(*number);
    }
    if (statement.role == Role::kLeftOut || statement.role == Role::kExecute) {
      ++traffic_.statements_left_out;
      traffic_.writes_left_out += statement.writes || statement.role == Role::kExecute ? 1 : 0;
      return false;
    }
    if ((statement.role == Role::kBegin && !open.in_block) || (statement.role == Role::kWork && !open.failed)) {
      open.in_block = open.in_block || statement.role == Role::kBegin;
      append(session, statement);
      session.has_ended = !open.in_block;
      return true;
    }
    if (open.in_block && (statement.role == Role::kCommit || statement.role == Role::kRollback)) {
      const std::string begin = open.patterns.empty() ? "BEGIN" : traffic_.patterns[open.patterns.front()].text;
      close_block(session, statement.role == Role::kCommit && !open.failed);
      if (statement.chains) {
        settle(session);
        add_statement(session, {Role::kBegin, begin.find(kSlot) == std::string::npos ? begin : "BEGIN"});
      }
      return !statement.chains;
    }
    if (open.in_block && !statement.savepoint.empty() && (!open.failed || statement.role == Role::kRollbackTo)) {
      add_savepoint_command(session, statement);
    }
    return false;
  }

  static LoggedStatement savepoint_command(Role role, const std::string& name) {
    const std::string verb = role == Role::kSavepoint ? "" : role == Role::kRelease ? "RELEASE " : "ROLLBACK TO ";
    return {role, verb + "SAVEPOINT " + name, {}, name};
  }

  /// Drivers number their savepoints afresh in each transaction. Here all have one name, which reaches the innermost,
  /// unless a statement reaches past others.
  void add_savepoint_command(LoggedSession& session, const LoggedStatement& statement) {
    Transaction& open = session.open;
    std::vector<OpenSavepoint>& stack = open.open_savepoints;
    const std::string given = statement.savepoint.substr(0, 63);
    open.savepoints += statement.role == Role::kSavepoint ? 1 : 0;
    open.failed = false;
    if (open.past_limits) {
      return;
    }
    if (statement.role == Role::kSavepoint) {
      stack.push_back({given});
    }
    const auto found = std::ranges::find(stack.rbegin(), stack.rend(), given, &OpenSavepoint::name);
    if (found == stack.rend()) {
      return;
    }
    const auto depth = static_cast<std::size_t>(stack.rend() - found);
    const bool is_drivers = lower_case(given) == lower_case(kAutosave);
    found->is_outer = !is_drivers && (found->is_outer || depth < stack.size());
    const std::string name = is_drivers ? kAutosave : found->is_outer ? "s" + std::to_string(depth) : "s";
    for (const auto& [at, role] : found->is_outer ? std::exchange(found->mentions, {}) : decltype(found->mentions){}) {
      open.patterns[at] = store_.pattern_of(savepoint_command(role, name)).value_or(open.patterns[at]);
    }
    found->mentions.emplace_back(open.patterns.size(), statement.role);
    append(session, savepoint_command(statement.role, name));
    stack.resize(statement.role == Role::kRelease ? depth - 1 : depth);
  }

  void close_block(LoggedSession& session, bool commits) {
    append(session, commits ? LoggedStatement{Role::kCommit, "COMMIT"} : LoggedStatement{Role::kRollback, "ROLLBACK"});
    session.open.in_block = false;
    session.has_ended = true;
  }

  void append(LoggedSession& session, const LoggedStatement& statement) {
    Transaction& open = session.open;
    if (open.patterns.empty() && !open.past_limits) {
      open.start_s = started_s_;
      think_s_ += session.worked ? started_s_ - session.idle_since_s : 0;
      thinks_ += session.worked ? 1 : 0;
    }
    session.end_s = now_s_;
    open.writes += statement.writes ? 1 : 0;
    const std::optional<std::uint32_t> index = store_.pattern_of(statement);
    open.past_limits = open.past_limits || !index || open_items_ > kOpenTransactionItems;
    if (open.past_limits || !index) {
      return;
    }
    open.pause_before_s.push_back(open.patterns.empty() ? 0 : started_s_ - session.idle_since_s);
    open.duration_s.push_back(0);
    open.patterns.push_back(*index);
    session.unconfirmed.push_back(*index);
    open.values.insert(open.values.end(), statement.values.begin(), statement.values.end());
    open_items_ += 1 + statement.values.size();
  }

  Transaction take_open(LoggedSession& session) {
    open_items_ -= session.open.patterns.size() + session.open.values.size();
    return std::exchange(session.open, {});
  }

  /// The session's last statement can no longer fail, so its transaction is recorded if it has ended.
  void settle(LoggedSession& session) {
    session.running.reset();
    session.running_sql = 0;
    if (!std::exchange(session.has_ended, false)) {
      return;
    }
    const Transaction done = take_open(session);
    // Such as what a pool sends to test a connection, or a chain's last link.
    if (done.patterns.size() == 2 && !done.past_limits && traffic_.patterns[done.patterns[0]].role == Role::kBegin) {
      return;
    }
    session.worked = true;
    traffic_.writes.add(done.writes);
    traffic_.errors.add(done.errors);
    const double open_s = session.end_s - done.start_s;
    const bool lasts = is_long(open_s) || done.busy_s > kLongTransactionSeconds;
    store_.add(done, session.end_s, traffic_.whole_seconds && !is_long(open_s) ? done.busy_s : open_s, lasts);
  }

  Traffic traffic_;
  ShapeStore store_{traffic_};
  LogFaults faults_;
  std::map<std::string, LoggedSession> sessions_;
  std::vector<std::pair<std::int64_t, std::int64_t>> lifetimes_;  ///< Of sessions, in entries of the log.
  std::int64_t entries_ = 0;
  std::map<double, int> zone_votes_{{0, 0}};
  double now_s_ = 0;
  double started_s_ = 0;  ///< When the statement in hand began.
  std::optional<double> first_s_;
  double last_s_ = 0;
  double think_s_ = 0;
  std::int64_t thinks_ = 0;
  std::size_t open_items_ = 0;
};

/// A shell lists rotated logs newest first. Pipes can be read only once, and so keep their order.
std::vector<std::string> oldest_first(std::vector<std::string> paths) {
  std::error_code unreadable;
  if (paths.size() < 2 || !std::ranges::all_of(paths, [&](const auto& path) {
        return std::filesystem::is_regular_file(path, unreadable);
      })) {
    return paths;
  }
  struct Found {};
  std::map<std::string, double> starts;
  for (const std::string& path : paths) {
    try {
      read_log(path, [&](const LogEntry& entry) {
        starts[path] = entry.time_s.value_or(0);
        throw Found{};
      });
    } catch (const Found&) {
      continue;
    }
  }
  std::ranges::stable_sort(paths, {}, [&](const std::string& path) { return starts[path]; });
  return paths;
}

}  // namespace

std::string with_parameters(const Pattern& pattern) {
  std::vector<std::string> parameters;
  while (parameters.size() < pattern.slots.size()) {
    parameters.push_back('$' + std::to_string(parameters.size() + 1));
  }
  return with_slots_filled(pattern.text, parameters);
}

Traffic read_traffic(const std::vector<std::string>& paths) {
  TrafficBuilder builder;
  LogSummary all;
  for (const std::string& path : oldest_first(paths)) {
    builder.begin_file(path);
    const LogSummary one = read_log(path, [&](const LogEntry& entry) { builder.add(entry); });
    all.format = one.format.empty() ? all.format : one.format;
    all.unreadable_lines += one.unreadable_lines;
    all.cut_statements += one.cut_statements;
  }
  return builder.finish(all);
}

}  // namespace xactsim::app::logs

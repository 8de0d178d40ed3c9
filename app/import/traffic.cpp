#include "xactsim/app/import/traffic.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <unordered_map>
#include <utility>

#include "xactsim/app/text/words.hpp"

namespace xactsim::app::logs {
namespace {

// Together these keep an import under 200 MB, whatever the log holds.
constexpr std::size_t kSampledValues = 3'000'000;
constexpr std::size_t kPatternBytes = std::size_t{24} << 20U;
constexpr std::size_t kShapeBytes = std::size_t{24} << 20U;
constexpr std::size_t kOpenTransactionItems = 1'000'000;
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

struct Transaction {
  std::vector<std::uint32_t> patterns;
  std::vector<double> pause_before_s;
  std::vector<std::uint64_t> values;
  std::vector<std::string> open_savepoints;
  std::int64_t savepoints = 0;
  double start_s = 0;
  bool in_block = false;
  bool failed = false;
  bool past_limits = false;
};

struct LoggedSession {
  Transaction open;
  double idle_since_s = 0;
  bool worked = false;
  std::int64_t first_entry = 0;
  std::int64_t last_entry = 0;
};

/// Splits each set of slots that have always agreed wherever these values disagree.
void refine_equalities(std::vector<std::uint32_t>& same_as, const std::vector<std::uint64_t>& values) {
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> split_off;
  for (std::uint32_t slot = 0; slot < same_as.size(); ++slot) {
    if (values[slot] != values[same_as[slot]]) {
      same_as[slot] = split_off.try_emplace({same_as[slot], values[slot]}, slot).first->second;
    }
  }
}

class TrafficBuilder {
 public:
  void add(const LogEntry& entry) {
    ++entries_;
    now_s_ = entry.time_s.value_or(now_s_);
    const Message message = entry.severity == "LOG" ? parse_message(entry.message) : Message{};
    if (!message.protocol.empty()) {
      traffic_.has_times = traffic_.has_times || entry.time_s;
      traffic_.has_sessions = traffic_.has_sessions || !entry.session.empty();
      add_sql(session_named(entry.session), message, entry.detail);
    } else if (const auto found = sessions_.find(entry.session); found != sessions_.end()) {
      if (entry.severity == "ERROR") {
        found->second.open.failed = found->second.open.in_block;
      } else if (entry.severity == "FATAL" || entry.message.starts_with("disconnection: ")) {
        end_session(found->second);
        sessions_.erase(found);
      } else if (message.duration_s && entry.message.ends_with(" ms")) {
        traffic_.has_durations = true;
        found->second.idle_since_s = now_s_;
      }
    }
  }

  Traffic finish(LogSummary log) {
    for (auto& [name, session] : sessions_) {
      end_session(session);
    }
    traffic_.log = std::move(log);
    traffic_.peak_sessions = peak_overlap();
    traffic_.span_s = now_s_ - first_s_.value_or(now_s_);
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
    if (session.open.in_block && now_s_ - session.open.start_s >= kLongTransactionSeconds) {
      started_s_ = now_s_;
      close_block(session, "ROLLBACK");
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

  void add_sql(LoggedSession& session, const Message& message, std::string_view detail) {
    started_s_ = now_s_ - message.duration_s.value_or(0);
    first_s_ = first_s_.value_or(started_s_);
    traffic_.has_durations = traffic_.has_durations || message.duration_s;
    traffic_.only_slow_statements = traffic_.only_slow_statements && message.duration_s > 0.001;
    std::vector<LoggedStatement> statements = split_statements(message.sql, parse_parameters(detail));
    if (statements.size() == 1 && statements[0].role == LoggedStatement::Role::kExecute &&
        detail.starts_with("prepare: ")) {
      statements = split_statements(detail.substr(9), statements[0].values, true);
    }
    // The statements of one message share a transaction, unless they say otherwise.
    const bool implicit_block = !session.open.in_block && statements.size() > 1 &&
                                std::all_of(statements.begin(), statements.end(), [](const LoggedStatement& statement) {
                                  return statement.role == LoggedStatement::Role::kWork;
                                });
    if (implicit_block) {
      statements.insert(statements.begin(), {LoggedStatement::Role::kBegin, "BEGIN"});
      statements.push_back({LoggedStatement::Role::kCommit});
    }
    for (const LoggedStatement& statement : statements) {
      add_statement(session, statement);
      session.idle_since_s = started_s_;
    }
    session.idle_since_s = now_s_;
    ++traffic_.statements_by_protocol[std::string{message.protocol}];
  }

  void add_statement(LoggedSession& session, const LoggedStatement& statement) {
    using enum LoggedStatement::Role;
    Transaction& open = session.open;
    if (statement.role == kLeftOut || statement.role == kExecute) {
      ++traffic_.statements_left_out;
    } else if (statement.role == kBegin && !open.in_block) {
      open.in_block = true;
      append(session, statement);
    } else if (statement.role == kWork && !open.failed) {
      append(session, statement);
      if (!open.in_block) {
        record(session);
      }
    } else if (open.in_block && (statement.role == kCommit || statement.role == kRollback)) {
      close_block(session, statement.role == kCommit && !open.failed ? "COMMIT" : "ROLLBACK");
    } else if (open.in_block && !statement.savepoint.empty() && (!open.failed || statement.role == kRollbackTo)) {
      add_savepoint_command(session, statement);
    }
  }

  /// Savepoints are renamed after their depth, because drivers number them afresh in each transaction.
  void add_savepoint_command(LoggedSession& session, const LoggedStatement& statement) {
    using enum LoggedStatement::Role;
    std::vector<std::string>& stack = session.open.open_savepoints;
    if (statement.role == kSavepoint && !session.open.past_limits) {
      stack.push_back(statement.savepoint.substr(0, 63));
      ++session.open.savepoints;
    }
    const auto depth = stack.rend() - std::find(stack.rbegin(), stack.rend(), statement.savepoint.substr(0, 63));
    if (depth == 0) {
      return;
    }
    const std::string verb = statement.role == kSavepoint ? ""
                             : statement.role == kRelease ? "RELEASE "
                                                          : "ROLLBACK TO ";
    append(session, {statement.role, verb + "SAVEPOINT s" + std::to_string(depth)});
    stack.resize(statement.role == kRelease ? depth - 1 : depth);
    session.open.failed = false;
  }

  void close_block(LoggedSession& session, const char* command) {
    append(session, {LoggedStatement::Role::kCommit, command});
    record(session);
  }

  void append(LoggedSession& session, const LoggedStatement& statement) {
    Transaction& open = session.open;
    if (open.patterns.empty()) {
      open.start_s = started_s_;
      think_s_ += session.worked ? started_s_ - session.idle_since_s : 0;
      thinks_ += session.worked ? 1 : 0;
    }
    const std::optional<std::uint32_t> index = pattern_of(statement);
    open.past_limits = open.past_limits || !index || open_items_ > kOpenTransactionItems;
    if (open.past_limits) {
      return;
    }
    open.pause_before_s.push_back(open.patterns.empty() ? 0 : started_s_ - session.idle_since_s);
    open.patterns.push_back(*index);
    for (std::size_t slot = 0; slot < statement.values.size(); ++slot) {
      traffic_.patterns[*index].slots[slot].add(statement.values[slot], sample_room_);
      open.values.push_back(statement.values[slot].hash);
    }
    open_items_ += 1 + statement.values.size();
  }

  std::optional<std::uint32_t> pattern_of(const LoggedStatement& statement) {
    if (const auto found = pattern_index_.find(statement.text); found != pattern_index_.end()) {
      return found->second;
    }
    if (pattern_bytes_ > kPatternBytes) {
      return std::nullopt;
    }
    pattern_bytes_ += 200 + 2 * statement.text.size() + statement.values.size() * sizeof(ValueSample);
    traffic_.patterns.push_back({statement.text, std::vector<ValueSample>(statement.values.size())});
    return pattern_index_[statement.text] = traffic_.patterns.size() - 1;
  }

  Transaction take_open(LoggedSession& session) {
    open_items_ -= session.open.patterns.size() + session.open.values.size();
    return std::exchange(session.open, {});
  }

  void record(LoggedSession& session) {
    const Transaction done = take_open(session);
    session.worked = true;
    Shape* shape = done.past_limits ? nullptr : shape_of(done, now_s_ - done.start_s > kLongTransactionSeconds);
    if (shape == nullptr) {
      ++traffic_.transactions_past_limits;
      return;
    }
    refine_equalities(shape->same_as, done.values);
    std::transform(done.pause_before_s.begin(), done.pause_before_s.end(), shape->pause_before_s.begin(),
                   shape->pause_before_s.begin(), std::plus{});
    ++shape->count;
    shape->open_s += now_s_ - done.start_s;
    shape->last_end_s = now_s_;
  }

  Shape* shape_of(const Transaction& done, bool is_long) {
    auto key = std::pair{is_long, done.patterns};
    if (const auto found = shape_index_.find(key); found != shape_index_.end()) {
      return &traffic_.shapes[found->second];
    }
    if (shape_bytes_ > kShapeBytes) {
      return nullptr;
    }
    shape_bytes_ += 400 + 16 * done.patterns.size() + 4 * done.values.size();
    shape_index_.emplace(std::move(key), traffic_.shapes.size());
    return &traffic_.shapes.emplace_back(Shape{.patterns = done.patterns,
                                               .same_as = std::vector<std::uint32_t>(done.values.size()),
                                               .pause_before_s = std::vector<double>(done.patterns.size()),
                                               .savepoints = done.savepoints,
                                               .is_long = is_long,
                                               .first_start_s = done.start_s});
  }

  Traffic traffic_;
  std::map<std::string, LoggedSession> sessions_;
  std::unordered_map<std::string, std::uint32_t> pattern_index_;
  std::map<std::pair<bool, std::vector<std::uint32_t>>, std::size_t> shape_index_;
  std::vector<std::pair<std::int64_t, std::int64_t>> lifetimes_;  ///< Of sessions, in entries of the log.
  std::int64_t entries_ = 0;
  double now_s_ = 0;
  double started_s_ = 0;  ///< When the statement in hand began.
  std::optional<double> first_s_;
  double think_s_ = 0;
  std::int64_t thinks_ = 0;
  std::size_t sample_room_ = kSampledValues;
  std::size_t pattern_bytes_ = 0;
  std::size_t shape_bytes_ = 0;
  std::size_t open_items_ = 0;
};

}  // namespace

Traffic read_traffic(const std::vector<std::string>& paths) {
  TrafficBuilder builder;
  LogSummary all;
  for (const std::string& path : paths) {
    const LogSummary one = read_log(path, [&](const LogEntry& entry) { builder.add(entry); });
    all.format = one.format.empty() ? all.format : one.format;
    all.unreadable_lines += one.unreadable_lines;
  }
  return builder.finish(all);
}

}  // namespace xactsim::app::logs

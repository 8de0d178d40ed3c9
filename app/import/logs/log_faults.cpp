#include "xactsim/app/import/logs/log_faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "xactsim/sim/error.hpp"
#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::app::logs {
namespace {

constexpr std::int64_t kEnoughToJudge = 20;
constexpr double kPromptSeconds = 0.003;
constexpr double kLeastThresholdSeconds = 0.0001;
constexpr const char* kLogEverything = "log every statement, with log_min_duration_statement = 0";

}  // namespace

void LogFaults::refuse(const std::string& cause) const { throw sim::InputError{{path, 0}, cause}; }

void LogFaults::note_entry(const LogEntry& entry, std::optional<double> duration_s, SessionTrail& trail) {
  const double time_s = entry.time_s.value_or(last_time_s_);
  const std::size_t message = std::hash<std::string>{}(entry.message) + std::hash<std::string>{}(entry.detail);
  forwards_ += entries_ > 0 && time_s > last_time_s_ ? 1 : 0;
  backwards_ += time_s < last_time_s_ ? 1 : 0;
  gap_s_ = trail.message == 0 ? 0 : time_s - trail.time_s;
  gaps_s_ += gap_s_;
  // Sessions write their lines a little out of turn, but each one's own are in order.
  longest_jump_back_s_ = std::max({longest_jump_back_s_, -gap_s_, last_time_s_ - time_s - 5});
  is_double_ = gap_s_ == 0 && message == trail.message;
  doubled_ += is_double_ && duration_s ? 1 : 0;
  timed_ += duration_s ? 1 : 0;
  shortest_s_ = std::min(shortest_s_, duration_s.value_or(0));
  has_sessions_ = has_sessions_ || !entry.session.empty();
  last_time_s_ = trail.time_s = time_s;
  trail.message = message;
  if (++entries_ % 10'000 == 0) {
    judge_order();
  }
}

void LogFaults::note_statement(const LoggedStatement& statement, bool in_block, SessionTrail& trail) {
  using enum LoggedStatement::Role;
  if (statement.role == kLeftOut) {
    return;
  }
  const bool begins = statement.role == kBegin;
  ++statements_;
  writes_ += statement.writes ? 1 : 0;
  begins_ += begins ? 1 : 0;
  doubled_begins_ += begins && is_double_ ? 1 : 0;
  out_of_place_ += trail.saw_boundary && (in_block ? begins : !statement.savepoint.empty()) ? 1 : 0;
  lone_commits_ += trail.saw_boundary && !in_block && statement.role == kCommit ? 1 : 0;
  trail.saw_boundary = trail.saw_boundary || begins || statement.role == kCommit || statement.role == kRollback;
  const std::size_t pattern = std::hash<std::string>{}(statement.text);
  prompt_sequels_ += trail.pattern != 0 && trail.pattern != pattern && gap_s_ < kPromptSeconds ? 1 : 0;
  trail.pattern = pattern;
}

void LogFaults::judge_order() const {
  if (backwards_ > 2 * forwards_ + 1) {
    refuse("the log is in reverse order, newest first; export it oldest first");
  }
  if (longest_jump_back_s_ > 0.05) {
    refuse(fmt::format(
        "the log's time goes back by {:.1f} s, so it holds the same traffic twice, or its parts are out of order; give "
        "each stretch of time once, oldest first, in one format, and with %m in log_line_prefix",
        longest_jump_back_s_));
  }
}

std::vector<std::string> LogFaults::judge(const LogSummary& log) const {
  judge_order();
  if (entries_ >= kEnoughToJudge && (20 * doubled_begins_ > 9 * begins_ ||
                                     (begins_ == 0 && 20 * doubled_ > 9 * entries_ && 20 * doubled_ < 11 * entries_))) {
    refuse("every entry is in the log twice, as when two destinations feed one file; keep one copy of each");
  }
  if (log.cut_statements > 0 && 100 * log.cut_statements > entries_) {
    refuse(
        fmt::format("{} lines seem to continue a statement, but behind a prefix that is not understood; remove what "
                    "was put before each line, or use the server's own file",
                    log.cut_statements));
  }
  if (out_of_place_ >= 3 && 20 * out_of_place_ > begins_) {
    refuse(has_sessions_ ? fmt::format("{} BEGINs and savepoints are out of place, so only a part of the statements is "
                                       "logged, as with log_statement_sample_rate or a least duration; {}",
                                       out_of_place_, kLogEverything)
                         : "the transactions of several sessions are mixed, and no line names its session; put %p in "
                           "log_line_prefix");
  }
  // A BEGIN takes next to no time, and a COMMIT waits for the disk.
  if (lone_commits_ >= 3 && lone_commits_ > begins_ && shortest_s_ >= kLeastThresholdSeconds) {
    refuse(fmt::format("{} COMMITs have no BEGIN, so only a part of the statements is logged, the slower ones; {}",
                       lone_commits_, kLogEverything));
  }
  std::vector<std::string> doubts;
  if (statements_ >= kEnoughToJudge && writes_ == statements_ && timed_ == 0) {
    const std::string cause = fmt::format(
        "the log holds writes only, with no read, BEGIN or COMMIT, as under log_statement = mod; {}", kLogEverything);
    // Writes that come in bursts belong to transactions whose bounds are missing.
    if (4 * prompt_sequels_ > statements_ && gaps_s_ > 3 * kPromptSeconds * static_cast<double>(entries_)) {
      refuse(cause);
    }
    doubts.push_back(cause);
  }
  if (entries_ > 0 && shortest_s_ >= 0.001) {
    doubts.push_back(fmt::format("no logged statement took under {:.3g} ms, so only slow ones seem to be logged; {}",
                                 1000 * shortest_s_, kLogEverything));
  }
  return doubts;
}

std::string sqlstate_of(const LogEntry& error) {
  static constexpr auto kMessages = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"violates unique constraint", "23505"},
      {"violates foreign key constraint", "23503"},
      {"violates not-null constraint", "23502"},
      {"violates check constraint", "23514"},
      {"violates exclusion constraint", "23P01"},
      {"deadlock detected", "40P01"},
      {"could not serialize access", "40001"},
      {"conflict with recovery", "40001"},
      {"could not obtain lock", "55P03"},
      {"due to lock timeout", "55P03"},
      {"canceling statement", "57014"},
      {"current transaction is aborted", "25P02"},
      {"division by zero", "22012"},
      {"invalid input", "22P02"},
      {"value too long", "22001"},
      {"out of range", "22003"},
      {"syntax error", "42601"},
      {"permission denied", "42501"},
  });
  if (error.sqlstate.size() == 5 && std::ranges::all_of(error.sqlstate, pgsql::is_name_part)) {
    return error.sqlstate;
  }
  const auto* known = std::ranges::find_if(
      kMessages, [&](const auto& entry) { return error.message.find(entry.first) != std::string::npos; });
  return std::string{known == kMessages.end() ? "P0001" : known->second};
}

bool comes_of_contention(std::string_view sqlstate) { return pgsql::is_listed(sqlstate, "40001 40P01 55P03 57014"); }

}  // namespace xactsim::app::logs

// Reads copies of pg_stat_statements.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/import/counters/stats_source.hpp"
#include "xactsim/app/import/counters/view_rows.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/sql/parse/transaction_control.hpp"

namespace xactsim::app::counters {
namespace {

struct StatementTotals {
  std::string id;
  std::string name;
  std::string words;  ///< Its text in lower case.
  bool is_top_level = true;
  double calls = 0;
  double time_s = 0;
  double rows = 0;
  std::optional<double> hits;
  double reads = 0;

  bool starts(std::string_view word) const { return lower_case(name).starts_with(word); }
  bool says(std::string_view phrase) const { return words.find(phrase) != std::string::npos; }
};

struct StatementsCopy {
  std::optional<double> time_s;
  std::map<std::string, StatementTotals> statements;
};

void read_statement_row(const ViewRows& rows, StatementsCopy& copy) {
  const std::string_view query = rows.text({"query"});
  const std::string_view id = rows.text({"queryid", "query_id"});
  const bool is_top_level = !lower_case(rows.text({"toplevel"})).starts_with('f');
  StatementTotals& totals = copy.statements[fmt::format("{} {}", is_top_level, id.empty() ? query : id)];
  totals.id = id;
  totals.name = statement_name(query);
  totals.words = lower_case(query);
  totals.is_top_level = is_top_level;
  const double calls = rows.number({"calls"}).value_or(0);
  const double mean_ms = rows.number({"mean_exec_time", "mean_time"}).value_or(0);
  totals.calls += calls;
  totals.time_s += rows.number({"total_exec_time", "total_time"}).value_or(calls * mean_ms) / 1000;
  totals.rows += rows.number({"rows"}).value_or(calls);
  totals.reads += rows.number({"shared_blks_read"}).value_or(0);
  if (const std::optional<double> hits = rows.number({"shared_blks_hit"})) {
    totals.hits = totals.hits.value_or(0) + *hits;
  }
}

std::vector<StatementsCopy> read_statement_copies(const std::vector<StatsFile>& files) {
  std::vector<StatementsCopy> copies;
  for (const StatsFile& file : files) {
    ViewRows rows{file, {{"query"}, {"calls"}}};
    std::map<double, StatementsCopy> by_second;
    rows.for_each([&] {
      // A small number under "time" is a statement's duration.
      const std::optional<double> time_s = rows.time(kTimeColumn) > 1e9 ? rows.time(kTimeColumn) : std::nullopt;
      const auto near = by_second.lower_bound(time_s.value_or(0) - 0.5);
      const bool is_known = near != by_second.end() && near->first <= time_s.value_or(0) + 0.5;
      StatementsCopy& copy = is_known ? near->second : by_second[time_s.value_or(0)];
      copy.time_s = time_s;
      read_statement_row(rows, copy);
    });
    if (by_second.empty()) {
      throw sim::InputError{{file.path, 0}, "there are no statements below the header"};
    }
    for (auto& [time_s, copy] : by_second) {
      copies.push_back(std::move(copy));
    }
  }
  return copies;
}

/// What happened between the first copy and the last. An entry that shrank was evicted, and began again.
std::vector<StatementTotals> growth_over(const std::vector<StatementsCopy>& copies, const std::string& path) {
  std::vector<StatementTotals> grown;
  double shrunk_calls = 0;
  double grown_calls = 0;
  for (const auto& [key, last] : copies.back().statements) {
    StatementTotals& totals = grown.emplace_back(last);
    const auto found = copies.front().statements.find(key);
    if (copies.size() == 1 || found == copies.front().statements.end()) {
      continue;
    }
    const StatementTotals& first = found->second;
    (first.calls > last.calls ? shrunk_calls : grown_calls) += std::abs(last.calls - first.calls);
    if (first.calls <= last.calls) {
      totals.calls -= first.calls;
      totals.time_s = std::max(totals.time_s - first.time_s, 0.0);
      totals.rows -= first.rows;
      totals.reads -= first.reads;
      totals.hits = totals.hits ? std::optional{*totals.hits - first.hits.value_or(0)} : std::nullopt;
    }
  }
  if (shrunk_calls > grown_calls) {
    throw sim::InputError{{path, 0},
                          "this has fewer calls than the first copy; give the copies oldest first, or after a reset "
                          "only the last"};
  }
  return grown;
}

void name_statements(const StatementsCopy& copy, SampledServer& server) {
  const Json by_id = server.signs["statements"];
  for (const auto& [state, statement] : by_id.members()) {
    for (const auto& [key, totals] : copy.statements) {
      if (statement == query_id_name(totals.id) && !totals.name.empty()) {
        server.signs.find("statements")->set(state, totals.name);
      }
    }
  }
}

void estimate_rates(const std::vector<StatementTotals>& statements, double span_s, SampledServer& server) {
  using Control = pgsql::TransactionControl::Kind;
  double calls = 0;
  double begins = 0;
  double writes = 0;
  double savepoints = 0;
  for (const StatementTotals& totals : statements) {
    const double rate = totals.is_top_level ? totals.calls / span_s : 0;
    const Control control = pgsql::control_of(totals.name).kind;
    calls += rate;
    begins += control == Control::begin ? rate : 0;
    writes += totals.starts("insert") || totals.starts("update") || totals.starts("delete") ? rate : 0;
    savepoints += control == Control::savepoint ? rate : 0;
  }
  server.statements.try_emplace("SAVEPOINT", savepoints);
  const bool has_blocks = begins > 0 && (calls < 50 * begins || savepoints > begins);
  if (!server.has_transactions) {
    server.transactions = has_blocks ? begins : calls;
    server.assumptions.emplace_back(has_blocks ? "each BEGIN in pg_stat_statements is taken to be one transaction"
                                               : "each call in pg_stat_statements is taken to be one transaction");
  }
  if (!server.has_xids) {
    server.xids = std::min(server.transactions, writes) + std::min(savepoints, writes);
    if (begins > 0 && std::min(savepoints, writes) > 64 * begins) {
      server.backend_overflowed = true;
      server.assumptions.emplace_back("there are over 64 savepoints and writes for each BEGIN, so subxids overflow");
    }
  }
}

/// A writer that is slow on a few cached pages was waiting for a row.
void estimate_sessions(const std::vector<StatementTotals>& statements, double span_s, SampledServer& server) {
  constexpr double kSlowForAPageS = 100e-6;
  SessionTally tally;
  for (const StatementTotals& totals : statements) {
    const bool locks = totals.starts("update") || totals.starts("delete") || totals.says("for update") ||
                       totals.says("for no key update") || totals.says("on conflict");
    const bool waits = locks && !totals.says("skip locked") && totals.time_s > 0.001 * totals.calls && totals.hits &&
                       totals.time_s > kSlowForAPageS * (*totals.hits + 100 * totals.reads);
    const char* state = waits ? "Lock:transactionid" : totals.says("pg_sleep") ? "idle" : "CPU";
    if (totals.is_top_level) {
      tally.add(state, totals.time_s / span_s);
      tally.add_statement(state, totals.name, totals.time_s);
    }
  }
  const double connections = server.connections;
  tally.store(server, 1);
  server.session_samples = 0;
  server.connections = connections;
  server.assumptions.emplace_back(
      "a statement that locks rows and is slow on a few cached pages is taken to wait for rows, and any other to run");
}

/// A queue's head that takes many pages to find lies behind dead versions.
void estimate_dead_versions(const std::vector<StatementTotals>& statements, double span_s, SampledServer& server) {
  constexpr double kVersionsOnAPage = 100;
  constexpr double kManyPages = 50;
  double most = 0;
  for (const StatementTotals& totals : statements) {
    const double pages = totals.hits.value_or(0) + totals.reads;
    if (totals.says("skip locked") && pages > std::max(most, kManyPages * std::max(totals.rows, totals.calls)) &&
        totals.calls > 0) {
      most = pages;
      server.signs.set("dead_versions", Json::object({{"rows", std::round(kVersionsOnAPage * pages / totals.calls)},
                                                      {"passed_per_s", tidy(kVersionsOnAPage * pages / span_s)}}));
      Json named = server.signs["statements"];
      named.set("CPU", totals.name);
      server.signs.set("statements", named);
    }
  }
  if (most > 0) {
    server.assumptions.emplace_back(
        "a statement with SKIP LOCKED reads many pages for each row; each page is taken to hold 100 dead versions");
  }
}

}  // namespace

bool is_statement_stats(const StatsFile& file) { return ViewRows{file, {{"query"}, {"calls"}}}.has_header(); }

void read_statement_stats(const std::vector<StatsFile>& files, std::optional<double> span_s, SampledServer& server) {
  const std::vector<StatementsCopy> copies = read_statement_copies(files);
  const std::vector<StatementTotals> statements = growth_over(copies, files.back().path);
  name_statements(copies.back(), server);
  if (copies.front().time_s && copies.back().time_s > copies.front().time_s) {
    span_s = *copies.back().time_s - *copies.front().time_s;
  }
  if (copies.size() == 1 && (server.has_transactions || (!span_s && server.session_samples > 0))) {
    server.assumptions.emplace_back("the one copy of pg_stat_statements only gives the text of each query id");
    return;
  }
  if (!span_s) {
    throw sim::InputError{
        {files.back().path, 0},
        "pg_stat_statements does not show the time that it covers; give --span, such as --span 10min, "
        "for the time between two copies or since the reset before one"};
  }
  server.span_s = server.span_s > 0 ? server.span_s : *span_s;
  estimate_rates(statements, *span_s, server);
  if (server.session_samples == 0) {
    estimate_sessions(statements, *span_s, server);
  }
  if (server.signs["dead_versions"].is_null()) {
    estimate_dead_versions(statements, *span_s, server);
  }
}

}  // namespace xactsim::app::counters

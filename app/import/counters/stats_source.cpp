#include "xactsim/app/import/counters/stats_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/findings/citation.hpp"
#include "xactsim/app/findings/observed_signs.hpp"
#include "xactsim/app/text/words.hpp"
#include "xactsim/sql/parse/parser.hpp"

namespace xactsim::app::counters {
namespace {

/// Values, and the names that a client is free to make up or that look like misquoted values.
bool may_be_private(std::span<const pgsql::Token> tokens, std::size_t at) {
  using enum pgsql::TokenKind;
  const pgsql::Token& token = tokens[at];
  if (token.kind == kQuotedName && !std::ranges::all_of(token.value(), pgsql::is_name_part)) {
    return true;
  }
  const bool is_made_up = at > 0 && tokens[at - 1].is_any("as notify listen unlisten savepoint release");
  return token.kind == kString || token.kind == kNumber || (token.is_name() && is_made_up && !is_keyword(token));
}

}  // namespace

void SessionTally::add(const std::string& state, double count) { states_[state] += count; }

void SessionTally::add_statement(const std::string& state, const std::string& statement, double count) {
  statements_[state][statement] += count;
}

void SessionTally::store(SampledServer& server, double samples) const {
  if (samples <= 0) {
    return;
  }
  server.session_samples = samples;
  server.connections = 0;
  server.active_sessions.clear();
  Json statements = Json::object();
  for (const auto& [state, count] : states_) {
    server.connections += count / samples;
    // A session in pg_sleep, or waiting for its client, loads the server no more than an idle one.
    const std::optional<postgres::WaitEvent> event = wait_event_named(state);
    if (count <= 0 || state == "idle" || event == postgres::WaitEvent::pg_sleep ||
        event == postgres::WaitEvent::client_read) {
      continue;
    }
    server.active_sessions[state] = count / samples;
    if (const auto seen = statements_.find(state); seen != statements_.end() && count / samples >= 0.05) {
      statements.set(state,
                     std::ranges::max_element(seen->second, {}, [](const auto& entry) { return entry.second; })->first);
    }
  }
  server.signs.set("statements", statements);
}

std::string state_of_wait(std::string_view type, std::string_view event) {
  if (event.empty() || event == "CPU" || lower_case(event) == "null") {
    return "CPU";
  }
  return type.empty() ? std::string{event} : fmt::format("{}:{}", type, event);
}

std::string query_id_name(std::string_view id) { return fmt::format("query id {}", id); }

std::string statement_name(std::string_view sql) {
  constexpr std::size_t kMostRead = 4000;
  const std::string start{sql.substr(0, kMostRead)};
  std::string masked;
  std::size_t end_of_last = 0;
  const std::vector<pgsql::Token> tokens = pgsql::tokenize(start);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    masked += end_of_last != tokens[at].offset ? " " : "";
    masked += may_be_private(tokens, at) ? "?" : tokens[at].text;
    if (tokens[at].kind == pgsql::TokenKind::kNumber) {
      pgsql::take_number(tokens, at);
    }
    end_of_last = tokens[at].end();
  }
  return gist_of(masked.substr(0, masked.find_last_not_of("; ") + 1));
}

void store_slru(SampledServer& server, std::string_view name, SampledServer::SlruRates rates) {
  const std::string given = lower_case(name);
  for (const auto& [new_name, old_name] :
       {std::pair{"subtransaction", "subtrans"}, std::pair{"transaction", "xact"},
        std::pair{"multixact_offset", "multixactoffset"}, std::pair{"multixact_member", "multixactmember"}}) {
    if (given == new_name || given == old_name) {
      server.slru[new_name] = rates;
    }
  }
  if (given == "notify") {
    server.signs.set("notify_accesses_per_s", tidy(rates.hits + rates.reads));
  }
}

void store_dead_versions(SampledServer& server, const TableScans& scans) {
  constexpr double kManyDeadRows = 1000;
  constexpr double kLongHoldS = 60;
  // With no holder, the first scan that meets a dead entry kills it.
  const Json& holder = server.signs["xmin_holder"];
  if (holder.is_null() || scans.dead < kManyDeadRows) {
    return;
  }
  // Any table has some dead rows between two vacuums, and an index-only scan too reads entries without their rows.
  const bool is_bloated = 5 * scans.dead >= scans.live;
  const bool is_long = holder["age_s"].is_null() || holder["age_s"].as_number() >= kLongHoldS;
  const double passed =
      (is_bloated ? scans.dead * scans.seq_scans : 0) +
      (is_bloated || is_long ? std::min(scans.entries_without_rows, scans.dead * scans.index_scans) : 0);
  const Json& most = server.signs["dead_versions"]["passed_per_s"];
  if (passed > (most.is_null() ? 0 : most.as_number())) {
    server.signs.set(
        "dead_versions",
        Json::object({{"table", scans.table}, {"rows", scans.dead}, {"passed_per_s", tidy(std::min(passed, 1e12))}}));
  }
}

double tidy(double figure) { return std::round(figure * 100) / 100; }

}  // namespace xactsim::app::counters

#include "xactsim/app/import/server_stats.hpp"

#include <algorithm>
#include <vector>

#include "xactsim/app/text/text_file.hpp"
#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

constexpr double kLargestCounter = 1e18;

using StatsRecords = std::map<std::string, std::vector<Json>>;

/// Each record is one line of JSON. Whatever else psql or a terminal put around them is passed over.
StatsRecords read_stats_records(const std::string& path) {
  StatsRecords records;
  int number = 0;
  for (const std::string& line : split(read_text_file(path == "-" ? "/dev/stdin" : path), '\n')) {
    ++number;
    if (trimmed(line).starts_with('{')) {
      Json record = Json::parse(line, path, number);
      const std::string kind = record["xactsim"].text();
      records[kind].push_back(std::move(record));
    }
  }
  if (records["server"].size() != 1 || records["counters"].size() != 2) {
    throw sim::InputError{{path, 0},
                          "this is not the whole output of one run of collect.sql; "
                          "make it with: xactsim collect | psql -X > stats.txt"};
  }
  return records;
}

double counter(const Json& value) { return value.is_null() ? 0 : value.as_number(-kLargestCounter, kLargestCounter); }

void read_rates(SampledServer& server, const Json& first, const Json& last) {
  server.span_s = last["time_s"].as_number(0, 1e11) - first["time_s"].as_number(0, 1e11);
  if (server.span_s < 0.001) {
    last["time_s"].fail("the second sample must come after the first");
  }
  const auto rate = [&](const std::string& path) {
    const double growth = counter(last.at_path(path)) - counter(first.at_path(path));
    // pg_stat_statements shrinks when it evicts entries.
    if (growth < 0 && path != "multixacts" && !path.starts_with("statements")) {
      last.at_path(path).fail("this counter was reset between the samples; collect again");
    }
    return std::clamp(growth / server.span_s, 0.0, 1e10);
  };
  server.transactions = rate("transactions");
  server.xids = rate("xids");
  server.multixacts = rate("multixacts");
  for (const auto& [name, old_name] :
       {std::pair{"subtransaction", "Subtrans"}, std::pair{"transaction", "Xact"},
        std::pair{"multixact_offset", "MultiXactOffset"}, std::pair{"multixact_member", "MultiXactMember"}}) {
    const std::string row = std::string{"slru."} + (last["slru"][name].is_null() ? old_name : name);
    server.slru[name] = {rate(row + ".blks_hit"), rate(row + ".blks_read")};
  }
  for (const Json::Member& kind : last["statements"].members()) {
    server.statements[kind.key] = rate("statements." + kind.key);
  }
}

}  // namespace

SampledServer read_server_stats(const std::string& path) {
  StatsRecords records = read_stats_records(path);
  const Json& about = records["server"].front();
  SampledServer server{.version = static_cast<int>(about["version"].as_integer(13, 99)),
                       .standby = about["standby"].as_bool(),
                       .sees_all_sessions = about["sees_all_sessions"].as_bool(),
                       .settings = about["settings"],
                       .largest_table_rows = static_cast<std::int64_t>(counter(about["largest_table_rows"]))};
  read_rates(server, records["counters"].front(), records["counters"].back());
  for (const Json& sample : records["sessions"]) {
    for (const auto& [state, count] : sample["states"].members()) {
      const double share = count.as_number(0, 1e6) / static_cast<double>(records["sessions"].size());
      server.connections += share;
      // A session in pg_sleep, or waiting for its client, loads the server no more than an idle one.
      if (state != "idle" && state != "Timeout:PgSleep" && state != "Client:ClientRead") {
        server.active_sessions[state] += share;
      }
    }
  }
  for (const Json& oldest : records["oldest"]) {
    server.oldest = {counter(oldest["age_s"]), oldest["xid_age"].as_integer(0, 1LL << 32),
                     oldest["subxids"].as_integer(0, 1LL << 32), oldest["open_subxids"].as_integer(-1, 1LL << 32)};
  }
  for (const Json& subxacts : records["subxacts"]) {
    server.backend_overflowed = subxacts["overflowed"].as_integer() > 0;
  }
  return server;
}

}  // namespace xactsim::app

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "xactsim/app/import/draft.hpp"
#include "xactsim/app/import/script_writer.hpp"
#include "xactsim/app/text/table.hpp"
#include "xactsim/app/text/text_file.hpp"

namespace xactsim::app {
namespace {

using logs::Shape;

// pgbench takes at most 128 scripts.
constexpr std::size_t kCommonShapes = 100;
constexpr std::size_t kSavepointShapes = 10;
constexpr std::size_t kLongShapes = 8;
constexpr double kTransactionsToSimulate = 5000;

/// The commonest shapes, and the rare ones that may matter more: the longest, and those with the most savepoints.
std::vector<const Shape*> choose_shapes(const logs::Traffic& traffic) {
  std::vector<const Shape*> all;
  all.reserve(traffic.shapes.size());
  for (const Shape& shape : traffic.shapes) {
    all.push_back(&shape);
  }
  std::set<const Shape*> chosen;
  const auto take_greatest = [&](std::size_t count, double (*measure)(const Shape&)) {
    std::stable_sort(all.begin(), all.end(), [&](const Shape* a, const Shape* b) { return measure(*a) > measure(*b); });
    for (std::size_t at = 0; at < std::min(count, all.size()) && measure(*all[at]) > 0; ++at) {
      chosen.insert(all[at]);
    }
  };
  take_greatest(kLongShapes, [](const Shape& shape) { return shape.is_long ? shape.open_s : 0; });
  take_greatest(kSavepointShapes, [](const Shape& shape) { return static_cast<double>(shape.savepoints); });
  take_greatest(kCommonShapes, [](const Shape& shape) { return static_cast<double>(shape.count); });
  std::erase_if(all, [&](const Shape* shape) { return !chosen.contains(shape); });
  return all;
}

/// From the first to the last transaction of the common shapes, so that a stray early statement does not dilute the
/// rate.
double busy_span_s(const std::vector<const Shape*>& shapes) {
  double first = shapes.front()->first_start_s;
  double last = shapes.front()->last_end_s;
  for (const Shape* shape : shapes) {
    if (shape->count * 20 >= shapes.front()->count) {
      first = std::min(first, shape->first_start_s);
      last = std::max(last, shape->last_end_s);
    }
  }
  return last - first;
}

double to_hundredths(double number) { return std::max(std::round(number * 100) / 100, 0.01); }

class LogDrafter {
 public:
  explicit LogDrafter(const logs::Traffic& traffic)
      : traffic_{traffic}, shapes_{choose_shapes(traffic)}, writer_{traffic, shapes_} {}

  Draft run(const std::optional<std::string>& schema) {
    draft_.scenario.set("format", 1);
    add_schema(schema);
    add_groups();
    if (writer_.uses_serial()) {
      draft_.scenario.set("parameters", Json::object({{logs::kSerialParameter, 0}}));
    }
    note_limits();
    draft_.summary = fmt::format(
        "{} log: {} transactions in {} shapes over {:.1f} s, from up to {} sessions at once, which "
        "thought for {:.1f} ms between them\n\n{}",
        traffic_.log.format, transactions(), traffic_.shapes.size(), traffic_.span_s, traffic_.peak_sessions,
        traffic_.mean_think_s * 1000, text_table(table_, "  "));
    return std::move(draft_);
  }

 private:
  std::int64_t transactions() const {
    std::int64_t total = traffic_.transactions_past_limits;
    for (const Shape& shape : traffic_.shapes) {
      total += shape.count;
    }
    return total;
  }

  void add_schema(const std::optional<std::string>& given) {
    // pgbench's own tables are known, and their size follows from the keys asked for.
    const std::map<std::string, std::int64_t> rows_per_scale{
        {"pgbench_accounts", 100'000}, {"pgbench_tellers", 10}, {"pgbench_branches", 1}, {"pgbench_history", 0}};
    std::int64_t scale = 0;
    std::string ddl = given ? read_text_file(*given) : "";
    Json rows = Json::object();
    for (const auto& [name, table] : writer_.uses().tables()) {
      const auto known = rows_per_scale.find(name);
      if (given || known == rows_per_scale.end()) {
        ddl += given ? "" : writer_.uses().ddl(name);
        if (ddl.find(name) != std::string::npos || !given) {
          rows.set(name, table.rows());
        }
        continue;
      }
      const auto key = table.columns.find(table.key());
      const std::int64_t highest = key == table.columns.end() || known->second == 0 ? 0 : key->second.highest_key;
      scale = std::max({scale, std::int64_t{1}, highest == 0 ? 0 : (highest - 1) / known->second + 1});
    }
    Json& schema = draft_.scenario.set("schema", scale > 0 ? Json::object({{"pgbench_scale", scale}}) : Json::object());
    if (!ddl.empty()) {
      draft_.files["schema.sql"] = ddl;
      schema.set("file", "schema.sql");
      schema.set("rows", rows);
      assume("each table has as many rows as the largest key searched for");
    }
    if (!ddl.empty() && !given) {
      assume(
          "tables and indexes are inferred from the statements, with no foreign keys, triggers or functions; "
          "--schema takes the output of pg_dump --schema-only");
    }
    for (const std::string& reason : writer_.leave_out_refused(scale, ddl)) {
      assume(reason);
    }
  }

  /// Returns the script's name, or nothing if nothing of the shape can be simulated.
  std::optional<std::string> add_script(const Shape& shape, std::size_t group) {
    std::optional<std::string> text = writer_.script(shape, group);
    if (!text) {
      return std::nullopt;
    }
    const std::string name = fmt::format("shape_{:02}.sql", table_.size());
    draft_.files[name] = std::move(*text);
    written_ += shape.count;
    table_.push_back({name, std::to_string(shape.count), std::to_string(shape.patterns.size()),
                      std::to_string(shape.savepoints),
                      fmt::format("{:.1f}", 1000 * shape.open_s / static_cast<double>(shape.count))});
    return name;
  }

  Json long_group(const Shape& shape, const std::string& script) const {
    const double span_s = std::max(traffic_.span_s, logs::kLongTransactionSeconds);
    const double clients =
        std::clamp(std::ceil(shape.open_s / span_s - 0.05), 1.0, static_cast<double>(traffic_.peak_sessions));
    Json group = Json::object({{"script", script}, {"count", std::llround(clients)}});
    if (const double think_s = (clients * span_s - shape.open_s) / static_cast<double>(shape.count); think_s > 0.001) {
      group.set("think", fmt::format("{:.0f}ms", think_s * 1000));
    }
    return group;
  }

  void add_groups() {
    Json clients = Json::object();
    Json mix = Json::array();
    std::vector<const Shape*> mixed;
    std::int64_t mixed_count = 0;
    double longest_s = 0;
    for (const Shape* shape : shapes_) {
      const bool own_group = shape->is_long && clients.members().size() < kLongShapes;
      const std::optional<std::string> script = add_script(*shape, own_group ? clients.members().size() + 1 : 0);
      if (script && own_group) {
        clients.set(fmt::format("long_{}", clients.members().size() + 1), long_group(*shape, *script));
        longest_s = std::max(longest_s, shape->open_s / static_cast<double>(shape->count));
      } else if (script) {
        mix.push_back(fmt::format("{}@{}", *script, shape->count));
        mixed.push_back(shape);
        mixed_count += shape->count;
      }
    }
    if (written_ == 0) {
      throw sim::InputError{
          fmt::format("none of the logged statements can be simulated: {}", fmt::join(draft_.assumptions, "; "))};
    }
    const double span_s = mixed.empty() ? 0 : busy_span_s(mixed);
    const double rate = span_s > 0 ? to_hundredths(static_cast<double>(mixed_count) / span_s) : 0;
    if (!mixed.empty()) {
      clients.set("application", application_group(mix, rate));
    }
    draft_.scenario.set("clients", clients);
    const double duration_s =
        std::clamp(std::max(rate > 0 ? kTransactionsToSimulate / rate : 0, 1.1 * longest_s), 1.0, 300.0);
    draft_.scenario.set("duration", fmt::format("{:.0f}s", std::ceil(duration_s)));
    if (rate > 0) {
      draft_.scenario.set("observed", Json::object({{"tps", rate}}));
    }
  }

  Json application_group(const Json& mix, double rate) {
    const auto commonest =
        std::max_element(traffic_.statements_by_protocol.begin(), traffic_.statements_by_protocol.end(),
                         [](const auto& a, const auto& b) { return a.second < b.second; });
    Json group = Json::object({{"script", mix},
                               {"count", traffic_.peak_sessions},
                               {"protocol", writer_.needs_simple_protocol() ? "simple" : commonest->first}});
    if (rate > 0) {
      group.set("rate", rate);
      assume(
          fmt::format("transactions arrive at the logged rate however slow the server is; for clients that wait, "
                      "--set clients.application.rate=null --set clients.application.think={:.0f}us",
                      traffic_.mean_think_s * 1e6));
    } else {
      assume("the log's times give no rate, so the clients run flat out; put %m in log_line_prefix");
    }
    return group;
  }

  void note_limits() {
    assume(
        "the version, the settings and the machine are the defaults; set postgres.version, postgres.conf and "
        "machine.vcpus");
    if (!traffic_.has_sessions) {
      assume("the log names no sessions, so it is read as one; put %p in log_line_prefix");
    }
    if (traffic_.only_slow_statements) {
      assume("only slow statements seem to be logged, which distorts the mix; set log_min_duration_statement to 0");
    }
    if (traffic_.statements_left_out > 0) {
      assume(fmt::format("left out: {} statements of DDL, maintenance, settings or catalog queries, or over {} kB long",
                         traffic_.statements_left_out, logs::kMaxStatementBytes / 1024));
    }
    if (written_ < transactions()) {
      assume(fmt::format("left out: {} transactions of rare, very large or refused shapes", transactions() - written_));
    }
    if (traffic_.log.unreadable_lines > 0) {
      assume(fmt::format("left out: {} lines that are not log entries", traffic_.log.unreadable_lines));
    }
  }

  void assume(std::string text) { draft_.assumptions.push_back(std::move(text)); }

  const logs::Traffic& traffic_;
  std::vector<const Shape*> shapes_;
  logs::ScriptWriter writer_;
  Draft draft_;
  std::vector<Row> table_{{"script", "transactions", "statements", "savepoints", "open ms"}};
  std::int64_t written_ = 0;
};

}  // namespace

Draft draft_from_logs(const std::vector<std::string>& paths, const std::optional<std::string>& schema) {
  const logs::Traffic traffic = logs::read_traffic(paths);
  if (traffic.shapes.empty()) {
    throw sim::InputError{
        {paths.front(), 0},
        "no whole transaction is logged here; the server needs log_statement = all or "
        "log_min_duration_statement = 0, and lc_messages = C. For the output of collect.sql, use --stats"};
  }
  return LogDrafter{traffic}.run(schema);
}

}  // namespace xactsim::app

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/app/import/draft.hpp"
#include "xactsim/app/import/server_stats.hpp"

namespace xactsim::app {
namespace {

constexpr std::int64_t kSubxidCache = 64;
constexpr std::int64_t kMostSubxids = 5000;
constexpr double kMostXidsToReplay = 500'000;
/// Slower than this is background noise, such as monitoring.
constexpr double kLeastRate = 2;

constexpr const char* kStatsSchema = R"(-- The holder has written every row of held, and nobody else writes there.
CREATE TABLE items (id bigint PRIMARY KEY, amount bigint NOT NULL) WITH (fillfactor = 90);
CREATE TABLE held (id bigint PRIMARY KEY, amount bigint NOT NULL);
CREATE TABLE notes (amount bigint NOT NULL);
INSERT INTO items SELECT g, 0 FROM generate_series(1, {}) AS g;
INSERT INTO held SELECT g, 0 FROM generate_series(1, 1000) AS g;
)";

constexpr const char* kHolderScript = R"(BEGIN;
SELECT txid_current();
\repeat :holder_subxids - 1
SAVEPOINT s;
{}\endrepeat
\if :holder_subxids > 0
SAVEPOINT s;
\endif
UPDATE held SET amount = amount + 1;
\sleep 86400 s
ROLLBACK;
)";

constexpr const char* kReaderScript = R"(\set id random(1, {})
\set held_id random(1, 1001 - :held_rows_per_read)
\if random(1, 1000) <= :held_reads_per_1000
SELECT sum(amount) FROM held WHERE id BETWEEN :held_id AND :held_id + :held_rows_per_read - 1;
\else
SELECT amount FROM items WHERE id = :id;
\endif
)";

constexpr const char* kWriterScript = R"(\set id random(1, {})
BEGIN;
UPDATE items SET amount = amount + 1 WHERE id = :id;
\set whole int(:writer_subxids - 0.4999)
\repeat :whole
SAVEPOINT s;
INSERT INTO notes VALUES (1);
RELEASE SAVEPOINT s;
\endrepeat
-- The fraction is the chance of one more.
\if random(0, 999) < 1000 * (:writer_subxids - :whole)
SAVEPOINT s;
INSERT INTO notes VALUES (1);
RELEASE SAVEPOINT s;
\endif
COMMIT;
)";

constexpr const char* kLockerScript = R"(\set id random(1, {})
BEGIN;
SELECT amount FROM items WHERE id = :id FOR SHARE;
SAVEPOINT s;
UPDATE items SET amount = amount + 1 WHERE id = :id;
COMMIT;
)";

double tidy_rate(double rate) { return std::round(rate * 100) / 100; }

/// Works out the simplest workload that would move the counters as they moved.
class StatsDrafter {
 public:
  explicit StatsDrafter(SampledServer server)
      : server_{std::move(server)},
        rows_{std::clamp<std::int64_t>(server_.largest_table_rows, 100'000, 1'000'000'000)},
        subtrans_{server_.slru["subtransaction"].hits + server_.slru["subtransaction"].reads},
        // Setting a parent is one access for each subxid, so any more are lookups.
        has_lookups_{subtrans_ > 1.5 * server_.xids + 10 * kLeastRate} {}

  Draft run() {
    draft_.files["schema.sql"] = fmt::format(fmt::runtime(kStatsSchema), rows_);
    assume(
        "the counters do not show statements, so each transaction is taken to read or update one uniformly chosen row");
    assume("the machine is the default one; give the server's size with --set machine.vcpus=N");
    if (!server_.sees_all_sessions) {
      assume("the role that ran collect.sql lacked pg_monitor, so other roles' sessions were not seen");
    }
    split_xids();
    add_holder();
    add_writers();
    add_readers();
    const double rate = std::max(server_.transactions, 100.0);
    draft_.scenario = Json::object(
        {{"format", 1},
         {"postgres", Json::object({{"version", std::min(server_.version, 18)}, {"settings", server_.settings}})},
         {"schema", Json::object({{"file", "schema.sql"}})},
         {"parameters", parameters_},
         {"clients", clients_},
         {"duration", fmt::format("{:.0f}ms", std::clamp(5e6 / rate, 100.0, 10'000.0))},
         {"observed", observed()}});
    draft_.summary = fmt::format(
        "PostgreSQL {} {}, sampled for {:.1f} s: {:.0f} connections, and each second {:.0f} transactions, "
        "{:.0f} xids and {:.0f} subtransaction SLRU accesses\n",
        server_.version, server_.standby ? "standby" : "primary", server_.span_s, server_.connections,
        server_.transactions, server_.xids, subtrans_);
    return std::move(draft_);
  }

 private:
  void assume(std::string text) { draft_.assumptions.push_back(std::move(text)); }

  Json& add_group(const std::string& name, const std::string& script, std::int64_t count) {
    draft_.files[name + ".sql"] = script;
    Json group = Json::object({{"script", name + ".sql"}, {"count", count}});
    if (!last_set_up_.empty()) {
      group.set("after", last_set_up_);
    }
    placed_ += count;
    return clients_.set(name, group);
  }

  void split_xids() {
    const bool counted = server_.statements.contains("SAVEPOINT");
    const double subxids = has_lookups_ ? (counted ? server_.statements["SAVEPOINT"] : 0) : subtrans_;
    const double most_top = server_.standby ? server_.xids : std::max(server_.transactions, kLeastRate);
    top_xids_ = std::min(std::max(server_.xids - subxids, server_.xids / kMostSubxids), most_top);
    if (has_lookups_ && !counted && server_.xids >= kLeastRate) {
      assume("lookups hide how many xids were subxids; as few as the transaction rate allows are assumed");
    }
  }

  void add_holder() {
    const OldestWriter oldest = server_.oldest.value_or(OldestWriter{});
    const bool is_long = server_.oldest && oldest.age_s >= std::min(server_.span_s, 1.0);
    const bool writers_overflow = top_xids_ > 0 && server_.xids / top_xids_ > kSubxidCache + 1;
    const bool overflowed = (has_lookups_ || server_.backend_overflowed) && !writers_overflow;
    if (!is_long && !overflowed) {
      return;
    }
    holder_subxids_ = is_long ? std::min(oldest.subxids, kMostSubxids) : 0;
    nested_ = is_long && 2 * oldest.open_subxids > oldest.subxids;
    if (overflowed && holder_subxids_ <= kSubxidCache) {
      holder_subxids_ = kSubxidCache + 1;
      assume(fmt::format(
          "snapshots were overflowed, but no open transaction was seen to cause it; one with {} subxids is assumed",
          holder_subxids_));
    } else {
      assume(fmt::format(
          "all {} running subxids are taken to be the oldest transaction's, which was {:.0f} s old; they are {}",
          holder_subxids_, oldest.age_s, nested_ ? "nested" : "released"));
    }
    parameters_.set("holder_subxids", holder_subxids_);
    const char* in_savepoint = nested_ ? "" : "INSERT INTO notes VALUES (1);\nRELEASE SAVEPOINT s;\n";
    Json& holder = add_group("holder", fmt::format(fmt::runtime(kHolderScript), in_savepoint), 1);
    holder.set("transactions", 1);
    last_set_up_ = "holder";
    if (is_long && server_.xids >= kLeastRate) {
      const double xid_age = std::min(static_cast<double>(oldest.xid_age), kMostXidsToReplay);
      holder.set("age", fmt::format("{:.0f}ms", 1 + 1000 * xid_age / server_.xids));
      assume(fmt::format("the holder's age is the time in which the writers use {:.0f} xids; it was {} xids old",
                         xid_age, oldest.xid_age));
      return;
    }
    add_group("later_xid", "SELECT txid_current();\n", 1).set("transactions", 1);
    last_set_up_ = "later_xid";
    --placed_;
  }

  std::int64_t share_of_connections(double rate) const {
    const double all = std::max(server_.transactions, top_xids_);
    return std::max<std::int64_t>(
        std::llround((server_.connections - static_cast<double>(placed_)) * std::min(rate / all, 1.0)), 1);
  }

  /// Sessions that are mostly active go as fast as the server lets them. The others keep to the observed rate.
  void pace(Json& group, double rate) const {
    double active = 0;
    for (const auto& [state, sessions] : server_.active_sessions) {
      active += sessions;
    }
    const bool dominant = 2 * rate > server_.transactions;
    if (!dominant || active < 0.25 * (server_.connections - (holder_subxids_ > 0 ? 1 : 0)) || active < 0.2) {
      group.set("rate", tidy_rate(rate));
    }
  }

  void add_writers() {
    const double lockers = std::min(server_.multixacts, std::min(top_xids_, server_.xids / 2));
    const double writers = top_xids_ - (lockers >= kLeastRate ? lockers : 0);
    if (lockers >= kLeastRate) {
      add_group("lockers", fmt::format(fmt::runtime(kLockerScript), rows_), share_of_connections(lockers))
          .set("rate", tidy_rate(lockers));
      assume("each MultiXact is taken to come from locking a row and then updating it in a savepoint");
    }
    if (writers > 0 && server_.xids >= kLeastRate) {
      const double other_xids = server_.xids - (lockers >= kLeastRate ? 2 * lockers : 0);
      parameters_.set("writer_subxids", tidy_rate(std::clamp(other_xids / writers - 1, 0.0, double{kMostSubxids})));
      Json& group = add_group("writers", fmt::format(fmt::runtime(kWriterScript), rows_),
                              server_.standby ? 8 : share_of_connections(writers));
      group.set("rate", std::max(tidy_rate(writers), 0.01));
    }
  }

  void add_readers() {
    double rate = server_.transactions - (server_.standby ? 0 : top_xids_);
    if (rate < std::max(kLeastRate, 0.05 * server_.transactions) && !clients_["writers"].is_null() &&
        !server_.standby) {
      return;
    }
    const bool idle = rate < kLeastRate;
    if (idle) {
      rate = 100;
      assume("the server was idle, so readers at 100 transactions a second stand in for its load");
    }
    // Each of a held row's two versions costs a walk from the holder's subxid to its top xid.
    const double lookups_per_row = 2.0 * static_cast<double>(nested_ ? holder_subxids_ + 1 : 2);
    const double held_rows = idle ? 1 : has_lookups_ ? (subtrans_ - server_.xids) / rate / lookups_per_row : 0;
    const double rows_per_read = std::clamp(std::ceil(held_rows - 0.1), 1.0, 1000.0);
    parameters_.set("held_rows_per_read", std::llround(rows_per_read));
    parameters_.set("held_reads_per_1000", std::llround(std::min(1000 * held_rows / rows_per_read, 1000.0)));
    if (has_lookups_) {
      assume("readers visit as many of the holder's rows as would give the observed subtransaction SLRU accesses");
    }
    const double connections = server_.connections - static_cast<double>(server_.standby ? 0 : placed_);
    Json& group = add_group("readers", fmt::format(fmt::runtime(kReaderScript), rows_),
                            std::max<std::int64_t>(std::llround(connections), 1));
    if (server_.standby) {
      group.set("server", "standby");
    }
    if (idle) {
      group.set("rate", rate);
    } else {
      pace(group, rate);
    }
  }

  Json observed() const {
    Json block = Json::object({{"server", server_.standby ? "standby" : "primary"},
                               {"tps", tidy_rate(server_.transactions)},
                               {"xids_per_s", tidy_rate(server_.xids)},
                               {"multixacts_per_s", tidy_rate(server_.multixacts)}});
    Json slrus = Json::object();
    for (const auto& [name, rates] : server_.slru) {
      if (name == "subtransaction" || rates.hits + rates.reads >= 10 * kLeastRate) {
        slrus.set(name, Json::object(
                            {{"blks_hit_per_s", tidy_rate(rates.hits)}, {"blks_read_per_s", tidy_rate(rates.reads)}}));
      }
    }
    Json sessions = Json::object();
    for (const auto& [state, average] : server_.active_sessions) {
      sessions.set(state, tidy_rate(average));
    }
    block.set("slru", slrus);
    block.set("active_sessions", sessions);
    return block;
  }

  SampledServer server_;
  std::int64_t rows_;
  double subtrans_;  ///< Accesses a second.
  bool has_lookups_;
  double top_xids_ = 0;  ///< A second.
  std::int64_t holder_subxids_ = 0;
  bool nested_ = false;
  std::int64_t placed_ = 0;  ///< Connections that are in a group so far.
  std::string last_set_up_;
  Json parameters_ = Json::object();
  Json clients_ = Json::object();
  Draft draft_;
};

}  // namespace

Draft draft_from_stats(const std::string& path) { return StatsDrafter{read_server_stats(path)}.run(); }

}  // namespace xactsim::app

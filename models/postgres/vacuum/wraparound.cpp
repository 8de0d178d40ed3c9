#include "xactsim/postgres/vacuum/wraparound.hpp"

#include <algorithm>

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

constexpr std::int64_t kHalfOfIds = std::int64_t{1} << 31;

/// From the first number of members on, vacuum takes ever younger MultiXacts as too old, and at the second all.
std::pair<std::int64_t, std::int64_t> member_thresholds(const Version& version) {
  if (version.has_wide_multixact_offsets) {
    return {2'000'000'000, 4'000'000'000};
  }
  return {kHalfOfIds, kHalfOfIds + kHalfOfIds / 2};
}

}  // namespace

Ages forced_vacuum_ages(const ServerConfig& config) {
  return {config.settings.autovacuum_freeze_max_age, config.settings.autovacuum_multixact_freeze_max_age,
          member_thresholds(version_of(config.version)).first};
}

Ages exhausted_ages(const ServerConfig& config) {
  const Version& version = version_of(config.version);
  const std::int64_t usable = kHalfOfIds - version.xids_kept_from_wraparound;
  return {usable, usable, version.has_wide_multixact_offsets ? kEndlessIds : 2 * kHalfOfIds};
}

Wraparound::Wraparound(Server& server, const Ages& at_start) : server_{server}, at_start_{at_start} {
  database_.relfrozenxid = server.past->xids().position_of(server.xids.next()) - at_start.xids;
  database_.relminmxid = server.past->multixacts().position_of(server.multixacts.next_id()) - at_start.multixacts;
  catalogs_ = database_;
  std::ranges::fill(server.table_stats, database_);
}

std::int64_t Wraparound::xid_age(const TableStats& table) const {
  return server_.past->xids().position_of(server_.xids.next()) - table.relfrozenxid;
}

std::int64_t Wraparound::multixact_age(const TableStats& table) const {
  return server_.past->multixacts().position_of(server_.multixacts.next_id()) - table.relminmxid;
}

Ages Wraparound::ages() const {
  // The members from before the start are spread evenly over their MultiXacts.
  const double old_share = static_cast<double>(std::max<std::int64_t>(1 - database_.relminmxid.value, 0)) /
                           static_cast<double>(std::max<std::int64_t>(at_start_.multixacts, 1));
  const Leaps& skipped = server_.past->multixact_members();
  return {xid_age(database_), multixact_age(database_),
          static_cast<std::int64_t>(server_.multixacts.members_kept()) + skipped.before(server_.multixacts.next_id()) -
              skipped.before(oldest_multixact()) +
              static_cast<std::int64_t>(old_share * static_cast<double>(at_start_.members))};
}

std::int64_t Wraparound::multixact_freeze_max_age() const {
  const Ages now = ages();
  const std::int64_t setting = server_.config.settings.autovacuum_multixact_freeze_max_age;
  const auto [low, high] = member_thresholds(server_.version);
  if (now.members <= low) {
    return setting;
  }
  const double urgency = std::min(static_cast<double>(now.members - low) / static_cast<double>(high - low), 1.0);
  return std::min(setting, static_cast<std::int64_t>(static_cast<double>(now.multixacts) * (1 - urgency)));
}

void Wraparound::add_temp_table(const std::shared_ptr<Table>& table) {
  if (temp_tables_.size() == temp_tables_.capacity()) {
    std::erase_if(temp_tables_, [](const TempTable& temp) { return temp.table.expired(); });
    temp_tables_.reserve(2 * temp_tables_.size());
  }
  temp_tables_.push_back({table, server_.past->xids().position_of(server_.strategy().horizon()),
                          server_.past->multixacts().position_of(server_.multixacts.oldest_in_use())});
}

void Wraparound::vacuum_catalogs_if_due() {
  if (xid_age(catalogs_) > server_.config.settings.autovacuum_freeze_max_age ||
      multixact_age(catalogs_) > multixact_freeze_max_age()) {
    const Xid horizon = server_.slots.oldest(&ReplicationSlot::catalog_xmin, server_.strategy().horizon());
    catalogs_.relfrozenxid = std::max(catalogs_.relfrozenxid, server_.past->xids().position_of(horizon));
    catalogs_.relminmxid = server_.past->multixacts().position_of(server_.multixacts.oldest_in_use());
  }
}

sim::Task<> Wraparound::advance(Backend& backend) {
  TableStats oldest = catalogs_;
  const auto hold_back = [&](const auto& table) {
    oldest.relfrozenxid = std::min(oldest.relfrozenxid, table.relfrozenxid);
    oldest.relminmxid = std::min(oldest.relminmxid, table.relminmxid);
  };
  std::erase_if(temp_tables_, [](const TempTable& temp) { return temp.table.expired(); });
  std::ranges::for_each(server_.table_stats, hold_back);
  std::ranges::for_each(temp_tables_, hold_back);
  database_.relfrozenxid = std::max(database_.relfrozenxid, oldest.relfrozenxid);
  database_.relminmxid = std::max(database_.relminmxid, oldest.relminmxid);
  co_await server_.clog.truncate(backend, server_.past->xids().id_at(database_.relfrozenxid));
  co_await server_.multixacts.truncate(backend, oldest_multixact());
}

MultiXactId Wraparound::oldest_multixact() const {
  return std::max<MultiXactId>(server_.past->multixacts().id_at(database_.relminmxid), 1);
}

}  // namespace xactsim::postgres

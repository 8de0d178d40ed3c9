#include "xactsim/sampling/write_skipper.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "xactsim/postgres/heap/table.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::sampling {
namespace {

double xids_in(const postgres::ServerStats& stats) { return static_cast<double>(stats.top_xids + stats.subxids); }

bool is_standby_behind(const Span& span) {
  constexpr std::int64_t kMostLagBytes = 2 << 20;
  return span.servers.back().replay_lag_bytes > kMostLagBytes;
}

}  // namespace

std::optional<Obstacle> standing_obstacle(const pgsql::Database& database, const SkippedHistory& history) {
  if (const std::string column = database.drifting_column(); !column.empty()) {
    return Obstacle{Obstacle::Kind::drifting_column, column};
  }
  if (history.has_left_standby_behind()) {
    return Obstacle{Obstacle::Kind::standby};
  }
  return history.is_overtaxed() ? std::optional{Obstacle{Obstacle::Kind::old_xids}} : std::nullopt;
}

bool WriteSkipper::would_standby_notice() const {
  // Nearer to its limit, replay would fall behind now and then, and windows would not show it.
  constexpr double kMostReplayLoad = 0.7;
  const postgres::ServerStats stats = cluster_.stats(postgres::Role::standby);
  const auto waited_s = [&](postgres::WaitEvent event) { return stats.wait_s[static_cast<std::size_t>(event)]; };
  if (standby_use_ == StandbyUse::queries || waited_s(postgres::WaitEvent::lock_relation) > 0 ||
      (standby_use_ == StandbyUse::holds_snapshots &&
       cluster_.server(postgres::Role::standby).config.settings.hot_standby_feedback == 0)) {
    return true;
  }
  const double replay_s = stats.busy_s() - stats.cpu_s[static_cast<std::size_t>(machine::Symbol::kernel_schedule)];
  // By xids and not by bytes, which whole pages multiply after a checkpoint at no such cost.
  const bool is_near_limit = replay_s * xids_per_s_ > kMostReplayLoad * xids_in(server_.stats);
  // It has caught up by time zero.
  return !history_.is_ageing() && ((is_standby_behind_ && !has_skipped()) || is_near_limit);
}

std::optional<Obstacle> WriteSkipper::obstacle() const {
  if (cluster_.has_standby() && would_standby_notice()) {
    return Obstacle{Obstacle::Kind::standby};
  }
  if (std::optional<Obstacle> standing = standing_obstacle(database_, history_)) {
    return standing;
  }
  // A purge has come late, and would have found the rows that were skipped before it.
  for (postgres::TableId table = 0; table < database_.catalog().size(); ++table) {
    if (history_.of(table).all.growth() >= 1 && server_.table_stats[table].rows.deleted > 0 && size_matters(table, 0)) {
      return Obstacle{Obstacle::Kind::unseen_growth, server_.table(table).def().name};
    }
  }
  return nests_under_overflow_ ? Obstacle{Obstacle::Kind::old_xids} : unseen_growth_;
}

void WriteSkipper::note_detail(const Span& span) {
  history_.note(0, {});
  is_standby_behind_ = is_standby_behind(span);
  // Behind an old transaction they would look up the parents of skipped subxids, which have none.
  const postgres::ServerStats& stats = span.servers.front().stats;
  if (stats.subxids > 0 && stats.snapshots_overflowed > 0 && !server_.proc_array.running().empty()) {
    // Each connection's transaction may last for several of the others'.
    constexpr std::int64_t kTurns = 4;
    const std::int64_t usual =
        kTurns * server_.proc_array.connections() * (1 + server_.stats.subxids / server_.stats.top_xids);
    const postgres::Leaps& xids = history_.xids();
    nests_under_overflow_ |=
        xids.position_of(server_.xids.next()) - xids.position_of(std::ranges::min(server_.proc_array.running_xids())) >
        usual;
  }
}

void WriteSkipper::learn_from(const Span& window, std::span<const Load> loads) {
  paces_.clear();
  gap_s_ = skipped_s_ > 0 ? std::exchange(skipped_s_, 0) : gap_s_;
  double expected = 0;
  double seen = 0;
  for (std::size_t group = 0; group < loads.size(); ++group) {
    const GroupTally& tally = window.groups[group];
    Pace& pace = paces_.emplace_back(
        Pace{loads[group].tps, std::vector<postgres::RowCounts>(tally.rows.size()), loads[group].pacing.parked});
    for (std::size_t table = 0; table < tally.rows.size() && tally.ended() > 0; ++table) {
      pace.rows_per_s[table].add(tally.rows[table], pace.tps / tally.ended());
    }
    expected += tally.rows.empty() ? 0 : pace.tps;
    seen += tally.rows.empty() ? 0 : tally.ended();
  }
  const postgres::ServerStats& stats = window.servers.front().stats;
  xids_per_s_ = xids_in(stats) * expected / std::max(seen, 1.0);
}

bool WriteSkipper::size_matters(postgres::TableId table, double growth) const {
  const TablePast& past = history_.of(table);
  return growth < 0 || past.searches > 0 ||
         static_cast<double>(past.scattered_keys) > server_.table_stats[table].rows.inserted / 4;
}

bool WriteSkipper::is_nearly_empty(postgres::TableId table) const {
  const double rows =
      static_cast<double>(server_.table(table).def().row_count()) + server_.table_stats[table].rows.growth();
  return rows < static_cast<double>(2 * server_.proc_array.connections());
}

double WriteSkipper::needed_tps(std::size_t group) const {
  double share = 0;
  for (postgres::TableId table = 0; table < paces_[group].rows_per_s.size(); ++table) {
    double added = 0;
    double removed = 0;
    for (const Pace& pace : paces_) {
      // What a group that really runs deletes can't cancel out against skipped inserts.
      const double growth = pace.rows_per_s.empty() || !pace.is_parked ? 0 : pace.rows_per_s[table].growth();
      (growth > 0 ? added : removed) += std::abs(growth);
    }
    const double wanted = added - removed + owed_rows_[table] / (2 * gap_s_);
    const bool is_kept_empty = removed > 0 && is_nearly_empty(table);
    if (paces_[group].rows_per_s[table].growth() * wanted > 0 && !is_kept_empty &&
        size_matters(table, added - removed)) {
      share = std::max(share, std::min(std::abs(wanted) / (wanted > 0 ? added : removed), 1.0));
    }
  }
  return share * paces_[group].tps;
}

void WriteSkipper::note_skipped(const Span& span, const std::vector<bool>& parked) {
  // A burst of WAL takes no time between windows, so the lag that it leaves there is not the true one.
  if (is_standby_behind(span)) {
    history_.note_standby_lag();
  }
  const double length_s = sim::to_seconds(span.length);
  skipped_s_ += length_s;
  std::vector<postgres::RowCounts> skipped(owed_rows_.size());
  for (std::size_t group = 0; group < parked.size(); ++group) {
    const std::vector<postgres::RowCounts>& real = span.groups[group].rows;
    for (std::size_t table = 0; parked[group] && table < real.size(); ++table) {
      skipped[table].add(paces_[group].rows_per_s[table], length_s);
      skipped[table].add(real[table], -1);
    }
  }
  for (postgres::TableId table = 0; table < skipped.size(); ++table) {
    postgres::RowCounts& rows = skipped[table];
    if (!size_matters(table, rows.growth())) {
      continue;
    }
    const bool is_churned = rows.deleted > 0;
    // What they differ by has really been written, or will be.
    owed_rows_[table] = is_nearly_empty(table) ? 0 : owed_rows_[table] + rows.growth();
    rows.inserted = rows.deleted = (rows.inserted + rows.deleted) / 2;
    for (std::size_t group = 0; is_churned && group < parked.size(); ++group) {
      if (!parked[group] && !span.groups[group].rows.empty() && span.groups[group].rows[table].growth() != 0) {
        unseen_growth_ = {Obstacle::Kind::unseen_growth, server_.table(table).def().name};
      }
    }
  }
  const postgres::ServerStats& stats = span.servers.front().stats;
  const double xids = std::max(xids_per_s_ * length_s - xids_in(stats), 0.0);
  history_.note(xids, skipped);
  server_.checkpointer.note_unsimulated(xids / std::max(xids_in(server_.stats), 1.0), std::max(gap_s_, skipped_s_));
}

}  // namespace xactsim::sampling

// Lets sampling park the groups that write, too. What they would have written goes into the server's SkippedHistory.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "xactsim/postgres/cluster.hpp"
#include "xactsim/sampling/policy.hpp"
#include "xactsim/sampling/skipped_history.hpp"
#include "xactsim/sql/sql.hpp"

namespace xactsim::sampling {

/// An obstacle to skipping writes that shows in the state of the run, whenever it arose.
std::optional<Obstacle> standing_obstacle(const pgsql::Database& database, const SkippedHistory& history);

/// The most that any client does on the standby, or will do.
enum class StandbyUse : std::uint8_t { none, holds_snapshots, queries };

class WriteSkipper final : public Writes {
 public:
  WriteSkipper(const postgres::Cluster& cluster, const pgsql::Database& database, SkippedHistory& history)
      : cluster_{cluster}, server_{cluster.server(postgres::Role::primary)}, database_{database}, history_{history} {}

  [[nodiscard]] std::optional<Obstacle> obstacle() const override;
  [[nodiscard]] bool has_skipped() const override { return history_.has_skipped(); }
  void learn_from(const Span& window, std::span<const Load> loads) override;
  [[nodiscard]] double needed_tps(std::size_t group) const override;

  void note_standby_use(StandbyUse use) { standby_use_ = use; }
  /// Takes each stretch of full detail.
  void note_detail(const Span& span);
  /// Books what the `parked` groups did not do in a stretch that has just been skipped.
  void note_skipped(const Span& span, const std::vector<bool>& parked);

 private:
  struct Pace {
    double tps = 0;
    std::vector<postgres::RowCounts> rows_per_s;  ///< By table.
    bool is_parked = false;
  };

  [[nodiscard]] bool would_standby_notice() const;
  /// In a queue that is kept empty, what a window adds and removes differs only by chance.
  [[nodiscard]] bool is_nearly_empty(postgres::TableId table) const;
  [[nodiscard]] bool size_matters(postgres::TableId table, double growth) const;

  const postgres::Cluster& cluster_;
  Server& server_;
  const pgsql::Database& database_;
  SkippedHistory& history_;
  StandbyUse standby_use_ = StandbyUse::none;
  std::vector<Pace> paces_;  ///< By group.
  /// By table: the rows that it should have gained and has not, as the paces lag behind a load that changes.
  std::vector<double> owed_rows_ = std::vector<double>(database_.catalog().size());
  double gap_s_ = 1;      ///< The time that was skipped between the last two windows.
  double skipped_s_ = 0;  ///< Since the last.
  double xids_per_s_ = 0;
  bool nests_under_overflow_ = false;
  bool is_standby_behind_ = false;
  std::optional<Obstacle> unseen_growth_;
};

}  // namespace xactsim::sampling

#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "xactsim/postgres/backend.hpp"
#include "xactsim/postgres/config.hpp"

namespace xactsim::postgres {

class Table;

/// The limit of ids that never run out.
inline constexpr std::int64_t kEndlessIds = std::numeric_limits<std::int64_t>::max();

/// The ages at which autovacuum starts whatever its settings, and those at which the server refuses to write.
Ages forced_vacuum_ages(const ServerConfig& config);
Ages exhausted_ages(const ServerConfig& config);

/// datfrozenxid and datminmxid, and the truncation of the logs behind them.
class Wraparound {
 public:
  Wraparound(Server& server, const Ages& at_start);

  Ages ages() const;
  std::int64_t xid_age(const TableStats& table) const;
  std::int64_t multixact_age(const TableStats& table) const;
  /// Models MultiXactMemberFreezeThreshold(): autovacuum_multixact_freeze_max_age, or less if members run short.
  std::int64_t multixact_freeze_max_age() const;

  /// Nothing vacuums it, so it holds both back while it lives.
  void add_temp_table(const std::shared_ptr<Table>& table);
  /// The system catalogs have no rows here, and are vacuumed, at no cost, only when their age forces it.
  void vacuum_catalogs_if_due();
  /// Models vac_update_datfrozenxid() and vac_truncate_clog().
  sim::Task<> advance(Backend& backend);

 private:
  struct TempTable {
    std::weak_ptr<Table> table;
    XidPosition relfrozenxid;
    XidPosition relminmxid;
  };

  MultiXactId oldest_multixact() const;

  Server& server_;
  Ages at_start_;
  TableStats database_;  ///< These two use only `relfrozenxid` and `relminmxid`.
  TableStats catalogs_;
  std::vector<TempTable> temp_tables_;
};

}  // namespace xactsim::postgres

#pragma once

#include <initializer_list>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "xactsim/postgres/observer.hpp"
#include "xactsim/strategies/check/ledger.hpp"

namespace xactsim::strategies {

/// A design did something that no order of commits explains. It ends the simulation.
class Violation : public std::runtime_error {
 public:
  Violation(const std::string& summary, std::vector<std::string> history)
      : std::runtime_error{summary}, history_{std::move(history)} {}
  /// Only the steps that bear on it, in order.
  const std::vector<std::string>& history() const { return history_; }

 private:
  std::vector<std::string> history_;
};

struct CheckCounts {
  std::int64_t snapshots = 0;
  std::int64_t visibility_answers = 0;
  std::int64_t row_claims = 0;
  std::int64_t row_waits = 0;
};

/// Holds a running simulation to a `Ledger`, and throws `Violation` if
/// - a row version is visible, or invisible, to a snapshot for which it cannot be;
/// - a backend takes a row that another still holds, or has already updated;
/// - a backend waiting for a row sleeps past the end of the holder's top transaction.
/// Not checked: what a transaction sees of its own writes, which no design decides.
class Checker : public postgres::Observer {
 public:
  using Backend = postgres::Backend;
  using Xid = postgres::Xid;

  const CheckCounts& counts() const { return counts_; }

  void xid_assigned(const Backend& backend, Xid xid, Xid top) override;
  void finishing(const Backend& backend, const postgres::Outcome& outcome) override;
  void finished(const Backend& backend, const postgres::Outcome& outcome) override;
  void locks_released(const Backend& backend, Xid top) override;
  void snapshot_taken(const Backend& backend, const postgres::SnapshotData& snapshot) override;
  void visibility_tested(const Backend& backend, const postgres::SnapshotData& snapshot, const Version& version,
                         bool visible) override;
  void row_wait_began(const Backend& backend, Xid holder, Xid awaited) override;
  void row_claimed(const Backend& backend, postgres::TableId table, postgres::Tid tid,
                   const postgres::Locker& claim) override;
  void version_created(const Backend& backend, postgres::TableId table, postgres::Tid tid) override;

 private:
  struct RowWait {
    const Backend* waiter;
    Xid holder;
    Xid awaited;
    sim::Instant since;
  };

  Step step(const Backend& backend, Step::Kind kind, Xid xid = postgres::kInvalidXid);
  [[noreturn]] void fail(const Backend& backend, const std::string& summary, std::initializer_list<Xid> xids,
                         std::vector<Step> steps = {}) const;

  Tick tick_ = 0;
  Ledger ledger_;
  CheckCounts counts_;
  std::unordered_map<const postgres::SnapshotData*, Step> snapshots_;
  std::map<std::pair<postgres::TableId, postgres::Tid>, std::vector<postgres::Locker>> claims_;
  std::unordered_map<Xid, std::vector<RowWait>> waits_;  ///< By the holder's top xid.
};

}  // namespace xactsim::strategies

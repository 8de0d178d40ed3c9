#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "xactsim/machine/process.hpp"
#include "xactsim/postgres/blame.hpp"
#include "xactsim/postgres/heap/tuple.hpp"
#include "xactsim/postgres/lock/lock_tag.hpp"
#include "xactsim/postgres/lock/lwlock.hpp"
#include "xactsim/postgres/sql_error.hpp"
#include "xactsim/postgres/transam/transaction.hpp"
#include "xactsim/postgres/wait_event.hpp"

namespace xactsim::postgres {

class Server;
class Table;
struct BufferDesc;
using machine::Cost;
using machine::Symbol;

/// What other backends can see of this one: PGPROC.
struct PgProc {
  Xid xid = kInvalidXid;
  Xid xmin = kInvalidXid;
  std::vector<Xid> subxids;
  bool overflowed = false;
  bool lw_waiting = false;
  const Outcome* group_request = nullptr;  ///< Set while a group's leader has still to act for it.
  const HeldLock* awaited_lock = nullptr;
  bool recovery_conflict = false;  ///< Replay has given up waiting for it.
  bool holds_up_replay = false;    ///< With a lock, which only the end of its transaction releases.
  std::vector<HeldLock> locks;
  machine::CacheLine line;         ///< With its links in wait lists, which others write.
  machine::CacheLine subxid_line;  ///< The one that holds the latest of `subxids`.
  bool has_had_subxids = false;    ///< In this transaction.
};

/// What a backend remembers in order to stay out of shared memory.
struct LocalCaches {
  Xid recent_xmin = kFirstNormalXid;
  Xid horizon = kFirstNormalXid;          ///< Versions deleted before it are dead to all.
  Xid horizon_computed_at = kInvalidXid;  ///< The `recent_xmin` of that time.
  bool horizon_expired = false;           ///< A design wants it computed before the next page is read.
  Xid finished_xid = kInvalidXid;         ///< The last one found not to be in progress.
  Xid fetched_xid = kInvalidXid;          ///< The last one found with a final status.
  bool fetched_committed = false;
  MultiXactId oldest_member_multixact = 0;
  MultiXactId oldest_visible_multixact = 0;
  std::vector<MultiXactId> multixacts;  ///< Most recently used last.
  std::vector<BufferDesc*> pins;
  std::int64_t page_searches = 0;
  bool statement_has_logged = false;
  const Table* statement_indexed = nullptr;  ///< To whose indexes the statement has last added.
  std::size_t wal_insert_lock = 0;
  std::vector<std::pair<std::uint32_t, BlockNumber>> insert_targets;  ///< By table id.
  int spins_per_delay = 100;
  std::uint32_t local_xid = 0;              ///< Counts its transactions.
  bool is_cold = false;                     ///< It began while time was counted, and so pays for reading the catalogs.
  std::vector<LockTag> opened_relations{};  ///< Since then.
};

/// The settings that a session may change. They start as the server's; a zero timeout is off.
struct SessionSettings {
  Isolation default_isolation = Isolation::read_committed;
  bool default_read_only = false;
  bool default_deferrable = false;
  bool synchronous_commit = true;
  StandbyWait standby_wait = StandbyWait::flush;
  sim::Duration statement_timeout{};
  sim::Duration lock_timeout{};
  sim::Duration idle_in_transaction_timeout{};  ///< For the client's side to enforce.
  sim::Duration transaction_timeout{};
  sim::Duration deadlock_timeout = std::chrono::seconds{1};
  PlanCacheMode plan_cache_mode = PlanCacheMode::automatic;
};

/// A server process. `Server::connect` makes one; `co_await process().start()` before it does any work.
class Backend {
 public:
  /// The time between two statements when the client shares the server's cores.
  struct RoundTrip : machine::Process::Exchange {
    void await_resume() const {
      Exchange::await_resume();
      backend.end_wait();
    }
    Backend& backend;
  };

  Backend(Server& server, int id);

  int id() const { return id_; }
  Server& server() const { return server_; }
  bool in_recovery() const { return in_recovery_; }
  machine::Process& process() { return process_; }
  Transaction& transaction() { return transaction_; }
  const Transaction& transaction() const { return transaction_; }
  sim::Instant now() const { return process_.now(); }
  void charge(Cost cost, std::int64_t times = 1) { process_.charge(cost, times); }
  void open_relation(LockTag relation) {
    if (caches.is_cold) {
      read_catalogs_for(relation);
    }
  }

  /// Sends the reply to the client, which is a process too, and waits in ClientRead for its next message.
  RoundTrip round_trip() {
    const RoundTrip trip{process_.exchange_with(client_, Cost::client_statement), *this};
    begin_wait(WaitEvent::client_read);
    return trip;
  }
  /// Leaves the CPU for `span`, or until replay cancels a query that sleeps or a transaction that idles.
  sim::Task<> sleep(sim::Duration span, WaitEvent event);
  /// As `sleep`, but a timeout ends it with an error.
  sim::Task<> pg_sleep(sim::Duration span);

  /// TransactionXmin: no xid before it is of interest to this transaction.
  Xid transaction_xmin() const { return proc.xmin != kInvalidXid ? proc.xmin : caches.recent_xmin; }

  /// Starts the statement timeout's clock.
  void begin_statement() {
    caches.statement_has_logged = false;
    caches.statement_indexed = nullptr;
    const bool timed = settings.statement_timeout > sim::Duration::zero();
    statement_deadline_ = timed ? now() + settings.statement_timeout : sim::Instant::never();
  }
  /// Starts and stops the transaction timeout's.
  void begin_transaction() {
    ++caches.local_xid;
    const bool timed = settings.transaction_timeout > sim::Duration::zero();
    transaction_deadline_ = timed ? now() + settings.transaction_timeout : sim::Instant::never();
  }
  void end_transaction();
  sim::Instant transaction_deadline() const { return transaction_deadline_; }
  /// When either timeout ends the running statement.
  sim::Instant statement_deadline() const { return std::min(statement_deadline_, transaction_deadline_); }
  /// Models CHECK_FOR_INTERRUPTS(): throws after a timeout or a recovery conflict.
  void check_for_interrupts() {
    process_.machine().simulator().beat();
    if (now() >= statement_deadline() || proc.recovery_conflict) {
      throw take_interrupt();
    }
  }
  /// The error for the interrupt that is due. One that ends the session is due again until the transaction has ended.
  SqlError take_interrupt();
  /// Models CancelVirtualTransaction(), for a conflict with recovery. `counter` counts it if it ends in an error.
  void cancel_for_recovery(std::int64_t ServerStats::*counter);

  void begin_wait(WaitEvent event) {
    wait_event_ = event;
    waiting_since_ = now();
  }
  void end_wait();
  WaitEvent wait_event() const { return wait_event_; }
  sim::Instant waiting_since() const { return waiting_since_; }
  /// All its finished waits in Lock:tuple and Lock:transactionid.
  sim::Duration row_lock_wait() const { return row_lock_wait_; }

  SessionSettings settings;
  PgProc proc;
  LocalCaches caches;
  LwLockRequest lwlock_request;  ///< Its latest.
  int held_lwlocks = 0;          ///< With the one that it is acquiring.
  /// It runs only for what it leaves behind in the tables. Neither its time nor its lookups are counted.
  bool is_parked = false;
  /// Ends a sleep that the client's side does on the backend's behalf.
  std::function<void()> on_cancel;
  DesignState design_state;

  Blame* blame;                              ///< The running statement's. Never null.
  WaitSeconds* wait_tally = nullptr;         ///< Gets its finished waits too, if set.
  const std::string* checked_key = nullptr;  ///< The foreign key that it is checking, if any.
  /// Totals, for `VersionMeter`.
  std::int64_t versions_passed = 0;
  std::int64_t new_versions_passed = 0;  ///< Of those, the ones whose writer its snapshot takes as running.
  sim::Duration xid_lookup_time{};
  std::int64_t blks_read = 0;  ///< Its own part of the server's count.

 private:
  void read_catalogs_for(LockTag relation);

  Server& server_;
  int id_;
  bool in_recovery_;
  WaitEvent wait_event_ = WaitEvent::none;
  sim::Instant waiting_since_;
  sim::Instant statement_deadline_ = sim::Instant::never();
  sim::Instant transaction_deadline_ = sim::Instant::never();
  bool sleeps_on_latch_ = false;
  std::int64_t ServerStats::*conflict_counter_ = nullptr;
  sim::Duration row_lock_wait_{};
  machine::Process process_;
  machine::Process client_;
  Transaction transaction_;
};

}  // namespace xactsim::postgres

#include "xactsim/machine/costs.hpp"

#include <algorithm>

namespace xactsim::machine {
namespace {

constexpr std::array<std::string_view, kSymbolCount> kSymbolNames{
    "pgbench",
    "context_switches",
    "wake_ups",
    "file_io",
    "messages",
    "parsing",
    "planning",
    "binding",
    "executing",
    "utility_commands",
    "plpgsql",
    "transactions",
    "subtransactions",
    "indexes",
    "HeapTupleSatisfiesVisibility",
    "writing_rows",
    "pruning",
    "pinning_pages",
    "inserting_wal",
    "GetSnapshotData",
    "XidInMVCCSnapshot",
    "TransactionIdIsInProgress",
    "ComputeXidHorizons",
    "updating_proc_array",
    "slru_pages",
    "hash_search_with_hash_value",
    "heavyweight_locks",
    "LWLockAttemptLock",
    "LWLockRelease",
    "LWLockQueueSelf",
    "LWLockWakeup",
    "replaying_wal",
    "StandbyReleaseLocks",
    "StandbyReleaseOldLocks",
    "LWLockWaitListLock",
    "data_file_io",
    "connecting",
    "predicate_locks",
};

using enum CostKind;

constexpr std::array<CostInfo, kCostCount> kCosts{{
    {Cost::cpu_scale, "cpu_scale", ratio, Symbol::executor,
     "multiplies every cost of CPU work; 2 is a processor half as fast"},
    {Cost::smt_slowdown, "smt_slowdown", ratio, Symbol::executor,
     "how much longer CPU work takes while the core's other thread is busy"},
    {Cost::cross_socket_factor, "cross_socket_factor", ratio, Symbol::executor,
     "how much longer a cache line takes to move between sockets"},
    {Cost::cold_slowdown, "cold_slowdown", ratio, Symbol::executor,
     "how much longer a statement takes once others have evicted its backend from the CPU's caches"},
    {Cost::cached_backends_per_core, "cached_backends_per_core", ratio, Symbol::executor,
     "how many backends with a simple SELECT the outer cache holds for each core"},
    {Cost::inner_cache_backends, "inner_cache_backends", ratio, Symbol::executor,
     "how many of them a core's own cache holds"},
    {Cost::inner_cache_share,
     "inner_cache_share",
     ratio,
     Symbol::executor,
     "how much of what cold_slowdown adds is paid by a backend that has lost only its core's own cache",
     {0.001, 1, 1}},
    {Cost::wake_lines,
     "wake_lines",
     ratio,
     Symbol::executor,
     "how many of the kernel's cache lines go to a lock's waker, and then back to the sleeper",
     {0.001, 1000, 0}},
    {Cost::message_overlap,
     "message_overlap",
     ratio,
     Symbol::executor,
     "how much of message_ns and client_statement_ns comes after the sending, and so overlaps the other side's work",
     {0.001, 1, 0}},
    {Cost::all_core_slowdown, "all_core_slowdown", ratio, Symbol::executor,
     "how much longer CPU work takes with every core busy, at a lower clock and with less cache for each"},
    {Cost::same_cache_factor, "same_cache_factor", ratio, Symbol::executor,
     "how much of its usual time a cache line takes to move between cores that share an outer cache"},
    {Cost::cas_keeps_line,
     "cas_keeps_line",
     ratio,
     Symbol::executor,
     "the chance that a core still has a contended line when it retries a compare-and-swap",
     {0.001, 1, 1}},
    {Cost::pgxact_miss_factor, "pgxact_miss_factor", ratio, Symbol::executor,
     "how much longer a miss takes in the scan of PGXACT (13), whose branches depend on what it finds"},
    {Cost::ending_share,
     "ending_share",
     ratio,
     Symbol::executor,
     "how much of executor_start_ns and transaction_ns is spent at the end, while the rows are still locked",
     {0.001, 1, 0}},
    {Cost::speed_spread,
     "speed_spread",
     ratio,
     Symbol::executor,
     "the standard deviation of the time that backends take for the same work at the same moment, as a share",
     {0, kMostSpeedSpread, 0}},
    {Cost::cache_line_transfer, "cache_line_transfer_ns", hardware, Symbol::lwlock_attempt,
     "how long a move to another core of the socket keeps a cache line from serving others"},
    {Cost::cache_line_request, "cache_line_request_ns", hardware, Symbol::lwlock_attempt,
     "the rest of that move's time on an idle machine, which overlaps any queueing"},
    {Cost::atomic, "atomic_ns", hardware, Symbol::lwlock_attempt, "an atomic operation on a line that this core owns"},
    {Cost::pause, "pause_ns", hardware, Symbol::lwlock_wait_list, "one turn of a loop that spins on a lock"},
    {Cost::wake_call, "wake_call_ns", software, Symbol::kernel_wake, "the system call that wakes a sleeper"},
    {Cost::wake_latency, "wake_latency_ns", hardware, Symbol::kernel_wake,
     "from that call until the sleeper can run on another thread"},
    {Cost::latch_wake, "latch_wake_ns", software, Symbol::kernel_wake,
     "what it adds to the call if the sleeper waits on a latch, which takes a signal"},
    {Cost::latch_sleep, "latch_sleep_ns", software, Symbol::kernel_schedule,
     "what a latch adds for the sleeper: setting a timer, polling, and reading the signal"},
    {Cost::sleep_overshoot, "sleep_overshoot_ns", hardware, Symbol::kernel_wake,
     "how much later than asked a timed sleep ends, on average"},
    {Cost::deep_idle_after, "deep_idle_after_ns", hardware, Symbol::kernel_wake,
     "how long a core is idle before it sleeps deeply"},
    {Cost::deep_idle_wake, "deep_idle_wake_ns", hardware, Symbol::kernel_wake,
     "how much longer it then takes to run a process"},
    {Cost::context_switch, "context_switch_ns", software, Symbol::kernel_schedule,
     "putting a process on a hardware thread"},
    {Cost::time_slice,
     "time_slice_ns",
     hardware,
     Symbol::kernel_schedule,
     "how long a process runs while others wait for a thread",
     {1000, kMostNanoseconds, 0}},
    {Cost::page_read, "page_read_ns", hardware, Symbol::kernel_file_io,
     "opening a file, reading 8 kB from the kernel's cache and closing it"},
    {Cost::page_write, "page_write_ns", hardware, Symbol::kernel_file_io, "writing 8 kB to the kernel's cache"},
    {Cost::fsync, "fsync_ns", hardware, Symbol::kernel_file_io, "making a write durable"},
    {Cost::disk_read, "disk_read_ns", hardware, Symbol::data_file_io, "reading 8 kB from an idle disk"},
    {Cost::disk_operation, "disk_operation_ns", hardware, Symbol::data_file_io,
     "a second over the disk's limit on operations"},
    {Cost::network, "network_ns", hardware, Symbol::socket, "one way from the primary to the standby"},
    {Cost::client_statement, "client_statement_ns", software, Symbol::client,
     "pgbench's work to send a statement and read the reply"},
    {Cost::message, "message_ns", software, Symbol::socket, "the backend's work to read a message and send the reply"},
    {Cost::parse, "parse_ns", software, Symbol::parser, "parsing and analysing a statement"},
    {Cost::plan, "plan_ns", software, Symbol::planner, "planning a statement, for each table in it with one operator"},
    {Cost::plan_operator, "plan_operator_ns", software, Symbol::planner,
     "analysing and planning each further operator"},
    {Cost::plan_upper_node, "plan_upper_node_ns", software, Symbol::planner, "planning each aggregate or sort"},
    {Cost::plan_join, "plan_join_ns", software, Symbol::planner, "estimating the rows of each join"},
    {Cost::plan_join_order, "plan_join_order_ns", software, Symbol::planner,
     "trying one way to join two sets of tables"},
    {Cost::plan_index, "plan_index_ns", software, Symbol::planner,
     "opening and considering each further index of a table"},
    {Cost::plan_partition, "plan_partition_ns", software, Symbol::planner,
     "planning each partition that is not pruned"},
    {Cost::plan_column, "plan_column_ns", software, Symbol::planner,
     "parsing and planning each further column that a query returns"},
    {Cost::plan_list_item, "plan_list_item_ns", software, Symbol::planner,
     "parsing and planning each further item of an IN list"},
    {Cost::bind, "bind_ns", software, Symbol::plan_cache, "binding a parameter to a cached plan"},
    {Cost::bind_parameter, "bind_parameter_ns", software, Symbol::plan_cache, "sending and reading each further one"},
    {Cost::executor_start, "executor_start_ns", software, Symbol::executor, "starting and ending the executor"},
    {Cost::partition_start, "partition_start_ns", software, Symbol::executor,
     "starting and ending the scan of each partition"},
    {Cost::column_start, "column_start_ns", software, Symbol::executor,
     "preparing and describing each further column that a query returns"},
    {Cost::utility, "utility_ns", software, Symbol::utility,
     "parsing and running a command such as BEGIN or SAVEPOINT"},
    {Cost::row, "row_ns", software, Symbol::executor, "filtering and projecting one row"},
    {Cost::row_send, "row_send_ns", software, Symbol::socket,
     "sending a row after the first, and the client's reading it"},
    {Cost::value_send, "value_send_ns", software, Symbol::socket, "the same for each further column of each row"},
    {Cost::kilobyte_send, "kilobyte_send_ns", software, Symbol::socket,
     "the same for each kilobyte of text in the rows"},
    {Cost::plpgsql_statement, "plpgsql_statement_ns", software, Symbol::plpgsql,
     "one PL/pgSQL statement or simple expression"},
    {Cost::create_table, "create_table_ns", software, Symbol::utility, "creating or dropping a table"},
    {Cost::fork, "fork_ns", software, Symbol::connecting, "the postmaster's work for one connection"},
    {Cost::backend_start, "backend_start_ns", software, Symbol::connecting,
     "a new backend's work until it is ready for a query"},
    {Cost::backend_exit, "backend_exit_ns", software, Symbol::connecting, "ending a backend's process"},
    {Cost::first_query, "first_query_ns", software, Symbol::connecting,
     "what a new backend's empty caches add to its first query of a table"},
    {Cost::relation_open, "relation_open_ns", software, Symbol::connecting,
     "what they add for each table and index that it opens"},
    {Cost::transaction, "transaction_ns", software, Symbol::transaction,
     "the private part of starting and ending a transaction"},
    {Cost::xid_assign, "xid_assign_ns", software, Symbol::end_transaction, "taking an xid, under its lock"},
    {Cost::xid_end, "xid_end_ns", software, Symbol::end_transaction,
     "setting an xid's outcome in clog, and again taking it out of the proc array, each under its lock"},
    {Cost::subxact_start, "subxact_start_ns", software, Symbol::subtransaction, "starting a subtransaction"},
    {Cost::subxact_notify, "subxact_notify_ns", software, Symbol::subtransaction,
     "what eager start adds: setting up NOTIFY state at every level"},
    {Cost::subxact_end, "subxact_end_ns", software, Symbol::subtransaction,
     "the private part of ending a subtransaction"},
    {Cost::subxact_level, "subxact_level_ns", software, Symbol::subtransaction,
     "each open subtransaction that is passed while a backend looks for an xid among its own"},
    {Cost::subxact_level_near, "subxact_level_near_ns", software, Symbol::subtransaction,
     "the same while at most 128 are open, which stay in the CPU's first cache"},
    {Cost::page_extend, "page_extend_ns", hardware, Symbol::kernel_file_io,
     "adding 8 kB to a file, and freeing a buffer for it"},
    {Cost::lock_table, "lock_table_ns", software, Symbol::lock_manager,
     "finding, adding or removing a heavyweight lock, under its partition's lock"},
    {Cost::index_descent, "index_descent_ns", software, Symbol::index,
     "descending a B-tree that is in the CPU's cache"},
    {Cost::index_key, "index_key_ns", software, Symbol::index, "descending it again, for a further key of an IN list"},
    {Cost::index_entry, "index_entry_ns", software, Symbol::index, "each index entry read"},
    {Cost::killed_entry, "killed_entry_ns", software, Symbol::index,
     "each index entry stepped over as known to be dead"},
    {Cost::index_insert, "index_insert_ns", software, Symbol::index, "adding an index entry, descent included"},
    {Cost::index_append, "index_append_ns", software, Symbol::index,
     "the same on the index's last leaf, or for a statement's further rows"},
    {Cost::buffer_lookup, "buffer_lookup_ns", software, Symbol::buffer_pin, "finding a cached data page"},
    {Cost::cold_index_page, "cold_index_page_ns", software, Symbol::index,
     "the CPU's cache misses in the search of an index page, for each doubling of the pages in use beyond 1 MB"},
    {Cost::cold_heap_page, "cold_heap_page_ns", software, Symbol::index,
     "the same at a page of the table that an index leads to"},
    {Cost::buffer_miss, "buffer_miss_ns", software, Symbol::data_file_io,
     "taking a shared buffer, and reading a data page into it from the kernel's cache"},
    {Cost::tuple_check, "tuple_check_ns", software, Symbol::visibility, "reading one row version's header"},
    {Cost::heap_write, "heap_write_ns", software, Symbol::heap_write, "replacing a row version with a new one"},
    {Cost::heap_insert, "heap_insert_ns", software, Symbol::heap_write, "forming and placing a new row"},
    {Cost::heap_lock, "heap_lock_ns", software, Symbol::heap_write, "marking a row version locked or deleted"},
    {Cost::prune_tuple, "prune_tuple_ns", software, Symbol::heap_prune, "each row version on a page being pruned"},
    {Cost::buffer_scan, "buffer_scan_ns", software, Symbol::buffer_pin,
     "each shared buffer that is checked when a table is truncated"},
    {Cost::page_truncate, "page_truncate_ns", software, Symbol::heap_prune,
     "dropping each page that is cut off from the buffers and the file"},
    {Cost::wal_record, "wal_record_ns", software, Symbol::wal_insert, "assembling a WAL record"},
    {Cost::wal_copy, "wal_copy_ns", software, Symbol::wal_insert,
     "giving a statement's first record a place and copying it there, under an insertion lock"},
    {Cost::wal_copy_again, "wal_copy_again_ns", software, Symbol::wal_insert,
     "the same for each further record, which finds the CPU's caches warm"},
    {Cost::wal_kilobyte, "wal_kilobyte_ns", software, Symbol::wal_insert, "each kB of a WAL record"},
    {Cost::slru_slot, "slru_slot_ns", software, Symbol::slru, "each buffer compared while searching an SLRU"},
    {Cost::slru_hash_lookup, "slru_hash_lookup_ns", software, Symbol::slru,
     "finding an SLRU buffer through a hash table"},
    {Cost::slru_entry, "slru_entry_ns", software, Symbol::slru, "reading or setting one SLRU entry"},
    {Cost::slru_zero_page, "slru_zero_page_ns", software, Symbol::slru, "zeroing a new SLRU page"},
    {Cost::parent_hash_entry, "parent_hash_entry_ns", software, Symbol::parent_hash,
     "finding, adding or removing an entry of a shared hash table"},
    {Cost::snapshot, "snapshot_ns", software, Symbol::snapshot, "the fixed part of taking a snapshot"},
    {Cost::procarray_entry, "procarray_entry_ns", software, Symbol::snapshot,
     "each connection in a scan of the dense xid array (14 and later)"},
    {Cost::pgxact_entry, "pgxact_entry_ns", software, Symbol::snapshot, "each connection in a scan of PGXACT (13)"},
    {Cost::xid_copy, "xid_copy_ns", software, Symbol::snapshot, "each xid copied into a snapshot"},
    {Cost::xip_linear, "xip_linear_ns", software, Symbol::xid_in_snapshot, "each xid compared in a linear search"},
    {Cost::xip_simd, "xip_simd_ns", software, Symbol::xid_in_snapshot, "each xid compared in a SIMD search"},
    {Cost::xip_hash_insert, "xip_hash_insert_ns", software, Symbol::xid_in_snapshot,
     "each xid put in a snapshot's hash table"},
    {Cost::xip_hash_probe, "xip_hash_probe_ns", software, Symbol::xid_in_snapshot, "one search of that table"},
    {Cost::xip_sort, "xip_sort_ns", software, Symbol::xid_in_snapshot, "sorting n xids, for each of n log2 n"},
    {Cost::xip_bisect, "xip_bisect_ns", software, Symbol::xid_in_snapshot, "each step of a binary search"},
    {Cost::redo_record, "redo_record_ns", software, Symbol::redo, "reading, checking and applying a WAL record"},
    {Cost::standby_lock_scan, "standby_lock_scan_ns", software, Symbol::standby_release_locks,
     "each replayed lock or bucket visited"},
}};

constexpr bool is_in_enum_order() {
  for (std::size_t i = 0; i < kCosts.size(); ++i) {
    if (kCosts[i].cost != static_cast<Cost>(i)) {
      return false;
    }
  }
  return !kSymbolNames.back().empty();
}
static_assert(is_in_enum_order());

}  // namespace

std::string_view name_of(Symbol symbol) { return kSymbolNames[static_cast<std::size_t>(symbol)]; }

std::span<const CostInfo> cost_table() { return kCosts; }

Costs::Costs() {
  for (const CostInfo& info : kCosts) {
    (*this)[info.cost] = info.range.neutral;
  }
}

bool has_footprint(Cost cost) {
  constexpr std::array kSteps{Cost::message,         Cost::parse,           Cost::plan,           Cost::plan_operator,
                              Cost::plan_upper_node, Cost::plan_index,      Cost::plan_partition, Cost::bind,
                              Cost::executor_start,  Cost::partition_start, Cost::utility,        Cost::transaction,
                              Cost::index_descent,   Cost::index_insert,    Cost::heap_write,     Cost::heap_lock,
                              Cost::wal_record,      Cost::latch_sleep,     Cost::latch_wake,     Cost::index_append,
                              Cost::heap_insert,     Cost::plan_join};
  return std::ranges::find(kSteps, cost) != kSteps.end();
}

double Costs::simple_select_ns() const {
  const Costs& own = *this;
  return own[Cost::message] + own[Cost::parse] + own[Cost::plan] + own[Cost::executor_start] + own[Cost::transaction] +
         own[Cost::index_descent];
}

double Costs::overlap_ns() const {
  return (*this)[Cost::message_overlap] * ((*this)[Cost::message] + (*this)[Cost::client_statement]);
}

Costs Costs::uniform(double nanoseconds) {
  Costs costs;
  for (const CostInfo& info : kCosts) {
    costs[info.cost] = info.kind == ratio ? costs[info.cost] : nanoseconds;
  }
  costs[Cost::time_slice] = 3e6;
  return costs;
}

}  // namespace xactsim::machine

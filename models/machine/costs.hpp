#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace xactsim::machine {

/// A line of the simulated profile: where CPU time is booked.
enum class Symbol : std::uint8_t {
  client,
  kernel_schedule,
  kernel_wake,
  kernel_file_io,
  socket,
  parser,
  planner,
  plan_cache,
  executor,
  utility,
  plpgsql,
  transaction,
  subtransaction,
  index,
  visibility,
  heap_write,
  heap_prune,
  buffer_pin,
  wal_insert,
  snapshot,
  xid_in_snapshot,
  xid_in_progress,
  horizons,
  end_transaction,
  slru,
  parent_hash,
  lock_manager,
  lwlock_attempt,
  lwlock_release,
  lwlock_queue,
  lwlock_wakeup,
  redo,
  standby_release_locks,
  standby_release_old_locks,
  lwlock_wait_list,
  data_file_io,
  connecting,
  predicate_locks,
  count
};
constexpr std::size_t kSymbolCount = static_cast<std::size_t>(Symbol::count);

/// The name of the PostgreSQL function that perf would show, or a plain label for a phase that spans many.
std::string_view name_of(Symbol symbol);

/// With more, some work would take hardly any time.
constexpr double kMostSpeedSpread = 0.5;
constexpr double kMostNanoseconds = 1e10;

/// Every number that turns work into time. `cost_table` says what each one means.
enum class Cost : std::uint8_t {
  // Ratios.
  cpu_scale,
  smt_slowdown,
  cross_socket_factor,
  cold_slowdown,
  cached_backends_per_core,
  inner_cache_backends,
  inner_cache_share,
  wake_lines,
  message_overlap,
  all_core_slowdown,
  same_cache_factor,
  cas_keeps_line,
  pgxact_miss_factor,
  ending_share,
  speed_spread,
  // Hardware and operating system.
  cache_line_transfer,
  cache_line_request,
  atomic,
  pause,
  wake_call,
  wake_latency,
  latch_wake,
  latch_sleep,
  sleep_overshoot,
  deep_idle_after,
  deep_idle_wake,
  context_switch,
  time_slice,
  page_read,
  page_write,
  fsync,
  disk_read,
  disk_operation,
  network,
  // Statements.
  client_statement,
  message,
  parse,
  plan,
  plan_operator,
  plan_upper_node,
  plan_join,
  plan_join_order,
  plan_index,
  plan_partition,
  plan_column,
  plan_list_item,
  bind,
  bind_parameter,
  executor_start,
  partition_start,
  column_start,
  utility,
  row,
  row_send,
  value_send,
  kilobyte_send,
  plpgsql_statement,
  create_table,
  // Connections.
  fork,
  backend_start,
  backend_exit,
  first_query,
  relation_open,
  // Transactions.
  transaction,
  xid_assign,
  xid_end,
  subxact_start,
  subxact_notify,
  subxact_end,
  subxact_level,
  subxact_level_near,
  page_extend,
  lock_table,
  // Tables.
  index_descent,
  index_key,
  index_entry,
  killed_entry,
  index_insert,
  index_append,
  buffer_lookup,
  cold_index_page,
  cold_heap_page,
  buffer_miss,
  tuple_check,
  heap_write,
  heap_insert,
  heap_lock,
  prune_tuple,
  buffer_scan,
  page_truncate,
  // Logs.
  wal_record,
  wal_copy,
  wal_copy_again,
  wal_kilobyte,
  slru_slot,
  slru_hash_lookup,
  slru_entry,
  slru_zero_page,
  parent_hash_entry,
  // Snapshots.
  snapshot,
  procarray_entry,
  pgxact_entry,
  xid_copy,
  xip_linear,
  xip_simd,
  xip_hash_insert,
  xip_hash_probe,
  xip_sort,
  xip_bisect,
  // Replay.
  redo_record,
  standby_lock_scan,
  count
};
constexpr std::size_t kCostCount = static_cast<std::size_t>(Cost::count);

enum class CostKind : std::uint8_t {
  ratio,     ///< A plain factor.
  hardware,  ///< Nanoseconds, as given.
  software,  ///< Nanoseconds of CPU work, multiplied by `cpu_scale`.
};

struct CostInfo {
  Cost cost;
  std::string_view key;  ///< Its name in profiles and under `machine.costs`, unit included.
  CostKind kind;
  Symbol symbol;
  std::string_view meaning;
  struct Range {
    double least;
    double most;
    double neutral;  ///< With which it has no effect.
  };
  Range range = kind == CostKind::ratio ? Range{0.001, 1000, 1} : Range{0, kMostNanoseconds, 0};
};

/// Whether the step works on private memory that the statement has not used before.
bool has_footprint(Cost cost);

/// In the order of `Cost`.
std::span<const CostInfo> cost_table();

/// The value of each cost, in nanoseconds or as a ratio. A new one takes no time, and its ratios have no effect.
class Costs {
 public:
  Costs();
  /// Every time cost set to `nanoseconds`, but for a time slice of 3 ms.
  static Costs uniform(double nanoseconds);
  /// Its steps that have a footprint.
  double simple_select_ns() const;
  /// Of one exchange between a client and a backend on different threads.
  double overlap_ns() const;

  double& operator[](Cost cost) { return values_[static_cast<std::size_t>(cost)]; }
  double operator[](Cost cost) const { return values_[static_cast<std::size_t>(cost)]; }

 private:
  std::array<double, kCostCount> values_{};
};

/// What a compare-and-swap that found the word changed does next.
enum class CasRetry : std::uint8_t {
  keep_line,  ///< Retries at once, which succeeds if its core still has the line: see `Cost::cas_keeps_line`.
  requeue,    ///< Always queues for the line again.
};

struct MachineConfig {
  int cores = 1;  ///< Physical cores over all sockets.
  int threads_per_core = 1;
  int sockets = 1;
  CasRetry cas_retry = CasRetry::keep_line;
  Costs costs;
  /// The chance that a process stalls for a random time before a shared access. It shakes out rare interleavings.
  double perturbation = 0;
  int cores_per_cache = 0;  ///< That share an outer cache; 0 for all those of a socket.
  std::map<std::string, double, std::less<>> declared_costs{};  ///< Those of designs, by name, in nanoseconds.
  std::optional<double> memory_bytes{};                         ///< Empty if the kernel's cache holds all the data.
};

}  // namespace xactsim::machine

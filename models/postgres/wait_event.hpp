#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "xactsim/postgres/declarations.hpp"

namespace xactsim::postgres {

/// What pg_stat_activity would show. The LWLock tranches come first.
enum class WaitEvent : std::uint8_t {
  xid_gen,
  proc_array,
  subtrans_slru,
  subtrans_buffer,
  xact_slru,
  xact_buffer,
  multixact_gen,
  multixact_offset_slru,
  multixact_offset_buffer,
  multixact_member_slru,
  multixact_member_buffer,
  wal_insert,
  wal_write_lock,
  buffer_content,
  buffer_mapping,
  lock_manager,
  sync_rep_lock,
  serializable_xact_hash,
  serializable_finished_list,
  serializable_predicate_list,
  predicate_lock_manager,
  serial_control,
  commit_ts_slru,
  commit_ts,
  csn_slru,
  csn_buffer,
  commit_seq_no,
  subtrans_hash,
  first_declared_tranche,  ///< This and those up to the next are for designs.

  lock_transactionid = first_declared_tranche + kMostDeclaredTranches,
  lock_tuple,
  lock_relation,
  lock_advisory,
  lock_extend,
  lock_virtualxid,
  lock_object,
  buffer_shared,  ///< From 19 on, where `buffer_content` is left with the exclusive mode.
  data_file_extend,
  data_file_read,
  data_file_write,
  buffer_io,
  slru_read,
  slru_write,
  slru_sync,
  wal_write,
  wal_sync,
  procarray_group_update,
  xact_group_update,
  recovery_conflict_snapshot,
  sync_rep,
  safe_snapshot,
  spin_delay,
  pg_sleep,
  vacuum_truncate,
  client_read,
  none,  ///< On a CPU, or waiting for one.
};
constexpr std::size_t kTrancheCount = static_cast<std::size_t>(WaitEvent::lock_transactionid);
constexpr std::size_t kWaitEventCount = static_cast<std::size_t>(WaitEvent::none);
/// By `WaitEvent`. Seconds, as a sum over backends can pass the range of a `Duration`.
using WaitSeconds = std::array<double, kWaitEventCount>;

/// "Type:Name", as `version` spells it.
std::string_view name_of(WaitEvent event, int version);

/// The number of a design's own tranche, if the event is one.
constexpr std::optional<std::size_t> declared_number(WaitEvent event) {
  const std::size_t number =
      static_cast<std::size_t>(event) - static_cast<std::size_t>(WaitEvent::first_declared_tranche);
  return number < kMostDeclaredTranches ? std::optional{number} : std::nullopt;
}

/// Whether `version` has the event. Where it has not, pg_stat_activity shows the time as running.
bool is_reported(WaitEvent event, int version);

}  // namespace xactsim::postgres

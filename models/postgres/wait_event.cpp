#include "xactsim/postgres/wait_event.hpp"

#include <array>

namespace xactsim::postgres {

std::string_view name_of(WaitEvent event, int version) {
  /// An empty name is the same as in 13.
  struct Names {
    std::string_view in_13;
    std::string_view in_12{};
    std::string_view since_17{};
  };
  static constexpr std::array<Names, kWaitEventCount - kMostDeclaredTranches + 1> kNames{{
      {"LWLock:XidGen", "LWLock:XidGenLock"},
      {"LWLock:ProcArray", "LWLock:ProcArrayLock"},
      {"LWLock:SubtransSLRU", "LWLock:SubtransControlLock"},
      {"LWLock:SubtransBuffer", "LWLock:subtrans"},
      {"LWLock:XactSLRU", "LWLock:CLogControlLock"},
      {"LWLock:XactBuffer", "LWLock:clog"},
      {"LWLock:MultiXactGen", "LWLock:MultiXactGenLock"},
      {"LWLock:MultiXactOffsetSLRU", "LWLock:MultiXactOffsetControlLock"},
      {"LWLock:MultiXactOffsetBuffer", "LWLock:multixact_offset"},
      {"LWLock:MultiXactMemberSLRU", "LWLock:MultiXactMemberControlLock"},
      {"LWLock:MultiXactMemberBuffer", "LWLock:multixact_member"},
      {"LWLock:WALInsert", "LWLock:wal_insert"},
      {"LWLock:WALWrite", "LWLock:WALWriteLock"},
      {"LWLock:BufferContent", "LWLock:buffer_content"},
      {"LWLock:BufferMapping", "LWLock:buffer_mapping"},
      {"LWLock:LockManager", "LWLock:lock_manager"},
      {"LWLock:SyncRep", "LWLock:SyncRepLock"},
      {"LWLock:SerializableXactHash", "LWLock:SerializableXactHashLock"},
      {"LWLock:SerializableFinishedList", "LWLock:SerializableFinishedListLock"},
      {"LWLock:SerializablePredicateList", "LWLock:SerializablePredicateLockListLock"},
      {"LWLock:PredicateLockManager", "LWLock:predicate_lock_manager"},
      {"LWLock:SerialSLRU", "LWLock:OldSerXidLock", "LWLock:SerialControl"},
      {"LWLock:CommitTsSLRU", "LWLock:CommitTsControlLock"},
      {"LWLock:CommitTs", "LWLock:CommitTsLock"},
      {"LWLock:CsnLogSLRU"},
      {"LWLock:CsnLogBuffer"},
      {"LWLock:CommitSeqNo"},
      {"LWLock:SubtransHash"},
      {"Lock:transactionid"},
      {"Lock:tuple"},
      {"Lock:relation"},
      {"Lock:advisory"},
      {"Lock:extend"},
      {"Lock:virtualxid"},
      {"Lock:object"},
      {"Buffer:BufferShared"},
      {"IO:DataFileExtend"},
      {"IO:DataFileRead"},
      {"IO:DataFileWrite"},
      {"IPC:BufferIO", "LWLock:buffer_io", "IPC:BufferIo"},
      {"IO:SLRURead", "", "IO:SlruRead"},
      {"IO:SLRUWrite", "", "IO:SlruWrite"},
      {"IO:SLRUSync", "", "IO:SlruSync"},
      {"IO:WALWrite", "", "IO:WalWrite"},
      {"IO:WALSync", "", "IO:WalSync"},
      {"IPC:ProcArrayGroupUpdate", "", "IPC:ProcarrayGroupUpdate"},
      {"IPC:XactGroupUpdate", "IPC:ClogGroupUpdate"},
      {"IPC:RecoveryConflictSnapshot"},
      {"IPC:SyncRep"},
      {"IPC:SafeSnapshot"},
      {"Timeout:SpinDelay"},
      {"Timeout:PgSleep"},
      {"Timeout:VacuumTruncate"},
      {"Client:ClientRead"},
      {"CPU"},
  }};
  if (declared_number(event)) {
    return "LWLock:extension";
  }
  if (event == WaitEvent::buffer_io && version == 13) {
    return "LWLock:BufferIO";
  }
  if (event == WaitEvent::buffer_content && version >= 19) {
    return "Buffer:BufferExclusive";
  }
  const auto number = static_cast<std::size_t>(event);
  const Names& names = kNames[number < kTrancheCount ? number : number - kMostDeclaredTranches];
  const std::string_view special = version < 13 ? names.in_12 : version >= 17 ? names.since_17 : "";
  return special.empty() ? names.in_13 : special;
}

bool is_reported(WaitEvent event, int version) {
  switch (event) {
    case WaitEvent::buffer_shared:
      return version >= 19;
    case WaitEvent::spin_delay:
      return version >= 16;
    case WaitEvent::vacuum_truncate:
      return version >= 15;
    case WaitEvent::recovery_conflict_snapshot:
      return version >= 13;
    default:
      return true;
  }
}

}  // namespace xactsim::postgres

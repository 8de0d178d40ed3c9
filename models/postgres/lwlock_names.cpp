#include "xactsim/postgres/lwlock_names.hpp"

#include <fmt/format.h>

#include "xactsim/postgres/access/btree.hpp"
#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

std::string name_of_page(const Server& server, std::uint64_t tag) {
  const auto file = static_cast<TableId>(tag >> 32);
  const auto block = static_cast<BlockNumber>(tag);
  if (file == LockTag::of_sequence(0).relation) {
    return "a sequence";
  }
  if (server.has_table(file)) {
    return fmt::format("page {} of {}", block, server.table(file).def().name);
  }
  for (TableId id = 0; server.has_table(id); ++id) {
    const Table& table = server.table(id);
    if (free_space_file_of(table) == file) {
      return fmt::format("the free space map of {}", table.def().name);
    }
    for (int index = 0; index < std::ssize(table.def().indexes); ++index) {
      if (file_of(table, index) == file) {
        return fmt::format("{} of {}", BTreeShape::name_of(block), table.def().indexes[index].name);
      }
    }
  }
  return "a page of a table that a script made";
}

}  // namespace

std::string guarded_by(const Server& server, LwLockId lock) {
  using enum WaitEvent;
  const auto numbered = [&](const char* part, const char* otherwise) {
    return lock.number != LwLockId::kUnnumbered ? fmt::format("{} {}", part, lock.number) : otherwise;
  };
  switch (lock.tranche) {
    case xid_gen:
      return "the next xid";
    case multixact_gen:
      return "the next MultiXact";
    case proc_array:
      return "the proc array";
    case wal_write_lock:
      return "the writing of WAL";
    case sync_rep_lock:
      return "the commits that wait for a standby";
    case serializable_xact_hash:
      return "the SERIALIZABLE transactions and their conflicts";
    case serializable_finished_list:
      return "the SERIALIZABLE transactions that have committed";
    case serializable_predicate_list:
      return "each transaction's list of predicate locks";
    case serial_control:
      return "the summaries of old SERIALIZABLE transactions";
    case commit_ts_slru:
      return "the latest page of commit timestamps";
    case commit_ts:
      return "the last commit's timestamp";
    case commit_seq_no:
      return "the commits under way";
    case buffer_content:
      return name_of_page(server, lock.number);
    case wal_insert:
      return numbered("insertion slot", "");
    case buffer_mapping:
    case lock_manager:
    case predicate_lock_manager:
    case subtrans_hash:
      return numbered("partition", "the spilled pages");
    case subtrans_slru:
    case xact_slru:
    case multixact_offset_slru:
    case multixact_member_slru:
    case csn_slru:
      return numbered("bank", "all buffers");
    default:
      return declared_number(lock.tranche) ? numbered("part", "the whole") : numbered("buffer", "");
  }
}

}  // namespace xactsim::postgres

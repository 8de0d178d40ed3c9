#pragma once

#include <boost/container/small_vector.hpp>
#include <optional>
#include <span>
#include <string>

#include "xactsim/postgres/transam/slru.hpp"
#include "xactsim/postgres/transam/wal_record.hpp"
#include "xactsim/postgres/transam/xid_map.hpp"

namespace xactsim::postgres {

using Lockers = boost::container::small_vector<Locker, 4>;

/// Models access/transam/multixact.c.
class MultiXactLog {
 public:
  static constexpr std::uint64_t kMembersPerPage = 1636;

  explicit MultiXactLog(Server& server);

  /// Models MultiXactIdSetOldestMember(): before a transaction first updates, deletes or locks a row.
  sim::Task<> set_oldest_member(Backend& backend);
  void end_transaction(Backend& backend);

  /// Models MultiXactIdCreateFromMembers(), and gives the xmax that names the result. Locks FOR KEY SHARE among the
  /// members are put down to `foreign_key`.
  sim::Task<Xmax> create(Backend& backend, TableId table, Lockers members, const std::string* foreign_key);
  /// Models GetMultiXactIdMembers(). False for one that only locks, and is too old to have a live member.
  sim::Task<bool> read(Backend& backend, Xmax xmax) { return read(backend, xmax, std::nullopt); }
  /// The same for one that was never made, and is taken to have two members at `offset`.
  sim::Task<bool> read(Backend& backend, Xmax xmax, std::optional<std::uint64_t> offset);
  /// At no cost: for a caller that has just read them.
  Lockers known_members(MultiXactId id) const;
  /// Likewise the member that updated.
  Xid known_updater(const Xmax& xmax) const {
    return !xmax.updates ? kInvalidXid : xmax.is_multi ? extents_.get(xmax.xid).updater : xmax.xid;
  }

  sim::Task<> redo(Backend& startup, const MultiXactRecord& record);
  sim::Task<> checkpoint(Backend& checkpointer);

  MultiXactId next_id() const { return next_id_; }
  /// Models GetOldestMultiXactId(): no older one has a member that still runs.
  MultiXactId oldest_in_use() const { return oldest_members_.oldest(next_id_); }
  /// The members of those that have not been truncated away.
  std::uint64_t members_kept() const { return next_offset_ - first_offset_; }
  std::uint64_t offsets_per_page() const { return offsets_per_page_; }
  /// Models TruncateMultiXact().
  sim::Task<> truncate(Backend& backend, MultiXactId oldest);

 private:
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t count = 0;
    Xid updater = kInvalidXid;
  };

  static void remember(Backend& backend, MultiXactId id);
  sim::Task<> advertise_member(Backend& backend);
  sim::Task<> extend(Backend& backend, MultiXactId id, std::uint64_t end_offset);
  sim::Task<> store(Backend& backend, MultiXactId id, std::uint64_t offset, std::span<const Locker> members);
  sim::Task<> visit_member_pages(Backend& backend, Extent extent, bool writes);

  Server& server_;
  std::uint64_t offsets_per_page_;
  LwLock gen_lock_{WaitEvent::multixact_gen};
  MultiXactId next_id_ = 1;
  std::uint64_t next_offset_ = 1;
  std::uint64_t first_offset_ = 1;
  AdvertisedIds oldest_members_;
  Slru offsets_slru_;
  Slru members_slru_;
  XidMap<Extent> extents_{1};
  XidMap<Locker> members_{1};
};

}  // namespace xactsim::postgres

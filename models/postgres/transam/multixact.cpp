#include "xactsim/postgres/transam/multixact.hpp"

#include <algorithm>

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {
namespace {

constexpr std::size_t kCachedMultiXacts = 256;

void blame_for(Backend& backend, const Lockers& members, const std::string* foreign_key) {
  Blame& blame = *backend.blame;
  blame.multixact_members += std::ssize(members);
  const bool are_all_own =
      std::ranges::all_of(members, [&](const Locker& member) { return backend.transaction().has_xid(member.xid); });
  // Without a subtransaction, a backend is alone in a MultiXact only where the others have since ended.
  const bool has_several_xids = std::ranges::count(members, members.front().xid, &Locker::xid) < std::ssize(members);
  if (are_all_own && has_several_xids) {
    blame.members_for_own_lock += std::ssize(members);
  } else if (foreign_key != nullptr && std::ranges::count(members, TupleLockMode::key_share, &Locker::mode) > 0) {
    blame.members_for_key += std::ssize(members);
    blame.foreign_key = *foreign_key;
  }
}

}  // namespace

MultiXactLog::MultiXactLog(Server& server)
    : server_{server},
      offsets_per_page_{static_cast<std::uint64_t>(server.version.multixact_offsets_per_page)},
      offsets_slru_{server,
                    {SlruKind::multixact_offset, WaitEvent::multixact_offset_slru, WaitEvent::multixact_offset_buffer,
                     slru_sizes(server.config.version, server.config.settings).multixact_offset, 0, true}},
      members_slru_{server,
                    {SlruKind::multixact_member, WaitEvent::multixact_member_slru, WaitEvent::multixact_member_buffer,
                     slru_sizes(server.config.version, server.config.settings).multixact_member, 0, true}} {}

sim::Task<> MultiXactLog::set_oldest_member(Backend& backend) {
  return backend.caches.oldest_member_multixact != 0 ? sim::Task<>::ready() : advertise_member(backend);
}

sim::Task<> MultiXactLog::advertise_member(Backend& backend) {
  co_await gen_lock_.acquire(backend, LwMode::shared);
  backend.caches.oldest_member_multixact = next_id_;
  oldest_members_.add(next_id_);
  co_await gen_lock_.release(backend);
}

void MultiXactLog::end_transaction(Backend& backend) {
  LocalCaches& caches = backend.caches;
  if (caches.oldest_member_multixact != 0) {
    oldest_members_.remove(std::exchange(caches.oldest_member_multixact, 0));
  }
  caches.oldest_visible_multixact = 0;
  caches.multixacts.clear();
}

Lockers MultiXactLog::known_members(MultiXactId id) const {
  const Extent extent = extents_.get(id);
  Lockers members;
  for (std::uint64_t i = 0; i < extent.count; ++i) {
    members.push_back(members_.get(extent.offset + i));
  }
  return members;
}

void MultiXactLog::remember(Backend& backend, MultiXactId id) {
  std::vector<MultiXactId>& cache = backend.caches.multixacts;
  const auto place = cache.begin() + static_cast<std::ptrdiff_t>(place_of(id, cache));
  if (place != cache.end() || cache.size() == kCachedMultiXacts) {
    cache.erase(place != cache.end() ? place : cache.begin());
  }
  cache.push_back(id);
}

sim::Task<Xmax> MultiXactLog::create(Backend& backend, TableId table, Lockers members, const std::string* foreign_key) {
  std::ranges::sort(members);
  Xmax xmax{
      {kInvalidXid, std::ranges::max(members, {}, &Locker::mode).mode, std::ranges::any_of(members, &Locker::updates)},
      true};
  const std::vector<MultiXactId>& cache = backend.caches.multixacts;
  // The backend is a member, so one from before it could be is not worth fetching.
  const auto cached = std::ranges::find_if(cache, [&, oldest = backend.caches.oldest_member_multixact](MultiXactId id) {
    return id >= oldest && extents_.get(id).count == members.size() && known_members(id) == members;
  });
  if (cached != cache.end()) {
    xmax.xid = *cached;
  } else {
    co_await gen_lock_.acquire(backend, LwMode::exclusive);
    xmax.xid = next_id_;
    const std::uint64_t offset = next_offset_;
    co_await extend(backend, xmax.xid, offset + members.size());
    co_await gen_lock_.release(backend);
    WalPayload record;
    if (server_.wal.is_shipped()) {
      record = MultiXactRecord{xmax.xid, offset, {members.begin(), members.end()}};
    }
    co_await server_.wal.insert(backend, 38 + 8 * members.size(), std::move(record));
    co_await store(backend, xmax.xid, offset, {members.data(), members.size()});
    ++server_.stats.multixacts;
    server_.stats.multixact_members += std::ssize(members);
    backend.transaction().row_counts(table).add(
        {.multixacts = 1, .multixact_members = static_cast<double>(members.size())});
    blame_for(backend, members, foreign_key);
  }
  remember(backend, xmax.xid);
  co_return xmax;
}

/// Hands out ids up to `id` and members' room up to `end_offset`, zeroing the pages that they begin.
sim::Task<> MultiXactLog::extend(Backend& backend, MultiXactId id, std::uint64_t end_offset) {
  for (; next_id_ <= id; ++next_id_) {
    if (next_id_ % offsets_per_page_ == 0) {
      co_await offsets_slru_.zero_pages(backend, next_id_ / offsets_per_page_);
    }
  }
  for (SlruPage page = (next_offset_ - 1) / kMembersPerPage + 1; page * kMembersPerPage < end_offset; ++page) {
    co_await members_slru_.zero_pages(backend, page);
  }
  next_offset_ = std::max(next_offset_, end_offset);
}

/// Models RecordNewMultiXact().
sim::Task<> MultiXactLog::store(Backend& backend, MultiXactId id, std::uint64_t offset,
                                std::span<const Locker> members) {
  const auto updater = std::ranges::find(members, true, &Locker::updates);
  const Extent extent{offset, members.size(), updater != members.end() ? updater->xid : kInvalidXid};
  extents_.set(id, extent);
  for (const Locker& member : members) {
    members_.set(offset++, member);
  }
  const SlruPage page = id / offsets_per_page_;
  co_await offsets_slru_.lock_page(backend, page);
  offsets_slru_.modify(backend, page);
  co_await offsets_slru_.lock_for(page).release(backend);
  co_await visit_member_pages(backend, extent, true);
}

sim::Task<> MultiXactLog::visit_member_pages(Backend& backend, Extent extent, bool writes) {
  backend.charge(Cost::slru_entry, static_cast<std::int64_t>(extent.count));
  for (SlruPage page = extent.offset / kMembersPerPage; page * kMembersPerPage < extent.offset + extent.count; ++page) {
    co_await members_slru_.lock_page(backend, page);
    if (writes) {
      members_slru_.modify(backend, page);
    }
    co_await members_slru_.lock_for(page).release(backend);
  }
}

sim::Task<bool> MultiXactLog::read(Backend& backend, Xmax xmax, std::optional<std::uint64_t> offset) {
  const MultiXactId id = xmax.xid;
  LocalCaches& caches = backend.caches;
  if (place_of(id, caches.multixacts) == caches.multixacts.size()) {
    if (caches.oldest_visible_multixact == 0) {
      co_await gen_lock_.acquire(backend, LwMode::exclusive);
      caches.oldest_visible_multixact = oldest_members_.oldest(next_id_);
      backend.process().charge_to(Symbol::slru, Cost::procarray_entry, server_.proc_array.connections());
      co_await gen_lock_.release(backend);
    }
    if (!xmax.updates && id < caches.oldest_visible_multixact) {
      co_return false;
    }
    co_await gen_lock_.acquire(backend, LwMode::shared);
    const bool is_latest = id + 1 == next_id_;
    co_await gen_lock_.release(backend);

    // The locks are exclusive even for a hit. The next id's offset tells where this one's members end.
    const SlruPage last_page = (is_latest ? id : id + 1) / offsets_per_page_;
    for (SlruPage page = id / offsets_per_page_; page <= last_page; ++page) {
      co_await offsets_slru_.lock_page(backend, page);
      co_await offsets_slru_.lock_for(page).release(backend);
    }
    co_await visit_member_pages(backend, offset ? Extent{*offset, 2} : extents_.get(id), false);
  }
  remember(backend, id);
  co_return true;
}

sim::Task<> MultiXactLog::redo(Backend& startup, const MultiXactRecord& record) {
  co_await extend(startup, record.id, record.offset + record.members.size());
  co_await store(startup, record.id, record.offset, record.members);
}

sim::Task<> MultiXactLog::truncate(Backend& backend, MultiXactId oldest) {
  const std::uint64_t offset = oldest == next_id_ ? next_offset_ : extents_.get(oldest).offset;
  if (offset > first_offset_) {
    first_offset_ = offset;
    extents_.truncate(oldest);
    members_.truncate(offset);
    co_await offsets_slru_.truncate(backend, oldest / offsets_per_page_);
    co_await members_slru_.truncate(backend, offset / kMembersPerPage);
  }
}

sim::Task<> MultiXactLog::checkpoint(Backend& checkpointer) {
  co_await offsets_slru_.write_all(checkpointer);
  co_await members_slru_.write_all(checkpointer);
}

}  // namespace xactsim::postgres

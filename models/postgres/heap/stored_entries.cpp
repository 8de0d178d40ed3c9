#include "xactsim/postgres/heap/stored_entries.hpp"

#include <cmath>

namespace xactsim::postgres {
namespace {

/// 5.0 is the same key as 5.
std::optional<std::int64_t> as_one_integer(const Key& key) {
  if (key.size() != 1 || !key[0].is_number()) {
    return std::nullopt;
  }
  if (key[0].is_integer()) {
    return key[0].as_integer();
  }
  const double value = key[0].as_real();
  return std::abs(value) < 0x1p63 && value == std::trunc(value) ? std::optional{static_cast<std::int64_t>(value)}
                                                                : std::nullopt;
}

auto lies_before(const KeyEdge& edge) {
  return [&edge](const IntegerEntries::Entry& entry) {
    const int order = edge.prefix.empty() ? 0 : compare(Datum::integer(entry.key), edge.prefix[0]);
    return order < 0 || (order == 0 && edge.after);
  };
}

}  // namespace

void StoredEntries::insert(const Key& key, Tid tid) {
  if (const std::optional<std::int64_t> integer = as_one_integer(key)) {
    integers_.insert({*integer, tid});
  } else {
    auto& tids = others_[key];
    tids.insert(std::ranges::upper_bound(tids, tid), tid);
  }
}

bool StoredEntries::erase(const Key& key, Tid tid) {
  if (const std::optional<std::int64_t> integer = as_one_integer(key)) {
    return integers_.erase({*integer, tid});
  }
  const auto entry = others_.find(key);
  if (entry == others_.end()) {
    return false;
  }
  auto& tids = entry->second;
  const auto found = std::ranges::lower_bound(tids, tid);
  if (found == tids.end() || *found != tid) {
    return false;
  }
  tids.erase(found);
  if (tids.empty()) {
    others_.erase(entry);
  }
  return true;
}

std::int64_t StoredEntries::erase_if(const std::function<bool(Tid)>& is_doomed) {
  std::int64_t count = integers_.erase_if([&](const IntegerEntries::Entry& entry) { return is_doomed(entry.tid); });
  for (auto& [key, tids] : others_) {
    const auto kept_end = std::remove_if(tids.begin(), tids.end(), is_doomed);
    count += tids.end() - kept_end;
    tids.erase(kept_end, tids.end());
  }
  std::erase_if(others_, [](const auto& entry) { return entry.second.empty(); });
  return count;
}

void StoredEntries::collect(const Key& key, std::optional<Tid> after, std::size_t limit, Tids& tids) const {
  if (const std::optional<std::int64_t> integer = as_one_integer(key)) {
    using Entry = IntegerEntries::Entry;
    integers_.visit_from(
        [&](const Entry& entry) {
          return entry.key < *integer || (after && entry.key == *integer && entry.tid <= *after);
        },
        [&](const Entry& entry) {
          const bool is_wanted = entry.key == *integer && limit-- > 0;
          if (is_wanted) {
            tids.push_back(entry.tid);
          }
          return is_wanted;
        });
  } else if (const auto entry = others_.find(key); entry != others_.end()) {
    const auto& stored = entry->second;
    const auto first = after ? std::ranges::upper_bound(stored, *after) : stored.begin();
    tids.insert(tids.end(), first,
                first + static_cast<std::ptrdiff_t>(std::min<std::size_t>(limit, stored.end() - first)));
  }
}

std::optional<Key> StoredEntries::first_after(const KeyEdge& edge) const {
  std::optional<Key> first;
  integers_.visit_from(lies_before(edge), [&](const IntegerEntries::Entry& entry) {
    first = Key{Datum::integer(entry.key)};
    return false;
  });
  const auto other = others_.lower_bound(edge);
  return other != others_.end() && (!first || KeyOrder{}(other->first, *first)) ? other->first : first;
}

std::optional<std::int64_t> StoredEntries::first_after(std::int64_t key) const {
  std::optional<std::int64_t> first;
  integers_.visit_from([key](const IntegerEntries::Entry& entry) { return entry.key <= key; },
                       [&](const IntegerEntries::Entry& entry) {
                         first = entry.key;
                         return false;
                       });
  return first;
}

std::optional<Key> StoredEntries::last_before(const KeyEdge& edge) const {
  std::optional<Key> last;
  if (const std::optional<IntegerEntries::Entry> entry = integers_.last_before(lies_before(edge))) {
    last = Key{Datum::integer(entry->key)};
  }
  const auto other = others_.lower_bound(edge);
  return other != others_.begin() && (!last || KeyOrder{}(*last, std::prev(other)->first)) ? std::prev(other)->first
                                                                                           : last;
}

}  // namespace xactsim::postgres

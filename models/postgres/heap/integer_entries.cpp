#include "xactsim/postgres/heap/integer_entries.hpp"

namespace xactsim::postgres {

void IntegerEntries::Leaf::spell_out_keys() {
  if (keys.empty()) {
    keys.resize(size());
    std::ranges::generate(keys, [this, left = std::ssize(keys)]() mutable { return last.key - --left; });
  }
}

void IntegerEntries::Leaf::insert(std::size_t place, Entry entry) {
  const bool goes_last = place == size();
  const bool is_next = tids.empty() || (goes_last && entry.key > last.key && entry.key - 1 == last.key);
  if (!keys.empty() || !is_next) {
    spell_out_keys();
    keys.insert(keys.begin() + static_cast<std::ptrdiff_t>(place), entry.key);
  }
  tids.insert(tids.begin() + static_cast<std::ptrdiff_t>(place), entry.tid);
  last = goes_last ? entry : last;
}

void IntegerEntries::Leaf::erase(std::size_t place) {
  spell_out_keys();
  keys.erase(keys.begin() + static_cast<std::ptrdiff_t>(place));
  tids.erase(tids.begin() + static_cast<std::ptrdiff_t>(place));
  last = tids.empty() ? last : (*this)[size() - 1];
}

IntegerEntries::Leaf IntegerEntries::Leaf::part(std::size_t first, std::size_t end) const {
  Leaf leaf;
  for (std::size_t place = first; place < end; ++place) {
    leaf.insert(leaf.size(), (*this)[place]);
  }
  leaf.keys.shrink_to_fit();
  return leaf;
}

void IntegerEntries::insert(Entry entry) {
  constexpr std::size_t kLeafSize = 256;
  if (leaves_.empty() || (leaves_.back().last < entry && leaves_.back().size() == kLeafSize)) {
    // Concurrent inserters fill a leaf out of order, so only now may its keys turn out to be consecutive.
    if (!leaves_.empty() && !leaves_.back().keys.empty()) {
      leaves_.back() = leaves_.back().part(0, kLeafSize);
    }
    leaves_.push_back({entry, {entry.tid}});
    return;
  }
  auto leaf = std::ranges::lower_bound(leaves_.begin(), leaves_.end() - 1, entry, {}, &Leaf::last);
  if (leaf->size() == kLeafSize) {
    Leaf upper = leaf->part(kLeafSize / 2, kLeafSize);
    *leaf = leaf->part(0, kLeafSize / 2);
    const bool goes_below = entry < leaf->last;
    leaf = leaves_.insert(leaf + 1, std::move(upper)) - (goes_below ? 1 : 0);
  }
  leaf->insert(leaf->count_before([&](const Entry& other) { return other <= entry; }), entry);
}

bool IntegerEntries::erase(Entry entry) {
  const auto leaf = std::ranges::lower_bound(leaves_, entry, {}, &Leaf::last);
  if (leaf == leaves_.end()) {
    return false;
  }
  const std::size_t place = leaf->count_before([&](const Entry& other) { return other < entry; });
  if ((*leaf)[place] != entry) {
    return false;
  }
  leaf->erase(place);
  if (leaf->size() == 0) {
    leaves_.erase(leaf);
  }
  return true;
}

}  // namespace xactsim::postgres

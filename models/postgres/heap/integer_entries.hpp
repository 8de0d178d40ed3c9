#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "xactsim/postgres/heap/tuple.hpp"

namespace xactsim::postgres {

/// The index entries whose key is one integer, in order of key and TID. They lie in arrays, as in a real leaf, and so
/// take at most an eighth of the memory of a tree's nodes.
class IntegerEntries {
 public:
  struct Entry {
    std::int64_t key = 0;
    Tid tid;
    friend auto operator<=>(const Entry&, const Entry&) = default;
  };

  void insert(Entry entry);
  /// False if it was not there.
  bool erase(Entry entry);

  /// Returns how many.
  template <typename Test>
  std::int64_t erase_if(Test is_doomed) {
    std::size_t count = 0;
    for (Leaf& leaf : leaves_) {
      count += leaf.erase_if(is_doomed);
    }
    std::erase_if(leaves_, [](const Leaf& leaf) { return leaf.size() == 0; });
    return static_cast<std::int64_t>(count);
  }

  /// Calls `visit` for each entry from the first that is not `is_before`, until it returns false.
  template <typename Test, typename Visit>
  void visit_from(Test is_before, Visit visit) const {
    seek(is_before);
    for (std::size_t leaf = leaf_, place = place_; leaf < leaves_.size(); ++leaf, place = 0) {
      for (; place < leaves_[leaf].size(); ++place) {
        if (!visit(leaves_[leaf][place])) {
          return;
        }
      }
    }
  }

  template <typename Test>
  std::optional<Entry> last_before(Test is_before) const {
    const auto leaf = std::ranges::partition_point(leaves_, is_before, &Leaf::last);
    if (const std::size_t count = leaf != leaves_.end() ? leaf->count_before(is_before) : 0; count > 0) {
      return (*leaf)[count - 1];
    }
    return leaf == leaves_.begin() ? std::nullopt : std::optional{std::prev(leaf)->last};
  }

 private:
  /// Never empty.
  struct Leaf {
    Entry last;
    std::vector<Tid> tids;
    std::vector<std::int64_t> keys;  ///< Left out while they are consecutive, as a sequence's are.

    std::size_t size() const { return tids.size(); }
    Entry operator[](std::size_t place) const {
      return {keys.empty() ? last.key - static_cast<std::int64_t>(size() - 1 - place) : keys[place], tids[place]};
    }
    template <typename Test>
    std::size_t count_before(Test is_before) const {
      const auto lies_before = [&](const Tid& tid) { return is_before((*this)[&tid - tids.data()]); };
      return std::ranges::partition_point(tids, lies_before) - tids.begin();
    }
    template <typename Test>
    std::size_t erase_if(Test is_doomed) {
      const std::size_t before = size();
      for (std::size_t place = before; place-- > 0;) {
        if (is_doomed((*this)[place])) {
          erase(place);
        }
      }
      return before - size();
    }
    void insert(std::size_t place, Entry entry);
    void erase(std::size_t place);
    Leaf part(std::size_t first, std::size_t end) const;
    void spell_out_keys();
  };

  /// A scan mostly wants the entry that it found last, or the next.
  template <typename Test>
  void seek(Test is_before) const {
    if (leaf_ < leaves_.size() && place_ > 0 && place_ + 1 < leaves_[leaf_].size()) {
      const Leaf& leaf = leaves_[leaf_];
      if (is_before(leaf[place_ - 1]) && !is_before(leaf[place_ + 1])) {
        place_ += is_before(leaf[place_]) ? 1 : 0;
        return;
      }
    }
    leaf_ = std::ranges::partition_point(leaves_, is_before, &Leaf::last) - leaves_.begin();
    if (leaf_ < leaves_.size()) {
      place_ = leaves_[leaf_].count_before(is_before);
    }
  }

  std::vector<Leaf> leaves_;
  mutable std::size_t leaf_ = 0;
  mutable std::size_t place_ = 0;
};

}  // namespace xactsim::postgres

#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace xactsim::postgres {

/// Remembers where a container keeps the values of integer keys, which spares the simulator the cache misses of a
/// search. Keys that are close together, as block numbers and serial ids are, never displace each other.
template <typename Value>
class LookupMemo {
 public:
  /// The answer for `key`, null included. `search` gives it if it is not remembered.
  template <typename Search>
  Value* find(std::int64_t key, Search search) {
    Slot& slot = slot_of(key);
    if (slot.key != key || !slot.known) {
      slot = {key, search(), true};
    }
    return slot.value;
  }

  /// The container has gained or lost `key`, and now holds `size` values.
  void changed(std::int64_t key, std::size_t size) {
    if (size > slots_.size() && size <= kMostSlots) {
      slots_.assign(std::bit_ceil(size), {});
    }
    slot_of(key).known = false;
  }

 private:
  static constexpr std::size_t kMostSlots = 1 << 16;

  struct Slot {
    std::int64_t key = 0;
    Value* value = nullptr;
    bool known = false;
  };

  Slot& slot_of(std::int64_t key) { return slots_[static_cast<std::size_t>(key) & (slots_.size() - 1)]; }

  std::vector<Slot> slots_ = std::vector<Slot>(1);
};

}  // namespace xactsim::postgres

#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>

#include "xactsim/sim/time.hpp"

namespace xactsim::sim {

/// Something that happens at a moment. Its owner keeps it alive and in place until it has fired.
struct Event {
  void (*fire)(Event&) = nullptr;
  Instant at;
  std::uint64_t sequence = 0;
  Event* next = nullptr;

  bool precedes(const Event& other) const { return at != other.at ? at < other.at : sequence < other.sequence; }
};

/// A ring of sorted lists, each 2^kShift picoseconds wide, for events less than one turn away.
template <int kShift, std::size_t kSlots>
class TimingWheel {
 public:
  static bool reaches(Instant now, Instant at) { return tick(at) - tick(now) < kSlots; }
  Event* first() const { return first_; }

  void push(Event& event) {
    const std::size_t index = tick(event.at) % kSlots;
    Slot& slot = slots_[index];
    event.next = nullptr;
    // The slot itself would tell too, but only after a cache miss.
    if (const std::uint64_t bit = std::uint64_t{1} << (index % 64); (occupied_[index / 64] & bit) == 0) {
      slot.head = slot.tail = &event;
      occupied_[index / 64] |= bit;
      occupied_words_[index / 4096] |= std::uint64_t{1} << (index / 64 % 64);
    } else if (slot.tail->precedes(event)) {
      slot.tail = slot.tail->next = &event;
    } else {
      Event** link = &slot.head;
      while ((*link)->precedes(event)) {
        link = &(*link)->next;
      }
      event.next = *link;
      *link = &event;
    }
    if (size_++ == 0 || event.precedes(*first_)) {
      first_ = &event;
    }
  }

  void pop() {
    const std::size_t index = tick(first_->at) % kSlots;
    first_ = slots_[index].head = first_->next;
    --size_;
    if (first_ == nullptr) {
      const bool is_word_empty = (occupied_[index / 64] &= ~(std::uint64_t{1} << (index % 64))) == 0;
      occupied_words_[index / 4096] &= ~(std::uint64_t{is_word_empty} << (index / 64 % 64));
      first_ = size_ == 0 ? nullptr : slots_[next_occupied(index)].head;
    }
  }

 private:
  struct Slot {
    Event* head = nullptr;
    Event* tail = nullptr;
  };

  static std::uint64_t tick(Instant at) { return static_cast<std::uint64_t>(at.since_start().count()) >> kShift; }

  std::size_t next_occupied(std::size_t from) const {
    if (const std::uint64_t bits = occupied_[from / 64] >> (from % 64); bits != 0) {
      return from + std::countr_zero(bits);
    }
    const std::size_t word = next_occupied_word((from / 64 + 1) % occupied_.size());
    return word * 64 + std::countr_zero(occupied_[word]);
  }
  std::size_t next_occupied_word(std::size_t from) const {
    std::size_t group = from / 64;
    std::uint64_t bits = occupied_words_[group] & (~std::uint64_t{0} << (from % 64));
    while (bits == 0) {
      group = (group + 1) % occupied_words_.size();
      bits = occupied_words_[group];
    }
    return group * 64 + std::countr_zero(bits);
  }

  Event* first_ = nullptr;
  std::size_t size_ = 0;
  std::array<std::uint64_t, kSlots / 64> occupied_{};
  std::array<std::uint64_t, (kSlots + 4095) / 4096> occupied_words_{};
  std::array<Slot, kSlots> slots_{};
};

/// Pending events in order of time, then of scheduling. Two wheels take the near ones in constant time
/// (cache-line traffic; statements and wake-ups), and a heap takes the rest.
class EventQueue {
 public:
  EventQueue();
  ~EventQueue();

  /// Null when nothing is pending.
  Event* first() const { return first_; }

  void push(Instant now, Event& event) {
    event.sequence = ++pushed_;
    if (first_ != nullptr && first_->at <= event.at) {
      store(now, event);
      return;
    }
    if (first_ != first_stored_) {
      store(now, *first_);
    }
    first_ = &event;
  }

  void pop() {
    if (first_ == first_stored_) {
      if (first_ == near_->first()) {
        near_->pop();
      } else if (first_ == middle_->first()) {
        middle_->pop();
      } else {
        pop_far();
      }
      first_stored_ = earlier(earlier(near_->first(), middle_->first()), first_far_);
    }
    first_ = first_stored_;
  }

  void clear();
  std::uint64_t pushed() const { return pushed_; }

 private:
  using Near = TimingWheel<15, 8192>;     // 33 ns slots, 268 us
  using Middle = TimingWheel<20, 65536>;  // 1 us slots, 69 ms
  struct Far;

  static Event* earlier(Event* a, Event* b) { return a == nullptr || (b != nullptr && b->precedes(*a)) ? b : a; }
  void store(Instant now, Event& event) {
    if (Near::reaches(now, event.at)) {
      near_->push(event);
    } else if (Middle::reaches(now, event.at)) {
      middle_->push(event);
    } else {
      push_far(event);
    }
    first_stored_ = earlier(first_stored_, &event);
  }
  void push_far(Event& event);
  void pop_far();

  Event* first_ = nullptr;  ///< One that came before all others when it was pushed is kept only here.
  Event* first_stored_ = nullptr;
  Event* first_far_ = nullptr;
  std::uint64_t pushed_ = 0;
  std::unique_ptr<Near> near_;
  std::unique_ptr<Middle> middle_;
  std::unique_ptr<Far> far_;
};

}  // namespace xactsim::sim

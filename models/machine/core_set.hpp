#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace xactsim::machine {

/// A set of cores, one bit for each. Every move of a cache line tests some, so unlike std::bitset it has no loops.
class CoreSet {
 public:
  static constexpr int kBits = 256;

  void add(std::size_t bit) { words_[bit / 64] |= std::uint64_t{1} << (bit % 64); }
  bool has(std::size_t bit) const { return (words_[bit / 64] >> (bit % 64) & 1) != 0; }
  bool empty() const { return !meets(*this); }
  bool meets(const CoreSet& other) const {
    const auto both = [&](std::size_t word) { return words_[word] & other.words_[word]; };
    return (both(0) | both(1) | both(2) | both(3)) != 0;
  }
  bool is_within(const CoreSet& other) const {
    const auto outside = [&](std::size_t word) { return words_[word] & ~other.words_[word]; };
    return (outside(0) | outside(1) | outside(2) | outside(3)) == 0;
  }

 private:
  std::array<std::uint64_t, kBits / 64> words_{};
};

}  // namespace xactsim::machine

// For programs written against 0.1.0. The model itself keeps a machine::CacheLine for each line of an array.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace xactsim::postgres {

/// Which lines of a shared array have been written since each core last read them all.
class ChangedLines {
 public:
  explicit ChangedLines(int cores) : seen_(cores) {}
  void write(std::size_t line) {
    written_at_.resize(std::max(written_at_.size(), line + 1));
    written_at_[line] = ++writes_;
  }
  /// How many lines `core` finds changed.
  std::int64_t scan(int core) {
    const std::uint64_t seen = std::exchange(seen_[core], writes_);
    return std::ranges::count_if(written_at_, [seen](std::uint64_t written_at) { return written_at > seen; });
  }

 private:
  std::uint64_t writes_ = 0;
  std::vector<std::uint64_t> written_at_;
  std::vector<std::uint64_t> seen_;
};

}  // namespace xactsim::postgres

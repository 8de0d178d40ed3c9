// Turns the clock while some groups are awaited, and refuses to do so for ever.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "xactsim/workload/driver/testbed.hpp"

namespace xactsim::workload {

class Watchdog {
 public:
  /// `awaited` says whether the group with that index is still waited for. `complaint` goes into the error, after
  /// the name of a group that is.
  Watchdog(Testbed& testbed, std::function<bool(std::size_t)> awaited, std::string complaint);

  [[nodiscard]] bool waiting() const;

  /// Runs for a while, at most to `limit`, and no further than to a group's becoming ready or done.
  /// Throws sim::InputError once the awaited groups have been stuck, or have been looping, for too long.
  void run(sim::Instant limit = sim::Instant::never());

 private:
  [[noreturn]] void give_up(const ClientGroup& group, std::string_view cause) const;

  Testbed& testbed_;
  std::function<bool(std::size_t)> awaited_;
  std::string complaint_;
  sim::Duration stride_ = std::chrono::milliseconds{1};
  std::int64_t awaited_steps_ = -1;
  std::int64_t all_steps_then_ = 0;  ///< These two are from when an awaited group last took a step.
  sim::Instant then_;
};

}  // namespace xactsim::workload

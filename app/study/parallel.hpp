#pragma once

#include <cstddef>
#include <functional>

namespace xactsim::app {

/// Not the machine's count: a batch scheduler may have given this process only some of its processors.
int usable_processors();

/// Calls `work` for 0 to count - 1 on up to `jobs` threads. After an exception no more work starts,
/// and that of the lowest index is thrown again.
void for_each_index(std::size_t count, int jobs, const std::function<void(std::size_t)>& work);

}  // namespace xactsim::app

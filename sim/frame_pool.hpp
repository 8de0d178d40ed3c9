#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace xactsim::sim {

/// Recycles coroutine frames by size. Each thread has its own lists, and no result depends on them.
class FramePool {
 public:
  static void* allocate(std::size_t bytes) {
    const std::size_t size_class = (bytes - 1) / kGranule;
    if (size_class >= kClasses || free_[size_class] == nullptr) {
      return ::operator new((size_class + 1) * kGranule);
    }
    Free* frame = free_[size_class];
    free_[size_class] = frame->next;
    return frame;
  }

  static void release(void* frame, std::size_t bytes) noexcept {
    const std::size_t size_class = (bytes - 1) / kGranule;
    if (size_class >= kClasses || !kRecycle) {
      ::operator delete(frame);
      return;
    }
    free_[size_class] = new (frame) Free{free_[size_class]};
  }

  /// Returns this thread's spare frames to the system.
  static void trim() noexcept {
    for (Free*& head : free_) {
      while (Free* frame = head) {
        head = frame->next;
        ::operator delete(frame);
      }
    }
  }

 private:
  struct Free {
    Free* next;
  };
  static constexpr std::size_t kGranule = 64;
  static constexpr std::size_t kClasses = 64;
  // Recycling would hide a dangling frame from AddressSanitizer.
#if defined(__has_feature)
  static constexpr bool kRecycle = !__has_feature(address_sanitizer);
#else
  static constexpr bool kRecycle = true;
#endif
  static constinit inline thread_local std::array<Free*, kClasses> free_{};
};

}  // namespace xactsim::sim

#include "xactsim/app/study/memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <tuple>

#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

/// The rest is for growth between two looks, and for writing the result.
constexpr double kUsableShare = 0.75;
constexpr double kMegabyte = 1 << 20;

double pages_to_bytes(double pages) { return pages * static_cast<double>(sysconf(_SC_PAGESIZE)); }

std::string budget_complaint(double bytes, std::string_view source) {
  return fmt::format("the run needs more than its budget of {:.0f} MB of memory ({})", bytes / kMegabyte, source);
}

/// All that the signal handler needs, made beforehand.
struct HardLimit {
  int statm = -1;
  std::int64_t resident_pages = 0;
  int exit_status = 0;
  std::array<char, 256> message{};
} hard_limit;

void end_if_past_limit(int /*signal*/) {
  const int error_before = errno;
  std::array<char, 64> text{};
  char* end = text.data() + std::max<ssize_t>(pread(hard_limit.statm, text.data(), text.size() - 1, 0), 0);
  std::int64_t resident_pages = 0;
  if (const char* space = std::find(text.data(), end, ' '); space != end) {
    std::from_chars(space + 1, end, resident_pages);
  }
  if (resident_pages > hard_limit.resident_pages) {
    std::ignore = write(STDERR_FILENO, hard_limit.message.data(), std::strlen(hard_limit.message.data()));
    _exit(hard_limit.exit_status);
  }
  errno = error_before;
}

}  // namespace

MemoryBudget::MemoryBudget() {
  const double machine = pages_to_bytes(static_cast<double>(sysconf(_SC_PHYS_PAGES)));
  double container = 0;
  std::ifstream{"/sys/fs/cgroup/memory.max"} >> container;
  resident_bytes_ = kUsableShare * (container > 0 ? std::min(container, machine) : machine);
}

MemoryBudget::MemoryBudget(const Json& size) {
  static const std::map<std::string, double> megabytes_in{{"m", 1},    {"mb", 1},    {"mib", 1},
                                                          {"g", 1024}, {"gb", 1024}, {"gib", 1024}};
  const std::string text = lower_case(trimmed(size.text()));
  const std::size_t unit_at = text.find_last_of("0123456789.") + 1;
  const auto unit = megabytes_in.find(std::string{trimmed(text.substr(unit_at))});
  const double number = parse_number(text.substr(0, unit_at)).value_or(0);
  if (number <= 0 || unit == megabytes_in.end()) {
    size.fail(fmt::format("expected a size such as 500MB or 2GB, not {:.60}", size.dump()));
  }
  resident_bytes_ = number * unit->second * kMegabyte;
}

std::string MemoryBudget::complaint() const {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream{"/proc/self/statm"} >> mapped_pages >> resident_pages;
  if (pages_to_bytes(resident_pages) > resident_bytes_) {
    return budget_complaint(resident_bytes_, "--memory");
  }
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  const double mapped_bytes = kUsableShare * static_cast<double>(limit.rlim_cur);
  return pages_to_bytes(mapped_pages) > mapped_bytes ? budget_complaint(mapped_bytes, "ulimit -v") : "";
}

void MemoryBudget::enforce(int exit_status) const {
  // The margin lets a simulation see it first, since that can say what took the memory.
  const double bytes = resident_bytes_ + std::max(resident_bytes_ / 20, 8 * kMegabyte);
  hard_limit = {open("/proc/self/statm", O_RDONLY | O_CLOEXEC), std::llround(bytes / pages_to_bytes(1)), exit_status};
  fmt::format_to_n(hard_limit.message.data(), hard_limit.message.size() - 1,
                   "xactsim: {}; try fewer --jobs, clients or rows, or a shorter duration\n",
                   budget_complaint(resident_bytes_, "--memory"));
  struct sigaction action {};
  action.sa_handler = end_if_past_limit;
  action.sa_flags = SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
  constexpr timeval kBetweenLooks{.tv_usec = 4000};
  const itimerval timer{kBetweenLooks, kBetweenLooks};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace xactsim::app

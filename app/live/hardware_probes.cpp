#include "xactsim/app/live/hardware_probes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/smart_ptr/detail/sp_thread_pause.hpp>
#include <cmath>
#include <fstream>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <thread>

#include "xactsim/app/live/sleep_probes.hpp"
#include "xactsim/app/live/stopwatch.hpp"
#include "xactsim/app/text/text_file.hpp"
#include "xactsim/sim/error.hpp"
#include "xactsim/sim/random.hpp"

namespace xactsim::app::live {
namespace {

using machine::Cost;

constexpr std::size_t kPageBytes = 8192;
/// A page that misses has not been used for long, so the probe goes round more of them than the inner caches hold.
constexpr std::size_t kFileBytes = 512 * kPageBytes;

/// The time for one hand-over, while two threads on these processors take turns.
template <typename Serve, typename Answer>
double time_rally(int processor, int other, int steps, Serve serve, Answer answer) {
  const std::jthread partner{[&] {
    const Pinned pinned{other};
    time_step(steps, answer);
  }};
  const Pinned pinned{processor};
  return time_step(steps, serve) / 2;
}

double line_latency_ns(int processor, int other) {
  alignas(128) std::atomic<int> turn = 0;
  const auto pass = [&turn](int from) {
    return [&turn, from] {
      for (int expected = from; !turn.compare_exchange_weak(expected, 1 - from);) {
        expected = from;
      }
    };
  };
  return time_rally(processor, other, 20'000, pass(0), pass(1));
}

/// How far two processors differ in the same searches of a tree, over stretches as long as a large transaction.
double speed_spread(int processor, int other) {
  constexpr std::size_t kStretches = 8;
  constexpr double kStretchNs = 25e6;
  std::array<std::array<double, kStretches>, 2> searches{};
  const auto search = [start = clock_ns()](int own, std::span<double> counts) {
    const Pinned pinned{own};
    sim::Random random{1, 0};
    std::set<std::uint64_t> keys;
    std::generate_n(std::inserter(keys, keys.end()), 4000, std::ref(random));
    // The first stretch goes to starting.
    for (std::size_t stretch = 0; stretch <= kStretches;
         stretch = static_cast<std::size_t>((clock_ns() - start) / kStretchNs)) {
      for (int step = 0; step < 20 && stretch > 0; ++step) {
        counts[stretch - 1] += keys.contains(random()) ? 0 : 1;
      }
    }
  };
  {
    const std::jthread partner{search, other, std::span<double>{searches[1]}};
    search(processor, searches[0]);
  }
  double squares = 0;
  for (std::size_t stretch = 0; stretch < kStretches; ++stretch) {
    squares += std::pow(std::log((searches[0][stretch] + 1) / (searches[1][stretch] + 1)), 2);
  }
  return std::min(std::sqrt(squares / kStretches / 2), machine::kMostSpeedSpread);
}

/// Opens the file, uses the next of its pages and closes it, as an SLRU does.
double page_io_ns(const std::filesystem::path& file, int steps, const std::function<bool(int, char*, off_t)>& use) {
  std::vector<char> buffers(kFileBytes);
  std::size_t offset = 0;
  return time_step(steps, [&] {
    offset = (offset + kPageBytes) % kFileBytes;
    const int descriptor = open(file.c_str(), O_RDWR | O_CLOEXEC);
    const bool done = descriptor >= 0 && use(descriptor, &buffers[offset], static_cast<off_t>(offset));
    close(descriptor);
    if (!done) {
      throw sim::InputError{{file, 0}, "cannot read and write this scratch file"};
    }
  });
}

/// The time for each read that passes the kernel's cache, while so many run at once. Nothing where that can't be done,
/// as in memory.
std::optional<double> direct_read_ns(const std::filesystem::path& file, int readers) {
  constexpr int kReads = 64;
  const int descriptor = open(file.c_str(), O_RDONLY | O_DIRECT | O_CLOEXEC);
  std::atomic<bool> has_failed = false;
  const double start = clock_ns();
  {
    std::vector<std::jthread> threads;
    threads.reserve(readers);
    for (int reader = 0; reader < readers; ++reader) {
      threads.emplace_back([&, reader] {
        alignas(kPageBytes) std::array<char, kPageBytes> page{};
        for (std::size_t done = 0; done < kReads; ++done) {
          // Far apart, so that the device can't join them.
          const std::size_t offset = (done * 197 + static_cast<std::size_t>(reader) * 61) * kPageBytes % kFileBytes;
          has_failed = pread(descriptor, page.data(), kPageBytes, static_cast<off_t>(offset)) <= 0 || has_failed;
        }
      });
    }
  }
  const double each_ns = (clock_ns() - start) / (kReads * readers);
  close(descriptor);
  return has_failed ? std::nullopt : std::optional{each_ns};
}

int topology_number(int processor, const char* name, int fallback) {
  std::ifstream file{fmt::format("/sys/devices/system/cpu/cpu{}/{}", processor, name)};
  int number = 0;
  return file >> number ? number : fallback;
}

}  // namespace

Topology read_topology() {
  cpu_set_t usable;
  CPU_ZERO(&usable);
  sched_getaffinity(0, sizeof usable, &usable);
  std::map<std::pair<int, int>, int> cores;
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (CPU_ISSET(processor, &usable)) {
      cores.try_emplace({topology_number(processor, "topology/physical_package_id", 0),
                         topology_number(processor, "topology/core_id", processor)},
                        processor);
    }
  }
  Topology topology{.threads_per_core = CPU_COUNT(&usable) / static_cast<int>(cores.size()), .sockets = 0};
  int socket = -2;
  for (const auto& [place, processor] : cores) {
    topology.cores.push_back(processor);
    topology.sockets += place.first == socket ? 0 : 1;
    socket = place.first;
  }
  const auto cache_of = [](int processor) { return topology_number(processor, "cache/index3/id", 0); };
  topology.cores_at_first_cache =
      static_cast<int>(std::ranges::count(topology.cores, cache_of(topology.cores.front()), cache_of));
  return topology;
}

Pinned::Pinned(int processor) {
  sched_getaffinity(0, sizeof before_, &before_);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(processor, &one);
  sched_setaffinity(0, sizeof one, &one);
}

Pinned::~Pinned() { sched_setaffinity(0, sizeof before_, &before_); }

std::map<Cost, double> probe_hardware(const Topology& topology, const std::filesystem::path& folder) {
  std::map<Cost, double> costs;
  std::atomic<int> counter = 0;
  costs[Cost::atomic] = time_step(200'000, [&] { counter.fetch_add(1); });

  costs[Cost::pause] = time_step(200'000, [] { boost::detail::sp_thread_pause(); });

  const int first = topology.cores.front();
  costs.merge(probe_sleeps(topology.cores));
  if (topology.cores.size() > 1) {
    costs[Cost::speed_spread] = speed_spread(first, topology.cores[1]);
  }
  if (topology.sockets > 1 && std::ssize(topology.cores) > topology.sockets) {
    costs[Cost::cross_socket_factor] =
        std::max(line_latency_ns(first, topology.cores.back()) / line_latency_ns(first, topology.cores[1]), 1.0);
  }

  const std::filesystem::path file = folder / "page";
  write_file(file, std::string(kFileBytes, 'x'));
  const auto read_page = [](int from, char* page, off_t offset) { return pread(from, page, kPageBytes, offset) > 0; };
  const auto write_page = [](int to, char* page, off_t offset) { return pwrite(to, page, kPageBytes, offset) > 0; };
  costs[Cost::page_read] = page_io_ns(file, 1000, read_page);
  costs[Cost::page_write] = page_io_ns(file, 1000, write_page);
  costs[Cost::fsync] = page_io_ns(
      file, 10, [&](int to, char* page, off_t offset) { return write_page(to, page, offset) && fdatasync(to) == 0; });
  for (const auto& [cost, readers] : {std::pair{Cost::disk_read, 1}, std::pair{Cost::disk_operation, 32}}) {
    if (const std::optional<double> time_ns = direct_read_ns(file, readers)) {
      costs[cost] = *time_ns;
    }
  }
  return costs;
}

}  // namespace xactsim::app::live

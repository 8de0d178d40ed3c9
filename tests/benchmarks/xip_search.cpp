// Measures the four ways of searching a snapshot's xid array, for the machine profiles' xip costs.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

namespace {

using Xid = std::uint32_t;
using Xids = std::vector<Xid>;
using Lanes = Xid __attribute__((vector_size(16)));

/// Enough different arrays that the branch predictor cannot learn their order.
constexpr std::size_t kArrays = 64;
constexpr std::size_t kProbes = 4096;

[[gnu::noinline]] bool linear_search(const Xids& xip, Xid xid) {
  // A plain loop, as PostgreSQL's is: std::find is unrolled by hand.
  for (const Xid running : xip) {
    if (running == xid) {
      return true;
    }
  }
  return false;
}

/// Four 128-bit vectors a round, the width that pg_lfind32 uses.
[[gnu::noinline]] bool simd_search(const Xids& xip, Xid xid) {
  std::size_t at = 0;
  for (; at + 16 <= xip.size(); at += 16) {
    Lanes block[4];
    std::memcpy(block, &xip[at], sizeof block);
    const auto equal = (block[0] == xid) | (block[1] == xid) | (block[2] == xid) | (block[3] == xid);
    std::uint64_t halves[2];
    std::memcpy(halves, &equal, sizeof halves);
    if ((halves[0] | halves[1]) != 0) {
      return true;
    }
  }
  return std::find(xip.begin() + static_cast<std::ptrdiff_t>(at), xip.end(), xid) != xip.end();
}

[[gnu::noinline]] void build_hash(const Xids& xip, Xids& table) {
  std::size_t slots = 1;
  while (slots <= 2 * xip.size()) {
    slots *= 2;
  }
  table.assign(slots, 0);
  for (const Xid xid : xip) {
    std::size_t slot = xid & (slots - 1);
    while (table[slot] != 0) {
      slot = (slot + 1) & (slots - 1);
    }
    table[slot] = xid;
  }
}

[[gnu::noinline]] bool probe_hash(const Xids& table, Xid xid) {
  const std::size_t mask = table.size() - 1;
  std::size_t slot = xid & mask;
  while (table[slot] != 0 && table[slot] != xid) {
    slot = (slot + 1) & mask;
  }
  return table[slot] == xid;
}

/// PostgreSQL's qsort and bsearch call the comparison through a pointer, as the C library's do.
int compare_xids(const void* left, const void* right) {
  const Xid a = *static_cast<const Xid*>(left);
  const Xid b = *static_cast<const Xid*>(right);
  return static_cast<int>(a > b) - static_cast<int>(a < b);
}

[[gnu::noinline]] void build_sorted(const Xids& xip, Xids& sorted) {
  sorted = xip;
  std::qsort(sorted.data(), sorted.size(), sizeof(Xid), compare_xids);
}

[[gnu::noinline]] bool probe_sorted(const Xids& sorted, Xid xid) {
  return std::bsearch(&xid, sorted.data(), sorted.size(), sizeof(Xid), compare_xids) != nullptr;
}

/// The least time a call over several rounds, which leaves out whatever else the machine was doing.
template <typename Step>
double best_ns(std::size_t calls, Step step) {
  double best = std::numeric_limits<double>::max();
  for (int round = 0; round < 15; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t call = 0; call < calls; ++call) {
      step(call);
    }
    best = std::min(best, std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  return best / static_cast<double>(calls);
}

void measure(std::size_t count, std::mt19937& random) {
  // Running xids are a quarter of a recent range, in proc-array order; the probes are finished ones.
  Xids range(4 * count);
  std::iota(range.begin(), range.end(), 1'000'000);
  std::shuffle(range.begin(), range.end(), random);
  std::vector<Xids> arrays(kArrays, Xids(range.begin(), range.begin() + static_cast<std::ptrdiff_t>(count)));
  for (Xids& xip : arrays) {
    std::shuffle(xip.begin(), xip.end(), random);
  }
  Xids probes(kProbes);
  std::generate(probes.begin(), probes.end(), [&] { return range[count + random() % (3 * count)]; });

  volatile bool found = false;
  const auto search_ns = [&](auto search, const Xids& array) {
    return best_ns(kProbes, [&](std::size_t call) { found = search(array, probes[call]); });
  };
  Xids table;
  Xids sorted;
  const double hash_build = best_ns(kArrays, [&](std::size_t call) { build_hash(arrays[call], table); });
  const double sort = best_ns(kArrays, [&](std::size_t call) { build_sorted(arrays[call], sorted); });
  const auto n = static_cast<double>(count);
  std::printf("%6zu %12.3f %12.3f %12.3f %12.3f %12.3f %12.3f\n", count, search_ns(linear_search, arrays[0]) / n,
              search_ns(simd_search, arrays[0]) / n, hash_build / n, search_ns(probe_hash, table),
              sort / (n * std::log2(n)), search_ns(probe_sorted, sorted) / std::log2(n));
}

}  // namespace

int main() {
  std::printf("nanoseconds, for xids that are not in the array\n%6s %12s %12s %12s %12s %12s %12s\n", "xids",
              "linear/xid", "simd/xid", "hash build", "hash probe", "sort/nlog2n", "bsearch/step");
  std::mt19937 random{1};
  for (const std::size_t count : {16, 32, 64, 128, 256, 512, 1000}) {
    measure(count, random);
  }
}

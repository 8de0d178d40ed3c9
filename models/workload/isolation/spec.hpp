// A test in the format of PostgreSQL's isolationtester: sessions, their steps, and the orders to run them in.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "xactsim/sql/source.hpp"

namespace xactsim::workload::isolation {

struct SpecSession {
  std::string name;
  std::optional<pgsql::SourceText> setup, teardown;
};

struct SpecStep {
  std::string name;
  std::size_t session = 0;
  pgsql::SourceText sql;
};

/// A step is not reported as complete while this other one runs or, with `notices`, until its session has sent that
/// many.
struct Marker {
  std::size_t step = 0;
  std::optional<int> notices;
};

/// A step in a permutation.
struct Turn {
  std::size_t step = 0;
  bool waits_at_first = false;  ///< Marked `(*)`.
  std::vector<Marker> markers{};
};

using Permutation = std::vector<Turn>;

struct Spec {
  std::string file;
  std::vector<pgsql::SourceText> setups;
  std::optional<pgsql::SourceText> teardown;
  std::vector<SpecSession> sessions;
  std::vector<SpecStep> steps;
  std::vector<Permutation> permutations;  ///< Those listed, or else every way to interleave the sessions.
};

inline constexpr std::size_t kMaxSessions = 100;
inline constexpr std::size_t kMaxPermutations = 20'000;

/// Throws sim::InputError.
Spec parse_spec(const pgsql::SourceText& source);

}  // namespace xactsim::workload::isolation

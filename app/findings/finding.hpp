#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "xactsim/app/findings/troubles.hpp"

namespace xactsim::app {

/// Gravest first.
enum class Severity : std::uint8_t { critical, warning, info };

/// By Severity.
inline constexpr std::array<std::string_view, 3> kSeverities{"critical", "warning", "info"};

constexpr std::string_view name_of(Severity severity) { return kSeverities.at(static_cast<std::size_t>(severity)); }

/// That of a trouble which takes `share` of the active time.
constexpr Severity severity_by(const Trouble& trouble, double share) {
  if (share >= trouble.critical_share) {
    return Severity::critical;
  }
  return share >= trouble.warning_share ? Severity::warning : Severity::info;
}

/// How bad it is for the load, mildest first.
enum class Harm : std::uint8_t {
  none,
  risk,     ///< The load is served at full speed, but has a pattern that hurts at other loads.
  slowed,   ///< A cause takes a quarter of the time of a group that is limited by the server.
  failing,  ///< A rate is not kept, transactions fail, or something runs out.
};

constexpr std::string_view name_of(Harm harm) {
  return std::array{"none", "risk", "slowed", "failing"}.at(static_cast<std::size_t>(harm));
}

/// One thing that a run shows.
struct Finding {
  struct Bottleneck {
    std::string server;
    Cause cause = Cause::kCpu;
    double share = 0;  ///< Of that server's active time.
  };

  FindingKind kind = FindingKind::healthy;
  Severity severity = Severity::info;
  std::string message;
  std::optional<Bottleneck> bottleneck;
  std::optional<std::string> file;  ///< The script to blame, and the statement in it.
  std::optional<int> line;
  std::optional<std::int64_t> subxids;  ///< subxid_peak: the most in one transaction.
  std::optional<double> time_s;         ///< slru_misses: when they began.
  std::optional<double> hours;          ///< multixact_members and wraparound: how long the ids last.
  bool observed = false;                ///< It comes from a real server's figures, and not from the simulation.
  std::string remedy{};                 ///< What usually helps, as a sentence. `advise` tells whether it does.
  Harm harm = Harm::none;

  /// For a bottleneck, that of its cause.
  [[nodiscard]] const Trouble& trouble() const { return bottleneck ? trouble_of(bottleneck->cause) : trouble_of(kind); }
};

}  // namespace xactsim::app

// How bad each finding is for the load.
#include <algorithm>
#include <tuple>

#include "xactsim/app/findings/examination.hpp"

namespace xactsim::app {
namespace {

struct Damage {
  Harm harm = Harm::none;
  double share = 0;  ///< Of the time of the group that suffers most.

  auto operator<=>(const Damage&) const = default;
};

bool bears_on(const Finding& finding, const GroupTime& time) {
  const postgres::WaitEvent wait = time.active.top_wait[static_cast<std::size_t>(Cause::kLocks)];
  switch (finding.kind) {
    case FindingKind::subxid_overflow:
      return time.server.name == "primary";
    case FindingKind::standby_overflow:
      return time.server.name == "standby";
    case FindingKind::notify:
      return wait == postgres::WaitEvent::lock_object;
    case FindingKind::fast_path:
      return wait == postgres::WaitEvent::lock_manager || wait == postgres::WaitEvent::none;
    default:
      return !finding.bottleneck || finding.bottleneck->server == time.server.name;
  }
}

Damage damage_of(const Finding& finding, const Examination& exam) {
  if (finding.severity == Severity::info) {
    return {};
  }
  const bool is_critical = finding.severity == Severity::critical;
  if (finding.kind == FindingKind::failures || finding.kind == FindingKind::rate_not_kept ||
      finding.kind == FindingKind::connections_refused ||
      (is_critical && (finding.kind == FindingKind::wraparound || finding.kind == FindingKind::replay_lag ||
                       finding.kind == FindingKind::recovery_conflict || finding.kind == FindingKind::rw_conflicts ||
                       finding.kind == FindingKind::predicate_memory))) {
    return {Harm::failing};
  }
  // Counters do not tell one group of sessions from another.
  if (finding.observed) {
    return {is_critical || finding.bottleneck ? Harm::slowed : Harm::risk};
  }
  Damage worst{Harm::risk};
  const std::optional<Cause> cause = finding.trouble().cause;
  for (const GroupTime& time : exam.group_times) {
    if (cause && time.is_limited_by_server && !time.is_one_off && time.share(*cause) >= kHarmfulShare &&
        bears_on(finding, time)) {
      worst = std::max(worst, Damage{time.is_failing ? Harm::failing : Harm::slowed, time.share(*cause)});
    }
  }
  return worst;
}

}  // namespace

void rank_by_harm(Examination& exam) {
  for (Finding& finding : exam.found) {
    finding.harm = damage_of(finding, exam).harm;
  }
  // By its share, a cause comes before the rate that it breaks.
  std::ranges::stable_sort(exam.found, std::greater{}, [&](const Finding& finding) {
    return std::tuple{finding.harm, finding.observed, damage_of(finding, exam).share,
                      -static_cast<int>(finding.severity)};
  });
}

}  // namespace xactsim::app

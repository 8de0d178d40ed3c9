// What the searches for findings share. Each is in the file of its subject.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "xactsim/app/findings/citation.hpp"
#include "xactsim/app/findings/evidence.hpp"
#include "xactsim/app/findings/finding.hpp"
#include "xactsim/app/findings/group_time.hpp"

namespace xactsim::app {

class Examination {
 public:
  Examination(const workload::Experiment& experiment, const workload::Result& result)
      : experiment{experiment}, result{result}, group_times{times_of_groups(experiment, result)} {}

  /// With the trouble's usual remedy, unless one is given. The reference lasts until the next.
  Finding& add(Severity severity, FindingKind kind, std::string message, std::optional<std::string_view> remedy = {}) {
    return found.emplace_back(Finding{.kind = kind,
                                      .severity = severity,
                                      .message = std::move(message),
                                      .remedy = std::string{remedy.value_or(trouble_of(kind).remedy)}});
  }
  /// The share of the active time that the trouble's cause takes, on the server where it takes most.
  [[nodiscard]] double share_of(FindingKind kind) const {
    return largest_share(result, trouble_of(kind).cause.value());
  }
  static void locate(Finding& finding, const sim::SourceLocation& where) {
    finding.file = where.file;
    finding.line = where.line;
  }
  [[nodiscard]] std::string cite(const sim::SourceLocation& where) const {
    return app::cite(experiment, result, where);
  }
  [[nodiscard]] std::string cite(const pgsql::Site& site) const {
    const bool is_called = !site.caller.file.empty() && site.caller.text() != site.where.text();
    return cite(site.where) + (is_called ? ", reached from " + site.caller.text() + "," : "");
  }

  /// Whether they are more than the few that chance collisions make.
  [[nodiscard]] bool makes_multixacts() const {
    const postgres::ServerStats& stats = result.servers.front().stats;
    return stats.multixacts >= 100 || 20 * stats.multixacts > stats.top_xids;
  }

  /// The site with the most of something; null if none has any.
  template <typename Amount>
  [[nodiscard]] const pgsql::Site* site_with_most(Amount amount) const {
    const auto most = std::ranges::max_element(result.sites, {}, amount);
    return most != result.sites.end() && std::invoke(amount, *most) > 0 ? &*most : nullptr;
  }

  const workload::Experiment& experiment;
  const workload::Result& result;
  const std::vector<GroupTime> group_times;
  std::vector<Finding> found;
};

void find_bottlenecks(Examination& exam);
void find_held_up_one_offs(Examination& exam);
void find_costly_statements(Examination& exam);
void find_overflows(Examination& exam);
void find_arrears(Examination& exam);
void find_storage_troubles(Examination& exam);
void find_conflicts(Examination& exam);
void find_serialization_failures(Examination& exam);
void find_forced_vacuums(Examination& exam);

/// Gives each finding its harm, and puts the most harmful first.
void rank_by_harm(Examination& exam);

}  // namespace xactsim::app

#pragma once

#include "xactsim/postgres/server.hpp"

namespace xactsim::postgres {

/// Books the share of a stretch of a scan that went to versions which it could not see, dead ones and new ones apart.
/// Looking their xids up is left out, since that time has causes of its own.
class VersionMeter {
 public:
  explicit VersionMeter(Backend& backend)
      : backend_{backend},
        passed_before_{backend.versions_passed},
        new_before_{backend.new_versions_passed},
        time_before_{scanning_time()} {}

  /// At the end of the stretch, in which it also found `live` rows.
  void book(std::size_t live) const {
    const std::int64_t passed = backend_.versions_passed - passed_before_;
    if (passed == 0) {
      return;
    }
    const std::int64_t too_new = backend_.new_versions_passed - new_before_;
    const std::int64_t dead = passed - too_new;
    const double each_s =
        sim::to_seconds(scanning_time() - time_before_) / static_cast<double>(passed + static_cast<std::int64_t>(live));
    const double dead_s = each_s * static_cast<double>(dead);
    const double new_s = each_s * static_cast<double>(too_new);
    ServerStats& stats = backend_.server().stats;
    stats.dead_versions_passed += dead;
    stats.new_versions_passed += too_new;
    stats.dead_version_s += dead_s;
    stats.new_version_s += new_s;
    if (!backend_.is_parked) {
      Blame& blame = *backend_.blame;
      blame.dead_versions += dead;
      blame.new_versions += too_new;
      blame.dead_version_s += dead_s;
      blame.new_version_s += new_s;
    }
  }

 private:
  sim::Duration scanning_time() const { return backend_.process().cpu_time() - backend_.xid_lookup_time; }

  Backend& backend_;
  std::int64_t passed_before_;
  std::int64_t new_before_;
  sim::Duration time_before_;
};

}  // namespace xactsim::postgres

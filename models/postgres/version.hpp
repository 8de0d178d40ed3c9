#pragma once

namespace xactsim::postgres {

/// How a major version differs from the others, as far as the model goes.
struct Version {
  int major;
  bool dense_proc_array;     ///< Dense xid arrays, reuse of unchanged snapshots, horizons computed on demand.
  bool syncs_evicted_pages;  ///< Evicting a dirty clog or MultiXact page fsyncs it.
  bool simd_xip_search;
  bool slru_banks;  ///< Also the settings for SLRU sizes.
  bool standby_snapshot_spinlock;
  int multixact_offset_buffers;
  int multixact_member_buffers;
};

/// 12 behaves as 13 and differs only in its names.
constexpr int kOldestVersion = 12;
constexpr int kNewestVersion = 18;
const Version& version_of(int major);

}  // namespace xactsim::postgres
